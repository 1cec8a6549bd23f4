"""Fits X = U V^T to the known cells of X by gradient descent. U V^T is computed only at those cells."""

import numpy as np

import gossamer

random = np.random.default_rng(0)
users, items, rank = 600, 400, 4
truth = random.normal(size=(users, rank)) @ random.normal(size=(rank, items))
X = gossamer.Matrix(truth * (random.random(truth.shape) < 0.15))
known = X != 0

U, V = (0.1 * random.normal(size=(size, rank)) for size in X.shape)
for iteration in range(201):
    error = gossamer.evaluate("known * (U %*% t(V)) - X", known=known, U=U, V=V, X=X)
    U, V = U - 0.004 * (error @ V), V - 0.004 * (error.T @ U)
    if iteration % 50 == 0:
        print(f"iteration {iteration:3}: mean squared error {gossamer.evaluate('sum(E^2)', E=error) / X.nnz:.1e}")

print(f"largest error, unknown cells included: {abs(U @ V.T - truth).max():.1e}")
assert np.allclose(U @ V.T, truth, atol=0.01)
