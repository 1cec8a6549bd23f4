"""Times selection, stacking, reductions, normalising and construction against SciPy, or on a GPU against CuPy.

    python bench/python/matrix_operations.py FOLDER [--gpu] [--first] [--only NAME ...]

FOLDER holds files of scipy.sparse.save_npz. A figure is the baseline's median time over Gossamer's, and each result is
checked against the baseline's first. A matrix may keep its transpose between calls; with --first, every call gets a
matrix that has kept nothing.
"""

import argparse
import importlib
import math
import pathlib
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import gossamer


class Case(NamedTuple):
    """Each call takes its library's matrix. Without `ours`, the same code serves both."""

    theirs: Callable[[Any], Any]
    ours: Callable[[Any], Any] | None = None


def cases(source: Any, xp: Any, sparse: Any) -> dict[str, Case]:
    (height, width), random = source.shape, np.random.default_rng(0)
    rows, columns = (xp.asarray(random.choice(size, size // 4, replace=False)) for size in source.shape)
    row_mask, column_mask = (xp.asarray(random.random(size) < 0.5) for size in source.shape)
    csr = sparse.csr_matrix if xp is not np else sparse.csr_array
    coo = source.tocoo()
    in_order = tuple(map(xp.asarray, (coo.data, coo.row, coo.col)))
    order = xp.random.default_rng(0).random(source.nnz).argsort()
    shuffled, x = tuple(part[order] for part in in_order), xp.ones(width, source.dtype)

    def triplets(data: Any, row: Any, col: Any) -> Case:
        return Case(
            lambda _: csr((data, (row, col)), shape=source.shape),
            lambda _: gossamer.csr_array((data, (row, col)), shape=source.shape),
        )

    def squares(a: Any) -> Any:
        return csr((a.data * a.data, a.indices, a.indptr), shape=a.shape)

    def normalized(a: Any, axis: int) -> Any:
        """Faster in both baselines than a product with a diagonal matrix."""
        norms = xp.sqrt(squares(a).sum(axis)).ravel()
        norms[norms == 0] = 1
        if axis == 0:
            divisors = norms[a.indices]
        else:
            divisors = np.repeat(norms, np.diff(a.indptr)) if xp is np else norms[a.tocoo(copy=False).row]
        return csr((a.data / divisors, a.indices, a.indptr), shape=a.shape)

    theirs, side = csr(source), math.isqrt(source.nnz)
    their_full = csr(
        (
            in_order[0][: side * side],
            xp.tile(xp.arange(side, dtype="int32"), side),
            xp.arange(side + 1, dtype="int32") * side,
        )
    )
    our_full, block = gossamer.Matrix(their_full), xp.ones((width, 16), source.dtype)
    kept = xp.asarray(random.random(side * side) < 0.98)
    offsets = xp.pad(kept.reshape(side, side).sum(1).cumsum(), (1, 0)).astype("int32")
    their_crowded = csr((their_full.data[kept], their_full.indices[kept], offsets), shape=(side, side))
    our_crowded = gossamer.Matrix(their_crowded)
    linalg = importlib.import_module(f"{sparse.__name__}.linalg")
    return {
        "row slice": Case(lambda a: a[height // 4 : 3 * height // 4]),
        "row list": Case(lambda a: a[rows]),
        "row mask": Case(lambda a: a[row_mask]),
        "column slice": Case(lambda a: a[:, width // 4 : 3 * width // 4]),
        "column list": Case(lambda a: a[:, columns]),
        "column mask": Case(lambda a: a[:, column_mask]),
        "vstack": Case(lambda a: sparse.vstack([a, a], format="csr"), lambda a: gossamer.vstack([a, a])),
        "hstack": Case(lambda a: sparse.hstack([a, a], format="csr"), lambda a: gossamer.hstack([a, a])),
        "sum": Case(lambda a: a.sum()),
        "row sums": Case(lambda a: a.sum(axis=1)),
        "column sums": Case(lambda a: a.sum(axis=0)),
        "row maxima": Case(lambda a: a.max(axis=1).toarray()),
        "column maxima": Case(lambda a: a.max(axis=0).toarray()),
        "column variances": Case(lambda a: squares(a).mean(0) - xp.square(a.mean(0)), lambda a: a.var(axis=0)),
        "diagonal": Case(lambda a: a.diagonal()),
        "normalise rows": Case(lambda a: normalized(a, 1), lambda a: gossamer.normalize(a, 1)),
        "normalise columns": Case(lambda a: normalized(a, 0), lambda a: gossamer.normalize(a, 0)),
        "ordered triplets": triplets(*in_order),
        "shuffled triplets": triplets(*shuffled),
        "wrap and multiply": Case(lambda a: csr(a, copy=True) @ x, lambda _: gossamer.Matrix(theirs) @ x),
        "share and multiply": Case(lambda a: csr(a) @ x, lambda _: gossamer.Matrix(theirs, copy=False) @ x),
        "full toarray": Case(lambda _: their_full.toarray(), lambda _: our_full.toarray()),
        "98% full toarray": Case(lambda _: their_crowded.toarray(), lambda _: our_crowded.toarray()),
        "operator matmat": Case(
            lambda a: linalg.aslinearoperator(a).matmat(block),
            # CuPy's would multiply one column at a time.
            lambda a: (linalg if xp is np else gossamer).aslinearoperator(a).matmat(block),
        ),
    }


def fingerprint(result: Any, xp: Any) -> Any:
    if hasattr(result, "toarray"):
        result = result @ xp.linspace(1, 2, result.shape[1], dtype=result.dtype)
    return xp.asarray(result).ravel()


def median_time(
    call: Callable[[Any], Any], matrix: Callable[[], Any], wait: Callable[[], None], budget: float
) -> float:
    times: list[float] = []
    while len(times) < 2 or (sum(times) < budget and len(times) < 30):
        a = matrix()
        wait()
        start = time.perf_counter()
        call(a)
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def compare(path: pathlib.Path, options: argparse.Namespace, ratios: dict[str, list[float]]) -> None:
    xp = importlib.import_module("cupy" if options.gpu else "numpy")
    sparse = importlib.import_module("cupyx.scipy.sparse" if options.gpu else "scipy.sparse")
    wait = xp.cuda.Device().synchronize if options.gpu else lambda: None
    source = scipy.sparse.csr_array(scipy.sparse.load_npz(path))
    source.data = np.random.default_rng(0).random(source.nnz, source.dtype) + 1
    theirs = sparse.csr_matrix(source) if options.gpu else source
    ours = gossamer.Matrix(theirs)

    def fresh() -> gossamer.Matrix:
        matrix = gossamer.Matrix(theirs)
        matrix.sum_duplicates()  # The baseline knows by now that it is canonical.
        return matrix

    for name, case in cases(source, xp, sparse).items():
        if options.only and not any(word in name for word in options.only):
            continue
        call = case.ours or case.theirs
        found, expected = fingerprint(call(ours), xp), fingerprint(case.theirs(theirs), xp)
        if not xp.allclose(found, expected, rtol=1e-2, atol=1e-6):
            raise AssertionError(f"{name} of {path.stem} differs from the baseline's")
        baseline = median_time(case.theirs, lambda: theirs, wait, options.seconds)
        own = median_time(call, fresh if options.first else lambda: ours, wait, options.seconds)
        ratios.setdefault(name, []).append(baseline / own)
        print(
            f"{path.stem:12} {name:19} {baseline * 1e3:9.3f} ms {own * 1e3:9.3f} ms {baseline / own:7.2f}x", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=pathlib.Path, metavar="FOLDER", help="or single files")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--first", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the cases whose names have one of these words")
    parser.add_argument("--seconds", type=float, default=0.1, help="to spend on each timing")
    options = parser.parse_args()
    ratios: dict[str, list[float]] = {}
    print(f"{'matrix':12} {'case':19} {'CuPy' if options.gpu else 'SciPy':>12} {'Gossamer':>12}")
    for path in options.paths:
        for file in sorted(path.glob("*.npz")) if path.is_dir() else [path]:
            compare(file, options, ratios)
    ratios["all"] = [ratio for each in ratios.values() for ratio in each]
    for name, each in ratios.items():
        print(f"{name:19} geometric mean {statistics.geometric_mean(each):6.2f}x, least {min(each):6.2f}x")


if __name__ == "__main__":
    main()
