"""Builds the coarse operators P.T @ A @ P of a multigrid hierarchy, on a GPU if there is one."""

import scipy.sparse as sp

import gossamer

device = list(gossamer.devices())[-1]


def laplacian(points):
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(points, points), format="csr")


def interpolation(points):
    """Linear, from every second point."""
    return sp.diags([0.5, 1.0, 0.5], [-1, 0, 1], shape=(points, points), format="csc")[:, 1::2]


points, scale = 2**16 - 1, 1.0
A = gossamer.Matrix(laplacian(points)).to(device)
while points > 100:
    P = gossamer.Matrix(interpolation(points)).to(device)
    A = P.T @ A @ P
    print(repr(A))

    # In one dimension, each coarse operator is half the Laplacian of its grid.
    points, scale = points // 2, scale / 2
    assert abs(A.to_scipy() - scale * laplacian(points)).max() == 0
