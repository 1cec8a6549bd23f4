"""gossamer.linalg.norm()."""

import math
from typing import Any

from gossamer._array_libraries import Dense, as_dense
from gossamer._dtypes import result_dtype
from gossamer._matrix import Matrix
from gossamer._reductions import measure, parse_axis, without_empty_rows
from gossamer._restructure import normalize
from gossamer._scipy_functions import look_up


def norm(x: Any, ord: Any = None, axis: Any = None) -> Dense:
    """NumPy's norm of the dense matrix, or of each column (`axis` 0) or row (`axis` 1), on the matrix's device.

    The orders of a matrix are "fro", which is the default, 1, -1, inf and -inf. The order 2 is SciPy's, on the CPU.
    Along an axis the order may be any number.
    """
    a = Matrix(x)
    if isinstance(axis, tuple) and len(axis) == 2 and parse_axis(axis) is None and axis[0] % 2 == 1:
        a = a.T
    if x.ndim == 1 and axis in (None, 0, -1):
        return norm(a, ord, 1)[0]
    sizes, axis = abs(a.astype(result_dtype(a.dtype), copy=False)), parse_axis(axis)
    if axis is None and ord in (1, -1, math.inf, -math.inf):
        rows = sizes.T if abs(ord) == 1 else sizes
        if ord > 0 and (tall := without_empty_rows(rows._view, rows._library)):
            rows = Matrix._of(tall[0], rows._library)
        sums = rows.sum(axis=1)
        return sums.max() if ord > 0 else sums.min()
    if axis is None and ord in (2, -2):
        return look_up("linalg", "norm")(a, ord)
    if ord is None or ord == (2 if axis is not None else "fro"):
        norms = sizes._context().export(measure(sizes._view, sizes._library, "l2", axis))
        return norms[0] if axis is None else norms
    if axis is None or isinstance(ord, str):
        raise ValueError(f"{'a matrix' if axis is None else 'a vector'} has no norm of order {ord!r}")
    if math.isinf(ord):
        return (sizes.max(axis) if ord > 0 else sizes.min(axis)).toarray()
    if ord == 0:
        return sizes.sign().sum(axis)
    if ord < 0:  # One zero makes the norm 0.
        return sizes.power(ord).sum(axis) ** (1 / ord) * (sizes.count_nonzero(axis) == a.shape[axis])
    if ord <= 1 or a.nnz == 0:
        return sizes.power(ord).sum(axis) ** (1 / ord)
    # The powers of the cells themselves could overflow or underflow.
    largest, sums = sizes.max(axis).toarray(), normalize(sizes, axis, "max").power(ord).sum(axis)
    return as_dense(sums, "")[0].module.where(largest == math.inf, largest, largest * sums ** (1 / ord))
