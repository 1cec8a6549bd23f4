"""Iterative solves with a partitioned matrix. The cluster's workers listen on loopback only."""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster

import gossamer
import gossamer.dask as gd
from gossamer import linalg
from support import poisson

A = sp.csr_array(poisson(7) + sp.eye_array(49))
B = np.random.default_rng(0).normal(size=49)


def shuffled(a):
    """In an order in which every block of rows reads nearly all of x."""
    order = np.random.default_rng(2).permutation(a.shape[0])
    return sp.csr_array(a)[order][:, order]


@pytest.mark.parametrize("method", [linalg.cg, linalg.bicgstab])
def test_iterations_are_those_on_one_machine(method):
    a = A if method is linalg.cg else sp.csr_array(A + 0.3j * sp.triu(A, 1))
    ours, theirs = [], []
    x, info = method(gd.partition(a.T, blocks=3).T, da.from_array(B * 1e-200, chunks=20), callback=ours.append)
    expected, _ = method(a, B, callback=theirs.append)
    assert info == 0 and len(ours) == len(theirs)
    np.testing.assert_allclose(x.compute() * 1e200, expected, atol=1e-10)

    blocks, preconditioned = gd.partition(a, blocks=2), []
    m = gd.block_preconditioner(blocks, gossamer.ilu0)
    x, info = method(blocks, B, np.ones(49), M=m, callback=preconditioned.append)
    assert info == 0 and len(preconditioned) < len(ours)
    assert np.linalg.norm(B - a @ x.compute()) <= 1e-5 * np.linalg.norm(B)


def test_failures_are_reported():
    a = gd.partition(A, blocks=2)
    x, info = linalg.cg(a, 0 * B, B)
    assert info == 0 and not x.compute().any()
    assert linalg.cg(a, B, maxiter=2)[1] == 2
    assert linalg.cg(a, B * np.nan)[1] == 1
    assert linalg.bicgstab(gd.partition(np.array([[0.0, 1], [-1, 0]]), blocks=2), [1.0, 2])[1] == -10
    with pytest.raises(ValueError, match="M is cut at"):
        linalg.cg(a, B, M=gd.block_preconditioner(gd.partition(A, blocks=3), gossamer.jacobi))
    with pytest.raises(TypeError, match="only cg and bicgstab"):
        linalg.gmres(a, B)


def test_regrouped_rows_are_not_seen_outside():
    source = sp.block_diag([shuffled(poisson(80) + sp.eye_array(6400)), 3 * sp.eye_array(100)], format="csr")
    b, a = np.random.default_rng(1).normal(size=6500), gd.partition(source, blocks=3)
    kept, regrouped = (gd.block_preconditioner(a, gossamer.amg, regroup=option) for option in (False, True))
    iterations = {kept: [], regrouped: []}
    for m, seen in iterations.items():
        # Another matrix than M's follows M's groups.
        x, info = linalg.cg(2 * a, b, b, M=m, rtol=1e-3, callback=seen.append)
        assert info == 0 and x.chunks == a.sum(axis=1).chunks
        assert np.linalg.norm(b - 2 * source @ x.compute()) <= 1e-3 * np.linalg.norm(b)
    assert len(iterations[regrouped]) < len(iterations[kept])


def test_an_iteration_moves_only_halos_and_survives_a_worker():
    side = 100
    source = shuffled(poisson(side) + 4 * sp.eye_array(side**2))
    b = np.random.default_rng(1).normal(size=side**2)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=4, processes=False, protocol="tcp://", threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        a = gd.partition(source, blocks=4).persist()
        m, totals = gd.block_preconditioner(a, gossamer.jacobi), []

        def count(x):
            totals.append(sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()))

        x, info = linalg.cg(a, b, rtol=1e-2, M=m, callback=count)
        expected = x.compute()
        assert info == 0 and 0 < np.diff(totals).max() < b.nbytes / 10

        victim = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
        (worker,) = (each for each in cluster.workers.values() if each.address == victim)
        iterations = []

        def lose_in_third_iteration(x):
            iterations.append(None)
            if len(iterations) == 3:
                client.sync(worker.close)  # It hands over nothing.

        # The others would try to reach it for half a minute.
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
            x, info = linalg.cg(a, b, rtol=1e-2, M=m, callback=lose_in_third_iteration)
        assert info == 0 and x.compute().tobytes() == expected.tobytes()
        assert victim not in client.nthreads()
