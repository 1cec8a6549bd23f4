"""Counts the bytes that four Dask workers send each other in an iteration of CG, by their own counters."""

import argparse
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import solvers
from distributed import Client, LocalCluster

import gossamer
import gossamer.dask

WORKERS = 4


def bytes_in_a_iteration(client, a, b, m):
    totals = []

    def count(_):
        totals.append(sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()))

    gossamer.linalg.cg(a, b, maxiter=5, M=m, callback=count)
    return int(np.diff(totals).max())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mesh", type=Path, help="an .npz file with a mesh's pattern, in place of a generated one")
    mesh = parser.parse_args().mesh
    systems = {
        "Poisson 74^3": lambda: solvers.poisson(np, sp, 74),
        "mesh": lambda: solvers.laplacian(sp.load_npz(mesh) if mesh else solvers.tetrahedra(500_000)),
        "small mesh": lambda: solvers.laplacian(solvers.tetrahedra(50_000)),
    }
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, processes=False, protocol="tcp://", **local) as cluster,
        Client(cluster) as client,
    ):
        for name, make in systems.items():
            a = gossamer.dask.partition(make(), blocks=WORKERS).persist()
            b = np.random.default_rng(0).normal(size=a.shape[0])
            as_cut = gossamer.dask.block_preconditioner(a, gossamer.jacobi, regroup=False)
            for label, m in (("by default", None), ("with the blocks as they are", as_cut)):
                sent = bytes_in_a_iteration(client, a, b, m)
                print(f"{name}, {a.shape[0]:,} rows, {label}: {sent:,} bytes, {sent / b.nbytes:.1%} of x", flush=True)


if __name__ == "__main__":
    main()
