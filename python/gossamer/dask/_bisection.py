"""Cuts a small graph into parts of equal weight, with light edges between them.

Each cut is found by threshold dynamics (Merriman, Bence and Osher): diffusing the two sides into each other and parting
them again at the median shortens their boundary. The best of several random starts is kept.
"""

import math

import numpy as np

from gossamer._matrix import Matrix
from gossamer.dask._blocks import Array

_STARTS = 16
#: Diffusion iterations between two thresholds, for 256 nodes. Long runs find the place, short ones the shape.
_SCHEDULE = (32,) * 6 + (16,) * 6 + (8,) * 4 + (4, 4, 2, 2, 1, 1)


def recursive_bisection(edges: Matrix, weights: Array, parts: int) -> Array:
    """Each node's part. `edges` is symmetric."""
    labels = np.zeros(len(weights), np.int32)
    if parts == 1 or len(weights) < 2:
        return labels
    half = parts // 2
    is_first = _bisect(edges, weights, half / parts)
    for side, first, count in ((is_first, 0, half), (~is_first, half, parts - half)):
        nodes = np.flatnonzero(side)
        labels[nodes] = first + recursive_bisection(edges[nodes][:, nodes], weights[nodes], count)
    return labels


def _bisect(edges: Matrix, weights: Array, share: float) -> Array:
    """Whether each node is on the side that has this share of the weight."""
    # As much as a node gets from all its neighbours stays with it, or a bipartite graph would oscillate.
    own = np.maximum(edges @ np.ones(len(weights)) - edges.diagonal(), 1)[:, None]
    added = own - edges.diagonal()[:, None]
    sides = np.random.default_rng(0).random((len(weights), _STARTS))
    for iterations in _SCHEDULE:
        for _ in range(math.ceil(iterations * math.sqrt(len(weights) / 256))):
            sides = (edges @ sides + added * sides) / (2 * own)
        order = np.argsort(-sides, axis=0, kind="stable")
        ranked = weights[order]
        np.put_along_axis(sides, order, ranked.cumsum(axis=0) - ranked / 2 < share * weights.sum(), axis=0)
    cuts = (sides * (edges @ (1 - sides))).sum(axis=0)
    is_first: Array = sides[:, cuts.argmin()] > 0
    return is_first
