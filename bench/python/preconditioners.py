"""Times multigrid, the multicolour factorisations and dense triangular solves, in double precision.

Times are wall-clock milliseconds, the best of a few calls after a first one. Each result is checked.
"""

import argparse
import functools
import importlib
import time
import traceback
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import gossamer
import gossamer.linalg

MAKERS = {"amg": gossamer.amg, "multicolour ic0": functools.partial(gossamer.ic0, ordering="multicolor")}


class Place:
    def __init__(self, device):
        self.device = device
        self.on_gpu = device != "cpu"
        self.xp = importlib.import_module("cupy") if self.on_gpu else np

    def wait(self):
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()

    def host(self, x):
        return x.get() if self.on_gpu else x

    def matrix(self, a):
        return gossamer.Matrix(a).to(self.device)

    def time(self, call, calls=1):
        """Gives the result too."""
        result, times = call(), []
        for _ in range(3):
            result = None
            self.wait()
            start = time.perf_counter()
            for _ in range(calls):
                result = call()
            self.wait()
            times.append((time.perf_counter() - start) / calls)
        return result, 1e3 * min(times)

    def poisson(self, side):
        xp, rows = self.xp, side**3
        strides = xp.asarray([-(side**2), -side, -1, 0, 1, side, side**2], dtype=np.int32)
        row = xp.arange(rows, dtype=np.int32)[:, None]
        coordinate = row // xp.maximum(abs(strides), 1) % side + xp.sign(strides)
        inside = (coordinate >= 0) & (coordinate < side)
        offsets = xp.zeros(rows + 1, np.int32)
        offsets[1:] = inside.sum(axis=1).cumsum()
        values = xp.broadcast_to(xp.where(strides == 0, 6.0, -1.0), inside.shape)[inside]
        return gossamer.Matrix((values, (row + strides)[inside], offsets), shape=(rows, rows))

    def laplacian(self, path):
        graph = sp.csr_array(sp.load_npz(path), dtype=np.float64)
        graph.data[:] = 1
        return self.matrix(sp.csr_array(sp.diags(graph.sum(axis=1) + 1e-4) - graph))


def time_preconditioners(place, name, a):
    b = place.xp.asarray(np.random.default_rng(0).standard_normal(a.shape[0]))
    print(f"{name}: {a.shape[0]:,} rows, A @ x {place.time(lambda: a @ b, 10)[1]:.3f}", flush=True)
    for label, make in MAKERS.items():
        m, set_up = place.time(functools.partial(make, a))
        line = f"  {label}: set-up {set_up:.2f}, M @ x {place.time(lambda m=m: m @ b, 10)[1]:.3f}"
        if label == "amg":
            line += f", new values {place.time(lambda m=m: m.update_values(a))[1]:.2f}"
            line += f", levels {[tuple(level) for level in m.levels]}"
        print(line, flush=True)
        time_cg(place, a, b, m)


def time_cg(place, a, b, m):
    iterations = []
    gossamer.linalg.cg(a, b, rtol=1e-8, M=m, callback=lambda _: iterations.append(None))
    (x, info), solve = place.time(lambda: gossamer.linalg.cg(a, b, rtol=1e-8, M=m))
    assert info == 0
    assert float(((a @ x - b) ** 2).sum()) <= 1.01e-16 * float((b**2).sum())
    print(f"    cg to 1e-8: {len(iterations)} iterations, {solve:.2f}", flush=True)


def time_triangles(place, name, triangles, width):
    """Solves with one after the other. They are lower or upper triangles, in SciPy's CSR."""
    x = np.random.default_rng(1).standard_normal((triangles[0][0].shape[0], width)).squeeze()
    b = x
    for triangle, _ in reversed(triangles):
        b = triangle @ b
    b, ours = place.xp.asarray(b), [(place.matrix(triangle), lower) for triangle, lower in triangles]

    def solve():
        y = b
        for triangle, lower in ours:
            y = gossamer.solve_triangular(triangle, y, lower=lower)
        return y

    found, elapsed = place.time(solve)
    np.testing.assert_allclose(place.host(found), x, atol=1e-8)
    entries = sum(triangle.nnz for triangle, _ in triangles)
    print(f"{name}: {entries:,} entries, {width} right-hand sides, {elapsed:.2f}", flush=True)


def time_dense_triangles(place):
    random = np.random.default_rng(2)
    a = sp.random_array((2000, 2000), density=0.01, rng=random) + 20 * sp.eye_array(2000)
    lu = scipy.sparse.linalg.splu(sp.csc_array(a))
    time_triangles(place, "SuperLU's factors, 2,000 rows", [(lu.L.tocsr(), True), (lu.U.tocsr(), False)], 1)
    print(f"  SciPy on the CPU: {place.time(lambda: lu.solve(np.ones(2000)))[1]:.2f}", flush=True)

    rows, band = 10_000, 1056
    lengths = np.minimum(np.arange(1, rows + 1), band)
    offsets = np.concatenate([[0], lengths.cumsum()])
    columns = np.arange(offsets[-1]) - np.repeat(offsets[1:] - np.arange(1, rows + 1), lengths)
    values = random.random(offsets[-1]) / band
    values[offsets[1:] - 1] = 2
    triangle = sp.csr_array((values, columns.astype(np.int32), offsets.astype(np.int32)), shape=(rows, rows))
    for width in (10, 1):
        time_triangles(place, "A full band, 10,000 rows", [(triangle, True)], width)

    xp = place.xp
    cells = xp.tril(xp.random.default_rng(3).random((rows, rows), np.float32) < 0.2, -1) | xp.eye(rows, dtype=bool)
    row, column = (place.host(part.astype(np.int32)) for part in xp.nonzero(cells))
    values = np.where(row == column, 2, random.random(len(row)) / 2000)
    triangle = sp.csr_array((values, column, np.searchsorted(row, np.arange(rows + 1)).astype(np.int32)))
    time_triangles(place, "A fifth of a triangle, 10,000 rows", [(triangle, True)], 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sides", type=int, nargs="*", default=[48], help="of the cubes for Poisson's equation")
    parser.add_argument("--graphs", type=Path, nargs="*", default=[], help="symmetric .npz files, for Laplacians")
    parser.add_argument("--triangles", action="store_true")
    options = parser.parse_args()
    place = Place(options.device)
    systems = {f"Poisson {side}^3": place.poisson(side) for side in options.sides}
    systems |= {f"{path.stem}'s Laplacian": place.laplacian(path) for path in options.graphs}
    jobs = [functools.partial(time_preconditioners, place, *system) for system in systems.items()]
    if options.triangles:
        jobs.append(functools.partial(time_dense_triangles, place))
    for job in jobs:
        try:
            job()
        except Exception:  # One case's failure should not cost the others' figures.
            traceback.print_exc()


if __name__ == "__main__":
    main()
