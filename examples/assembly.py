"""Assembles a Poisson problem from linear elements, imposes boundary values, and solves it.

With CuPy and a GPU, everything runs there, and only the printed numbers come to the host.
"""

import importlib
import importlib.util

import gossamer
import gossamer.linalg

on_gpu = "cuda:0" in gossamer.devices() and importlib.util.find_spec("cupy")
xp = importlib.import_module("cupy" if on_gpu else "numpy")

# The unit square, with each cell of a grid cut into two triangles.
side = 65
x, y = (each.ravel() for each in xp.meshgrid(xp.linspace(0, 1, side), xp.linspace(0, 1, side)))
corner = xp.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
triangles = xp.concatenate([corner + xp.array([0, 1, side]), corner + xp.array([side + 1, side, 1])])

# Each triangle gives a 3 x 3 matrix, from the edges opposite its corners.
dx, dy = (xp.roll(each[triangles], 1, axis=1) - xp.roll(each[triangles], -1, axis=1) for each in (x, y))
area = abs(dx[:, 0] * dy[:, 1] - dx[:, 1] * dy[:, 0]) / 2
local = (dx[:, :, None] * dx[:, None, :] + dy[:, :, None] * dy[:, None, :]) / (4 * area[:, None, None])
rows, columns = xp.repeat(triangles, 3, axis=1).ravel(), xp.tile(triangles, 3).ravel()
A = gossamer.Matrix((local.ravel(), (rows, columns)), shape=(side * side, side * side))  # Duplicates add up.

# On the boundary the solution is given. Its terms move to the right-hand side, so A stays symmetric.
exact = x**2 - y**2
fixed = xp.flatnonzero((x == 0) | (x == 1) | (y == 0) | (y == 1))
b = -(A[:, fixed] @ exact[fixed])
b[fixed] = exact[fixed]
A[fixed, :] = 0
A[:, fixed] = 0
A[fixed, fixed] = 1
A.eliminate_zeros()

u, info = gossamer.linalg.cg(A, b, rtol=1e-12)
error = float(abs(u - exact).max())
print(f"{A!r}: the largest error is {error:.1e}")
assert info == 0
assert error < 1e-9
