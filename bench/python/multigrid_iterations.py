"""Counts the iterations of SciPy's CG to 1e-8 with the defaults of gossamer.amg and pyamg's smoothed aggregation."""

import numpy as np
import pyamg
import scipy.sparse as sp
from pyamg import gallery
from scipy.sparse.linalg import cg

import gossamer


def diffusion(coefficients):
    """Finite volumes with a coefficient for each cell, and zeros beyond the boundary."""
    size = coefficients.size
    cells, diagonal, links = np.arange(size).reshape(coefficients.shape), np.zeros(coefficients.shape), 0
    for axis in range(coefficients.ndim):
        k, cell, own = (np.moveaxis(x, axis, 0) for x in (coefficients, cells, diagonal))
        weights = 2 / (1 / k[1:] + 1 / k[:-1])
        links = links + sp.csr_matrix((weights.ravel(), (cell[1:].ravel(), cell[:-1].ravel())), shape=(size, size))
        own[1:] += weights
        own[:-1] += weights
        own[[0, -1]] += k[[0, -1]]
    return sp.csr_matrix(sp.diags(diagonal.ravel()) - links - links.T)


def solid(side):
    """A cube of trilinear elements with Poisson's ratio 0.3, held at one face, and its rigid-body motions."""
    corners, lame, shear = np.indices((2, 2, 2)).reshape(3, -1).T, 0.577, 0.385
    element = np.zeros((8, 3, 8, 3))
    for point in 0.5 + (corners - 0.5) / np.sqrt(3):
        factors = np.where(corners, point, 1 - point)
        slopes = (2 * corners - 1) * factors.prod(axis=1, keepdims=True) / factors
        element += lame * np.einsum("ai,bj->aibj", slopes, slopes) + shear * np.einsum("aj,bi->aibj", slopes, slopes)
        element += shear * np.einsum("ak,bk,ij->aibj", slopes, slopes, np.eye(3))
    firsts = np.arange(side**3).reshape(side, side, side)[:-1, :-1, :-1].ravel()
    unknowns = (3 * (firsts[:, None] + corners @ [side**2, side, 1])[:, :, None] + np.arange(3)).reshape(-1, 24)
    places = np.repeat(unknowns, 24, axis=1).ravel(), np.tile(unknowns, 24).ravel()
    stiffness = sp.csr_matrix((np.tile(element.ravel(), len(firsts)), places))
    points = np.indices((side,) * 3).reshape(3, -1).T
    motions = [np.broadcast_to(axis, points.shape) for axis in np.eye(3)] + [np.cross(x, points) for x in np.eye(3)]
    held = 3 * side**2
    return stiffness[held:, held:].tobsr((3, 3)), np.stack(motions, axis=2).reshape(-1, 6)[held:]


def problems():
    random = np.random.default_rng(0)
    yield "Poisson, 700 x 700", gallery.poisson((700, 700), format="csr"), None
    yield "Poisson, 74^3", gallery.poisson((74,) * 3, format="csr"), None
    for name, ratio, angle, kind in [
        ("1:10", 0.1, 0, "FD"),
        ("1:1000", 1e-3, 0, "FE"),
        ("1:100, rotated", 0.01, 0.5, "FE"),
    ]:
        stencil = gallery.diffusion_stencil_2d(ratio, angle, kind)
        yield f"Anisotropy {name}, 200 x 200", gallery.stencil_grid(stencil, (200, 200), format="csr"), None
    board = np.kron(1 + 1e6 * (np.indices((8, 8)).sum(axis=0) % 2), np.ones((25, 25)))
    yield "Chequerboard of 1 and 1e6, 200 x 200", diffusion(board), None
    yield (
        "Patches of 1e-3 to 1e3, 48^3",
        diffusion(np.kron(10 ** random.uniform(-3, 3, (6,) * 3), np.ones((8,) * 3))),
        None,
    )
    yield "Cells of 0.1 to 10, 300 x 300", diffusion(10 ** random.uniform(-1, 1, (300, 300))), None
    yield "Plane elasticity, 250 x 250", *gallery.linear_elasticity((250, 250))
    yield "Solid elasticity, 24^3", *solid(24)


def iterations(a, m):
    taken = []
    _, info = cg(a, np.random.default_rng(1).standard_normal(a.shape[0]), rtol=1e-8, M=m, callback=taken.append)
    assert info == 0
    return len(taken)


def main():
    print(f"{'':40}{'iterations':>6}{'pyamg':>6}{'complexity':>12}{'pyamg':>6}")
    for name, a, motions in problems():
        ours, theirs = gossamer.amg(a, near_null_space=motions), pyamg.smoothed_aggregation_solver(a, B=motions)
        counts = f"{iterations(a, ours):6}{iterations(a, theirs.aspreconditioner()):6}"
        print(f"{name:40}{counts}{ours.operator_complexity:12.2f}{theirs.operator_complexity():6.2f}", flush=True)


if __name__ == "__main__":
    main()
