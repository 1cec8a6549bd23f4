"""Filters the cells and genes of a matrix of counts, normalises it, and finds the genes that vary most.

With CuPy and a GPU, everything runs there, and only the printed numbers come to the host.
"""

import importlib
import importlib.util

import gossamer

on_gpu = "cuda:0" in gossamer.devices() and importlib.util.find_spec("cupy")
xp = importlib.import_module("cupy" if on_gpu else "numpy")
rng = xp.random.default_rng(0)


def counts(cells, genes, density, most):
    def draw(size):
        return rng.integers(1, most + 1, size)

    return gossamer.random_array((cells, genes), density=density, dtype="int32", rng=cells + genes, data_sampler=draw)


# A row for each cell and a column for each gene. The first 20 genes mark one of two types of cell.
# The last 500 genes are hardly ever seen, and the last 300 rows are nearly empty droplets.
X = gossamer.block_array(
    [
        [counts(2000, 20, 0.9, 50), counts(2000, 1500, 0.1, 3), counts(2000, 500, 0.0001, 1)],
        [None, counts(3000, 1500, 0.1, 3), None],
        [None, counts(300, 1500, 0.005, 1), None],
    ]
)
print("counts:  ", repr(X))

X = X[X.count_nonzero(axis=1) >= 50]
genes = xp.flatnonzero(X.count_nonzero(axis=0) >= 10)
X = X[:, genes]
print("filtered:", repr(X))

X = (gossamer.normalize(X.astype("float32"), axis=1, norm="l1") * 1e4).log1p()
top = xp.sort(xp.argsort(X.var(axis=0))[-20:])
print("the most variable genes:", genes[top])
print("selected:", repr(X[:, top]))

assert X.shape == (5000, 1520)
assert (genes[top] == xp.arange(20)).all()
