"""Sums alpha A + beta B, and copies with another order, fewer entries or scaled rows."""

import numbers
from collections.abc import Callable
from typing import Any, Literal

from gossamer import _cellwise, _core, _entries, _integers, _operators, _reductions
from gossamer._device import DeviceContext
from gossamer._dtypes import BOOL
from gossamer._matrix import Matrix
from gossamer._storage import Storage, View, by_rows_or_columns
from gossamer._tracking import uncompiled


def _as_matrix(a: Any) -> Matrix:
    return a if isinstance(a, Matrix) else Matrix(a)


@uncompiled
def add(a: Any, b: Any, alpha: complex = 1, beta: complex = 1) -> Matrix:
    """``alpha * a + beta * b`` as CSR with sorted rows and no duplicates.

    It stores every cell that either matrix stores, zeros and cancellation included, so its pattern does not depend
    on any value. The matrices are anything that Matrix() takes.
    """
    for name, factor in (("alpha", alpha), ("beta", beta)):
        if not isinstance(factor, _cellwise.NUMBERS):
            raise TypeError(f"{name} must be a number, not {type(factor).__name__}")
    left, right = _as_matrix(a), _as_matrix(b)
    library, x, y = left._library or right._library, left._view, right._view
    operands = _cellwise.Operands({"a": x, "b": y, "alpha": alpha, "beta": beta}, library)
    if x.shape != y.shape:
        raise ValueError(
            f"A is {x.shape[0]} x {x.shape[1]} and B is {y.shape[0]} x {y.shape[1]}, but a sum needs equal shapes"
        )
    dtype = _operators.integer_dtype(operands) if operands.is_whole else operands.dtype
    return Matrix._of(_operators.scaled_sum(operands.context, dtype, x, y, alpha, beta), library)


def _rebuilt(a: Any, rebuild: Callable[[DeviceContext, _core.Sparse], _core.Sparse]) -> Matrix:
    """`rebuild` keeps sorted rows sorted, and makes no duplicates."""
    matrix = _as_matrix(a)
    context, canonical = matrix._context(), matrix._view.storage.canonical

    def compute(view: View) -> Storage:
        return Storage(context, rebuild(context, view.rows(context)), canonical=canonical)

    return Matrix._of(by_rows_or_columns(compute, matrix._view), matrix._library)


@uncompiled
def sort(a: Any) -> Matrix:
    """A CSR copy whose rows ascend by column. Duplicates stay, in their stored order."""
    return _rebuilt(a, lambda context, entries: _core.sort_entries(context.queue, entries))


@uncompiled
def prune(a: Any, tolerance: float = 0.0) -> Matrix:
    """A CSR copy without the stored entries whose magnitude is at most `tolerance`.

    NaN stays, and each duplicate is judged by itself.
    """
    if not isinstance(tolerance, numbers.Real):
        raise TypeError(f"tolerance must be a real number, not {type(tolerance).__name__}")
    if not tolerance >= 0:
        raise ValueError(f"the tolerance is {tolerance}, but must be 0 or more")

    def rebuild(context: DeviceContext, entries: _core.Sparse) -> _core.Sparse:
        if not _entries.holds_integers(entries):
            return _core.prune(context.queue, entries, float(tolerance))
        values, limit = _integers.widened(context, entries.values), int(min(tolerance, 2**64 - 1))
        beyond = context.combine(limit, "<", values)
        if limit < 2**63:
            beyond = context.combine(beyond, "+", context.combine(values, "<", -limit))
        return _core.select_entries(context.queue, entries, context.cast(beyond, BOOL))

    return _rebuilt(a, rebuild)


@uncompiled
def normalize(a: Any, axis: int | None = 1, norm: Literal["l1", "l2", "max"] = "l2") -> Matrix:
    """A copy with each row (`axis` 1) or column (`axis` 0) divided by its norm. One of zeros stays as it is.

    The norm is the sum of the magnitudes, the root of the sum of their squares, or the greatest of them. Integers
    give float64.
    """
    if not isinstance(norm, str):
        raise TypeError(f"norm must be 'l1', 'l2' or 'max', not {norm!r}")
    matrix = _as_matrix(a)
    return matrix._like(_reductions.normalize(matrix._view, matrix._library, _reductions.parse_axis(axis), norm))
