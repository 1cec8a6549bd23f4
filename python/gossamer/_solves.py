"""Triangular solves, and the incomplete factorisations that serve as preconditioners."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY, Dense
from gossamer._device import DeviceContext
from gossamer._dtypes import Dtype, promote, result_dtype
from gossamer._matrix import Matrix
from gossamer._preconditioner import Preconditioner, operand, right_side, square
from gossamer._storage import Storage, View
from gossamer._tracking import uncompiled

Ordering = Literal["natural", "multicolor"]


class _Triangle(NamedTuple):
    view: View
    upper: bool
    unit: bool

    def adjoint(self) -> "_Triangle":
        return _Triangle(self.view.transpose().conjugate(), not self.upper, self.unit)

    def substitution(self, context: DeviceContext, dtype: Dtype) -> _core.Substitution:
        view, storage = self.view, self.view.storage

        def make() -> _core.Substitution:
            a = view.operand(context, dtype, view.entry_index_dtype)
            return _core.Substitution(context.queue, a, self.upper, self.unit, storage.constant)

        key = ("substitution", view.transposed, view.conjugated, self.upper, self.unit, dtype)
        return storage.keep(context, key, make) if view.is_lasting(dtype) else make()


@uncompiled
def _substitute(triangles: Sequence[_Triangle], b: Dense) -> Dense:
    """Solves with each triangle in turn."""
    view = triangles[0].view
    library, b = right_side(view, b)
    dtype = promote(result_dtype(view.storage.dtype), library.dtype_of(b))
    context = view.context(library)
    x = library.empty(tuple(b.shape), dtype, context.device, context.queue)
    given, solution = library.borrow(library.convert(b, dtype)), library.borrow(x, True)
    for triangle in triangles:
        triangle.substitution(context, dtype).run(context.queue, given, solution)
        given = solution
    return x


def _adopt(native: _core.Sparse, context: DeviceContext, like: Matrix) -> Matrix:
    return Matrix._of(View(Storage(context, native, canonical=True)), like._library)


@uncompiled
def _derive(a: Matrix, make: Callable[[_core.Queue, _core.Sparse], _core.Sparse]) -> Matrix:
    context = a._context()
    return _adopt(make(context.queue, operand(a, context)), context, a)


@uncompiled
def solve_triangular(a: Any, b: Dense, *, lower: bool = True, unit_diagonal: bool = False) -> Dense:
    """The x of ``a @ x == b``, where only the lower or upper triangle of `a` is read.

    `a` is a Matrix or anything that makes one; a Matrix keeps its analysis for the next call. `b` is a dense
    vector or matrix. A diagonal entry that is missing, zero or not finite raises numpy.linalg.LinAlgError, unless
    `unit_diagonal` is set.
    """
    return _substitute([_Triangle(square(a)._view, not lower, bool(unit_diagonal))], b)


class _Factors(Preconditioner):
    """The inverse of two triangles, whose rows may be in another order than the caller's."""

    def __init__(self, factors: Matrix, triangles: tuple[_Triangle, _Triangle], order: Any) -> None:
        super().__init__(factors)
        self._triangles = triangles
        self._order: _core.Array | None = None
        if isinstance(order, _core.Array):
            self._order = order
        elif order is not None:
            rows = np.asarray(order)
            if rows.dtype.kind not in "iu" or not np.array_equal(np.sort(rows), np.arange(self.shape[0])):
                raise ValueError(f"order must name each of the {self.shape[0]} rows once")
            given = NUMPY.borrow(rows.astype(self._view.entry_index_dtype))
            self._order = given.copy(DeviceContext(CPU).queue, factors._context().queue)

    @property
    def order(self) -> NDArray[Any] | None:
        """The factors are those of ``a[order][:, order]``. It is None for the natural ordering."""
        if self._order is None:
            return None
        return np.array(NUMPY.adopt(self._order.copy(self._matrix._context().queue, DeviceContext(CPU).queue)))

    def _in_order(self, adjoint: bool) -> Sequence[_Triangle]:
        return [triangle.adjoint() for triangle in reversed(self._triangles)] if adjoint else self._triangles

    def _apply(self, b: Dense, adjoint: bool) -> Dense:
        return _substitute(self._in_order(adjoint), b) if self._order is None else super()._apply(b, adjoint)

    def _computes_in(self, dtype: Dtype) -> bool:
        return bool(promote(self.dtype, dtype) == dtype)

    def _native(self, context: DeviceContext, dtype: Dtype, adjoint: bool) -> _core.Operator:
        def make() -> _core.Operator:
            self._view.storage.open(context)
            first, second = self._in_order(adjoint)
            lower, upper = (each.view.operand(context, dtype, each.view.entry_index_dtype) for each in (first, second))
            return _core.invert_factors(context.queue, lower, first.unit, upper, second.unit, self._order)

        return self._parts.get(context, (dtype, adjoint), make) if self._view.storage.constant else make()

    def _keep_inverse(self, context: DeviceContext, inverse: _core.Operator) -> None:
        self._parts.get(context, (self.dtype, False), lambda: inverse)

    def _details(self) -> str:
        return "" if self._order is None else ", reordered"


class IncompleteLU(_Factors):
    """What ilu0() returns. `factors` holds U, and below the diagonal L, whose own diagonal is ones."""

    __module__ = "gossamer"  # Pickles name it.

    def __init__(self, factors: Any, order: Any = None) -> None:
        both = square(factors)
        super().__init__(both, (_Triangle(both._view, False, True), _Triangle(both._view, True, False)), order)

    @property
    def factors(self) -> Matrix:
        return self._matrix

    @property
    def L(self) -> Matrix:
        """A copy, with its diagonal of ones."""
        return _derive(self._matrix, lambda queue, both: _core.triangle(queue, both, False, True))

    @property
    def U(self) -> Matrix:
        """A copy."""
        return _derive(self._matrix, lambda queue, both: _core.triangle(queue, both, True, False))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._matrix, self.order)


class IncompleteCholesky(_Factors):
    """What ic0() returns. Its factors are L and ``L.H``."""

    __module__ = "gossamer"  # Pickles name it.

    def __init__(self, factor: Any, shift: float = 0.0, order: Any = None) -> None:
        self._shift = shift
        matrix = square(factor)
        lower = _Triangle(matrix._view, False, False)
        super().__init__(matrix, (lower, lower.adjoint()), order)

    @property
    def L(self) -> Matrix:
        return self._matrix

    @property
    def shift(self) -> float:
        """The factors are those of ``a + shift * diag(a)``."""
        return self._shift

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._matrix, self._shift, self.order)

    def _details(self) -> str:
        return super()._details() + (f", shift {self._shift:g}" if self._shift else "")


def _is_natural(ordering: Ordering) -> bool:
    if ordering not in ("natural", "multicolor"):
        raise ValueError(f"ordering must be 'natural' or 'multicolor', not {ordering!r}")
    return ordering == "natural"


@uncompiled
def ilu0(a: Any, *, boost: tuple[float, complex] | None = None, ordering: Ordering = "natural") -> IncompleteLU:
    """The incomplete LU factorisation without fill: ``L @ U`` equals `a` wherever `a` stores an entry.

    With ``boost=(tolerance, replacement)``, a pivot whose magnitude is at most the tolerance is replaced, and a
    missing diagonal entry counts as a stored zero. A pivot that is still missing or zero, or a factor that would hold
    NaN or an infinity, raises numpy.linalg.LinAlgError.

    With ``ordering="multicolor"`` the rows are first put in an order that suits a GPU. The factors are then those of
    the reordered matrix, but the result still takes and gives vectors in the order of `a`.
    """
    if boost is not None:
        try:
            tolerance, replacement = boost
            boost = float(tolerance), complex(replacement)
        except (TypeError, ValueError):
            raise TypeError(f"boost must be two numbers, a tolerance and a replacement, not {boost!r}") from None
    matrix = square(a)
    if _is_natural(ordering):
        return IncompleteLU(_derive(matrix, lambda queue, given: _core.ilu0(queue, given, boost)))
    context = matrix._context()
    factors, order, _, inverse = _core.multicolor_ilu0(context.queue, operand(matrix, context), boost)
    result = IncompleteLU(_adopt(factors, context, matrix), order)
    result._keep_inverse(context, inverse)
    return result


@uncompiled
def ic0(a: Any, *, shift: float | None = None, ordering: Ordering = "natural") -> IncompleteCholesky:
    """The incomplete Cholesky factorisation without fill, from the lower triangle of a Hermitian matrix.

    It factors ``a + shift * diag(a)``. Unless it is given, the shift is 0, or where that meets a pivot that is not
    positive, a small one that does not; the result has it as `shift`. numpy.linalg.LinAlgError is raised if a given
    shift meets such a pivot, or if `a` is not finite or turns out not to be positive definite. `ordering` is as
    for ilu0().
    """
    if shift is not None and not isinstance(shift, numbers.Real):
        raise TypeError(f"shift must be a real number or None, not {shift!r}")
    matrix = square(a)
    context = matrix._context()
    arguments = context.queue, operand(matrix, context), None if shift is None else float(shift)
    if _is_natural(ordering):
        factor, used = _core.ic0(*arguments)
        return IncompleteCholesky(_adopt(factor, context, matrix), used)
    factor, order, used, inverse = _core.multicolor_ic0(*arguments)
    result = IncompleteCholesky(_adopt(factor, context, matrix), used, order)
    result._keep_inverse(context, inverse)
    return result
