"""Counts the iterations of each Krylov method, in SciPy and in Gossamer, on Matrix Market files.

b is the product with a random vector. A run counts as converged only if its true residual meets the tolerance.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import scipy.sparse.linalg

import gossamer

RESTART = 20


def iterations_of(library, method, a, b, rtol, limit):
    """And x."""
    if method == "lsqr":
        x, _, iterations, *_ = library.lsqr(a, b, atol=0, btol=rtol, conlim=0, iter_lim=limit)
        return iterations, x
    seen = []
    options = {"maxiter": limit // RESTART, "callback_type": "pr_norm"} if method == "gmres" else {"maxiter": limit}
    x, _ = getattr(library, method)(a, b, rtol=rtol, callback=lambda _: seen.append(None), **options)
    return len(seen), x


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--rtol", type=float, default=1e-8)
    parser.add_argument("--limit", type=int, default=5000, help="of the iterations")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # SciPy's, where a method diverges
    for path in options.files:
        a = gossamer.read(path).to_scipy() * 1.0
        b = a @ np.random.default_rng(0).normal(size=a.shape[1])
        methods = ["lsqr"]
        if a.shape[0] == a.shape[1]:
            methods += ["gmres", "bicgstab"] + (["minres", "cg"] if (a != a.conj().T).nnz == 0 else [])
        cells = []
        for method in reversed(methods):
            counts = []
            for library in (scipy.sparse.linalg, gossamer.linalg):
                iterations, x = iterations_of(library, method, a, b, options.rtol, options.limit)
                residual = np.linalg.norm(b - a @ x) / np.linalg.norm(b)
                counts.append(
                    f"{iterations}" if residual <= 1.01 * options.rtol else f"no ({iterations}, {residual:.1e})"
                )
            cells.append(f"{method} {' / '.join(counts)}")
        print(f"{path.name}, SciPy / Gossamer: {'; '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
