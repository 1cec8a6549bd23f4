"""Times solve() on systems that defeat the usual preconditioners, beside SciPy's direct solver on the CPU.

A time is wall-clock, of one call after a small one of each kind. Each solution's residual is checked.
"""

import argparse
import importlib
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import gossamer


def on_grid(side, weights, dimensions=2):
    """The sum over the axes of a three-point stencil."""
    total = line = sp.diags_array(weights, offsets=[-1, 0, 1], shape=(side, side))
    for _ in range(dimensions - 1):
        total = sp.kronsum(total, line)
    return total


def helmholtz(side, shift, dimensions=2):
    return on_grid(side, [-1.0, 2.0 - shift / dimensions, -1.0], dimensions)


def oseen(side):
    """A saddle point: convection and diffusion of two velocities, which are free of divergence."""
    difference, one = on_grid(side, [-1.0, 1.0, 0.0], 1), sp.eye_array(side)
    divergence = sp.hstack([sp.kron(one, difference), sp.kron(difference, one)])
    return sp.block_array([[sp.block_diag([on_grid(side, [-3.0, 2.0, 1.0])] * 2), divergence.T], [divergence, None]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="Matrix Market files of further systems")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    xp = importlib.import_module("cupy") if options.device == "cuda" else np
    systems = {path.name: gossamer.read(path).to_scipy() * 1.0 for path in options.files} | {
        "Helmholtz 400^2": helmholtz(400, 0.1),
        "damped Helmholtz 30^3": helmholtz(30, 0.8 + 0.001j, 3),
        "convection 150^2": on_grid(150, [-1001.0, 2.0, 999.0]),
        "Oseen 60^2": oseen(60),
    }
    for small in (helmholtz(30, 0.3), helmholtz(30, 0.3j), oseen(20)):
        gossamer.linalg.solve(gossamer.Matrix(small).to(options.device), xp.ones(small.shape[0]))
    for name, given in systems.items():
        a = sp.csr_array(given)
        b = a @ np.random.default_rng(0).normal(size=a.shape[0])
        matrix, vector = gossamer.Matrix(a).to(options.device), xp.asarray(b)
        start = time.perf_counter()
        x, report = gossamer.linalg.solve(matrix, vector, report=True)
        line = f"{name}, {a.shape[0]:,} rows: {1e3 * (time.perf_counter() - start):.0f} ms, {report.method}"
        assert np.linalg.norm(b - a @ (x if xp is np else x.get())) <= 1.01e-8 * np.linalg.norm(b)
        if xp is np:
            start = time.perf_counter()
            try:
                scipy.sparse.linalg.splu(a.tocsc()).solve(b)
                line += f"; SuperLU {1e3 * (time.perf_counter() - start):.0f} ms"
            except RuntimeError as error:
                line += f"; SuperLU: {error}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
