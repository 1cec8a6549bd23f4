"""Shows a matrix: its pattern as SVG for notebooks, and some of its entries as text."""

import html
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gossamer import _arrays, _core
from gossamer._device import DeviceContext
from gossamer._moving import stored_entries
from gossamer._storage import View

_MAX_BINS = 96  # along a side
_SIDE = 288  # pixels
_SHORTEST_SIDE = 12
_SHADES = 6


def list_entries(a: View, context: DeviceContext, limit: int) -> list[str]:
    """A line for each entry in stored order, or for the first and the last few."""
    entries, half = stored_entries(context, a), limit // 2
    count = entries.values.size
    if count == 0:
        return []
    chosen = np.arange(count) if count <= limit else np.r_[:half, count - half : count]
    positions = _arrays.of_integers(context, chosen)
    minors, values = (
        context.to_numpy(_core.gather(context.queue, x, positions)) for x in (entries.indices, entries.values)
    )
    majors = np.searchsorted(context.to_numpy(entries.offsets), chosen, side="right") - 1
    rows, columns = (minors, majors) if a.transposed else (majors, minors)
    cells = zip(rows, columns, values.conj() if a.conjugated else values, strict=True)
    lines = [f"  ({i}, {j})\t{value!s}" for i, j, value in cells]
    return lines if count <= limit else [*lines[:half], "  ...", *lines[half:]]


def count_entries(a: View, context: DeviceContext) -> NDArray[Any]:
    """The stored entries or blocks in each bin of a grid over the matrix."""
    native = a.storage.native
    offsets, indices = (context.to_numpy(part) for part in (native.offsets, native.indices))
    rows, cols = (-(-size // side) for size, side in zip(native.shape, native.block or (1, 1), strict=True))
    down, across = (max(1, -(-size // _MAX_BINS)) for size in (rows, cols))
    counts = np.zeros((-(-rows // down), -(-cols // across)), np.int64)
    for band, first in enumerate(range(0, rows, down)):
        columns = indices[offsets[first] : offsets[min(first + down, rows)]]
        counts[band] = np.bincount(columns // across, minlength=counts.shape[1])
    return counts.T if a.transposed else counts


def draw(a: View, context: DeviceContext, caption: str) -> str:
    counts = count_entries(a, context)
    height, width = (max(_SHORTEST_SIDE, round(_SIDE * size / max(*a.shape, 1))) for size in a.shape)
    # On a logarithmic scale, one entry still shows beside a full bin.
    shades = np.ceil(_SHADES * np.log1p(counts) / np.log1p(counts.max(initial=1))).clip(0, _SHADES)
    paths = []
    for shade in range(1, _SHADES + 1):
        if outline := "".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(shades == shade)):
            paths.append(f'<path fill-opacity="{0.1 + 0.9 * shade / _SHADES:.2f}" d="{outline}"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{max(width + 2, 8 * len(caption))}" height="{height + 24}">'
        f'<text y="14" font-family="monospace" font-size="13" fill="#808080">{html.escape(caption)}</text>'
        f'<rect x="0.5" y="22.5" width="{width + 1}" height="{height + 1}" fill="#fff" stroke="#808080"/>'
        f'<svg x="1" y="23" width="{width}" height="{height}" viewBox="0 0 {counts.shape[1]} {counts.shape[0]}" '
        f'preserveAspectRatio="none" shape-rendering="crispEdges" fill="#1f4e8c">{"".join(paths)}</svg></svg>'
    )
