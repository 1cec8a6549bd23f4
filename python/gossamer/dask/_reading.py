"""A Matrix Market file, read in parts.

A first pass checks every line and keeps only a summary of each part. From those come the first bad line, or the cuts.
The second pass is the lazy result: it parses each part again, and deals its entries out to the blocks.
Packed text has no way in but its start, so there each part unpacks and drops all that comes before it.
"""

import dataclasses
import itertools
import os
import zlib
from typing import IO, Any, NamedTuple, cast

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import Delayed
from numpy.typing import DTypeLike

import gossamer
from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY
from gossamer._device import DeviceContext
from gossamer._dtypes import INT64, Dtype, narrowest_index_dtype, value_dtype
from gossamer._entries import with_values
from gossamer._files import (
    Path,
    check_read_arguments,
    dtype_of_field,
    from_parsed,
    is_npz,
    is_path,
    is_regular_file,
    parsed_dtype,
)
from gossamer._storage import is_tall
from gossamer.dask._blocks import Array, adopt, offsets_of
from gossamer.dask._graph import array_of_tasks, map_tasks, task_groups, tasks
from gossamer.dask._matrix import Matrix, partition
from gossamer.dask._partitions import Cuts, Partition, block_count, cuts_at, equal_shares, even_cuts, heights_of

_SAMPLES_PER_PART = 4096
# Past the reader's limit. Whichever part holds the start of such a line refuses it.
_LONGEST_SEARCH = 2 << 20
# The unpacking grows with the count of parts, and a task's memory shrinks with it.
_MAX_PACKED_PARTS = 16


class _File(NamedTuple):
    path: bytes
    member: bytes
    dtype: Dtype  # that its numbers are read as
    final_dtype: Dtype
    format: str
    field: str
    symmetry: str
    shape: tuple[int, int]
    entries: int


@dataclasses.dataclass(frozen=True)
class _Part:
    """Whole lines. All but their place in bytes is learnt in the first pass."""

    file: _File
    first_byte: int
    size: int
    lines_before: int = 0
    entries_before: int = 0
    checksum: int | None = None

    def native(self, last: bool = False) -> _core.FilePart:
        return _core.FilePart(self.first_byte, self.size, self.lines_before, self.entries_before, last)


class _Entries(NamedTuple):
    rows: Array
    columns: Array
    values: Array

    def take(self, which: Array) -> "_Entries":
        return _Entries(*(array[which] for array in self))


class _Summary(NamedTuple):
    lines: int
    entries: int
    checksum: int
    above: bool  # whether it lists entries on that side of the diagonal
    below: bool
    placed: int  # entries with their symmetric counterparts
    sample: Array  # of their rows: evenly spaced in rising order, from the first to the last


def read(
    path: Path | IO[Any],
    *,
    member: str | None = None,
    blocks: int | None = None,
    dtype: DTypeLike | None = None,
    max_unfilled: int = _core.MAX_UNFILLED,
) -> Any:
    """gossamer.read() for a file that every worker can open, and that no process need hold the whole of.

    The workers check the whole file now. The result is lazy: a Matrix of at most `blocks` blocks with about equally
    many entries, or a dask array if the file is in array format. A pipe, an open file or an .npz is read whole by this
    process, and then cut.
    """
    check_read_arguments(member, max_unfilled)
    name = os.fsencode(cast(Path, path)) if is_path(path) else None
    if name is None or not is_regular_file(name) or is_npz(name):
        return _cut(gossamer.read(path, member=member, dtype=dtype, max_unfilled=max_unfilled), blocks)
    name = os.path.join(os.getcwdb(), name)  # Workers have working directories of their own.
    wanted, inner = None if dtype is None else value_dtype(dtype), os.fsencode(member or "")
    form, field, symmetry, shape, entries, start, lines, line_starts = _core.read_preamble(
        DeviceContext(CPU).queue, name, inner, wanted is None or wanted.kind == "c", max_unfilled
    )
    wanted = wanted or dtype_of_field(field)
    file = _File(name, inner, parsed_dtype(wanted), wanted, form, field, symmetry, shape, entries)
    size = line_starts[-1] if line_starts else os.stat(name).st_size
    # The size line is not yet known to be true, and an entry takes at least two bytes.
    count = block_count(blocks, min(entries, size // 2) * (1 if symmetry == "general" else 2))
    starts = _some_of(line_starts, count) if line_starts else _find_line_starts(name, min(start, size), size, count)
    parts, summaries = _check_parts([_Part(file, a, b - a) for a, b in itertools.pairwise([*starts, size])], lines)
    if form == "array":
        cuts = even_cuts(shape[0], min(count, max(shape[0], 1)))
        groups = _deal(_placed_entries, parts, [range(len(cuts) - 1)] * len(parts), cuts)
        return array_of_tasks(_assemble_dense, _with_spans(file, cuts, groups), (heights_of(cuts), shape[1:]), wanted)
    cuts = _balanced_cuts(summaries, shape[0], count)
    reaches = [_blocks_reached(summary, cuts) for summary in summaries]
    if symmetry != "general" and any(each.above for each in summaries) and any(each.below for each in summaries):
        _require_one_of_each_pair(parts, reaches, cuts)
    groups = _deal(_placed_entries, parts, reaches, cuts)
    assembled = tasks(_assemble, _with_spans(file, cuts, groups))
    wide = is_tall((shape[1], shape[0]), entries=entries)
    return Matrix(Partition(assembled, cuts, shape[1], wanted, "cpu", hypersparse=wide))


def _cut(whole: Any, blocks: int | None) -> Any:
    if not isinstance(whole, np.ndarray):
        return partition(whole, blocks=blocks)
    cuts = even_cuts(len(whole), min(block_count(blocks, whole.size), max(len(whole), 1)))
    return da.from_array(whole, chunks=(heights_of(cuts), whole.shape[1:]))


def _some_of(line_starts: list[int], count: int) -> list[int]:
    """About evenly spaced in bytes, from the first. The last of `line_starts` is the end."""
    targets = np.linspace(line_starts[0], line_starts[-1], min(count, _MAX_PACKED_PARTS), endpoint=False)
    return sorted({line_starts[k] for k in np.searchsorted(line_starts, targets, side="right") - 1})


def _find_line_starts(path: bytes, start: int, size: int, count: int) -> list[int]:
    starts = [start]
    count = min(count, size - start)
    with open(path, "rb") as text:
        for k in range(1, count):
            text.seek(max(start + (size - start) * k // count - 1, starts[-1]))
            if text.readline(_LONGEST_SEARCH).endswith(b"\n") and text.tell() < size:
                starts.append(text.tell())
    return starts


def _parse(part: _Part, last: bool = False) -> tuple[_Entries, int, int]:
    """The entries as they are listed, the number of the last line, and a checksum."""
    file = part.file
    *arrays, last_line = _core.read_part(
        DeviceContext(CPU).queue, file.path, file.member, part.native(last), file.dtype.name
    )
    entries = _Entries(*map(NUMPY.adopt, arrays))
    checksum = 0
    for array in entries:
        checksum = zlib.crc32(array.view(np.uint8).data, checksum)
    if part.checksum not in (None, checksum):
        raise _core.FileError(f"{_core.printable(file.path)}: the file has changed since gossamer.dask.read() saw it")
    return entries, last_line, checksum


def _summarise(part: _Part) -> _Summary | Exception:
    try:
        (rows, columns, values), lines, checksum = _parse(part)
    except _core.FileError as error:
        return error
    placed = np.sort(rows if part.file.symmetry == "general" else np.concatenate([rows, columns[rows != columns]]))
    sample = placed[np.linspace(0, len(placed) - 1, min(len(placed), _SAMPLES_PER_PART)).round().astype(INT64)]
    above, below = bool(np.any(rows < columns)), bool(np.any(rows > columns))
    return _Summary(lines, len(values), checksum, above, below, len(placed), sample)


def _check_parts(parts: list[_Part], lines: int) -> tuple[list[_Part], list[_Summary]]:
    """Places the parts. The first with a fault is read again from its place, so that the reader names the line."""
    summaries = compute(*map_tasks(_summarise, parts))
    placed, entries, declared = [], 0, parts[0].file.entries
    for unplaced, summary in zip(parts, summaries, strict=True):
        part, last = dataclasses.replace(unplaced, lines_before=lines, entries_before=entries), unplaced is parts[-1]
        if isinstance(summary, Exception):
            _parse(part)
            raise summary  # Only the worker has this trouble, as when it cannot see the file.
        lines, entries = lines + summary.lines, entries + summary.entries
        placed.append(dataclasses.replace(part, checksum=summary.checksum))
        if entries > declared or (last and entries < declared):
            _parse(placed[-1], last)
    return placed, list(summaries)


def _balanced_cuts(summaries: list[_Summary], rows: int, count: int) -> Cuts:
    weights = [np.full(len(each.sample), each.placed / max(len(each.sample), 1)) for each in summaries]
    sampled, owners = np.unique(np.concatenate([each.sample for each in summaries]), return_inverse=True)
    offsets = np.append(0, np.cumsum(np.bincount(owners, np.concatenate(weights))))
    return cuts_at(np.append(sampled, rows)[equal_shares(offsets, count)], rows)


def _blocks_reached(summary: _Summary, cuts: Cuts) -> range:
    """A part of a file that is sorted by rows feeds only one or two blocks."""
    if summary.placed == 0:
        return range(0)
    first, last = np.searchsorted(cuts, summary.sample[[0, -1]], side="right")
    return range(first - 1, last)


def _deal(function: Any, parts: list[_Part], reaches: list[range], cuts: Cuts) -> list[list[Delayed]]:
    """For each block, those of each part's entries that lie in its rows, in the file's order."""
    grouped = tasks(_group_by_block, [(function, part, cuts) for part in parts])
    groups: list[list[tuple[Delayed, int]]] = [[] for _ in cuts[1:]]
    for entries, reach in zip(grouped, reaches, strict=True):
        for block in reach:
            groups[block].append((entries, block))
    return task_groups(_share_of_block, groups)


def _with_spans(file: _File, cuts: Cuts, groups: list[list[Delayed]]) -> list[tuple[Any, ...]]:
    return [(file, *span, *group) for span, group in zip(itertools.pairwise(cuts), groups, strict=True)]


def _group_by_block(function: Any, part: _Part, cuts: Cuts) -> tuple[_Entries, Array]:
    entries: _Entries = function(part)
    # NumPy sorts integers of up to 16 bits by radix.
    owners = np.searchsorted(cuts[1:-1], entries.rows, side="right").astype(np.min_scalar_type(len(cuts)))
    offsets = offsets_of(np.bincount(owners, minlength=len(cuts) - 1))
    return entries.take(np.argsort(owners, kind="stable")), offsets


def _share_of_block(grouped: tuple[_Entries, Array], block: int) -> _Entries:
    entries, offsets = grouped
    return _Entries(*(array[offsets[block] : offsets[block + 1]].copy() for array in entries))


def _concatenate(chunks: tuple[_Entries, ...], dtype: Dtype) -> _Entries:
    if not chunks:
        return _Entries(np.empty(0, INT64), np.empty(0, INT64), np.empty(0, dtype))
    return _Entries(*map(np.concatenate, zip(*chunks, strict=True)))


def _placed_entries(part: _Part) -> _Entries:
    """With their symmetric counterparts, which may come last, since no cell is both listed and a counterpart."""
    file, (rows, columns, values) = part.file, _parse(part)[0]
    if file.format == "array":
        rows, columns = _positions_in_array(file, part.entries_before + np.arange(len(values)))
    width = narrowest_index_dtype(*file.shape)
    entries = _Entries(rows.astype(width), columns.astype(width), values)
    if file.symmetry == "general":
        return entries
    rows, columns, values = entries.take(rows != columns)
    images = -values if file.symmetry == "skew-symmetric" else values.conj() if file.symmetry == "hermitian" else values
    return _concatenate((entries, _Entries(columns, rows, images)), file.dtype)


def _positions_in_array(file: _File, numbers: Array) -> tuple[Array, Array]:
    height = file.shape[0]
    if file.symmetry == "general":
        return numbers % max(height, 1), numbers // max(height, 1)
    first_rows = np.arange(height) + (file.symmetry == "skew-symmetric")
    starts = offsets_of(height - first_rows)
    columns = np.searchsorted(starts, numbers, side="right") - 1
    return numbers - starts[columns] + first_rows[columns], columns


def _assemble(file: _File, start: int, stop: int, *chunks: _Entries) -> gossamer.Matrix:
    context, shape = DeviceContext(CPU), (stop - start, file.shape[1])
    rows, columns, values = _concatenate(chunks, file.dtype)
    rows -= start
    width = narrowest_index_dtype(*shape, len(values))
    arrays = context.borrow(rows, width), context.borrow(columns, width), NUMPY.borrow(values)
    native = _core.assemble(context.queue, shape, *arrays, file.field, _core.printable(file.path))
    return adopt(with_values(native, from_parsed(context, native.values, file.final_dtype, file.path)), canonical=True)


def _assemble_dense(file: _File, start: int, stop: int, *chunks: _Entries) -> Array:
    cells = np.zeros((stop - start, file.shape[1]), file.dtype)
    for rows, columns, values in chunks:
        cells[rows - start, columns] = values
    return np.asarray(NUMPY.adopt(from_parsed(DeviceContext(CPU), NUMPY.borrow(cells), file.final_dtype, file.path)))


def _require_one_of_each_pair(parts: list[_Part], reaches: list[range], cuts: Cuts) -> None:
    """Refuses the first entry above the diagonal whose symmetric counterpart is listed too."""
    groups = _deal(_pair_positions, parts, reaches, cuts)
    doubled = [number for number in compute(*tasks(_first_doubled, groups)) if number is not None]
    if doubled:
        first = min(doubled)
        part = next(part for part in reversed(parts) if part.entries_before <= first)
        file, entry = part.file, first - part.entries_before
        _core.refuse_doubled_entry(DeviceContext(CPU).queue, file.path, file.member, part.native(), entry)


def _pair_positions(part: _Part) -> _Entries:
    """All put below the diagonal. An entry from above has its number in the file as its value, and any other -1."""
    rows, columns, _ = _parse(part)[0]
    numbers = np.where(rows < columns, part.entries_before + np.arange(len(rows)), -1)
    return _Entries(np.maximum(rows, columns), np.minimum(rows, columns), numbers)


def _first_doubled(*chunks: _Entries) -> int | None:
    entries = _concatenate(chunks, INT64)
    rows, columns, numbers = entries.take(np.lexsort(entries[::-1]))
    doubled = (np.diff(rows) == 0) & (np.diff(columns) == 0) & (numbers[:-1] < 0) & (numbers[1:] >= 0)
    return int(numbers[1:][doubled].min()) if doubled.any() else None
