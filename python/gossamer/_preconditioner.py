"""What all preconditioners share: the linear operator that our solvers, SciPy's and CuPy's take for `M`."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar, TypeVar

import numpy as np

from gossamer import _core
from gossamer._array_libraries import CPU, Dense, Library, as_dense
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import Dtype, promote, result_dtype
from gossamer._gpu_memory import StreamUses
from gossamer._matrix import Matrix
from gossamer._protocols import NotAnArray, as_operand
from gossamer._storage import View
from gossamer._tracking import uncompiled

Part = TypeVar("Part")


def square(a: Any) -> Matrix:
    """The same arrays in a Matrix of its own, which later assignments to `a` leave alone."""
    matrix = Matrix._of(a._view, a._library) if isinstance(a, Matrix) else Matrix(a)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"the matrix has shape {matrix.shape}, but must be square")
    return matrix


def operand(a: Matrix, context: DeviceContext, dtype: Dtype | None = None) -> _core.Sparse:
    return a._view.operand(context, dtype or result_dtype(a.dtype), a._view.entry_index_dtype)


def right_side(view: View, b: Dense, name: str = "b") -> tuple[Library, Dense]:
    library, b = as_dense(as_operand(b), name)
    require_same_device({"the matrix": view.storage.device, name: library.device_of(b)})
    shape = tuple(b.shape)
    if not 1 <= len(shape) <= 2 or shape[0] != view.shape[0]:
        raise ValueError(f"{name} has shape {shape}, but must be a vector or a matrix of {view.shape[0]} rows")
    return library, b


class Parts:
    """The library's objects behind a preconditioner. Each is complete, and is freed when no stream needs it."""

    def __init__(self, context: DeviceContext) -> None:
        self._streams = StreamUses(context.queue)
        self._parts: dict[Hashable, Any] = {}

    def __del__(self) -> None:
        self._streams.before_freeing(self._parts)

    def get(self, context: DeviceContext, key: Hashable, make: Callable[[], Part]) -> Part:
        if context.device != CPU:
            self._streams.add(context.queue)
            context.queue.keep_with_graph(self)
        part: Part | None = self._parts.get(key)
        if part is None:
            part = make()
            if not context.queue.capturing:
                context.queue.synchronize()
                part = self._parts.setdefault(key, part)
        return part


class Preconditioner(NotAnArray):
    """An approximate inverse of a matrix."""

    __array_ufunc__: ClassVar[None] = None
    _WAY_OUT = "call its solve(), or pass it to a solver as M"

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._view = matrix._view
        self._parts = Parts(matrix._context())

    @property
    def shape(self) -> tuple[int, int]:
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return result_dtype(self._view.storage.dtype)

    @property
    def device(self) -> str:
        return self._matrix.device

    def solve(self, b: Dense) -> Dense:
        """The approximate inverse times `b`, a dense vector or matrix."""
        return self._apply(b, False)

    def rmatvec(self, b: Dense) -> Dense:
        """The same as solve(), with the conjugate transpose."""
        return self._apply(b, True)

    matvec = matmat = __matmul__ = solve
    rmatmat = rmatvec

    def _native(self, context: DeviceContext, dtype: Dtype, adjoint: bool) -> _core.Operator:
        raise NotImplementedError

    def _computes_in(self, dtype: Dtype) -> bool:
        return bool(dtype == self.dtype)

    def _operator(self, context: DeviceContext, dtype: Dtype) -> _core.Operator | None:
        """For our own solvers, which then need no Python between their iterations."""
        require_same_device({"the matrix": context.device, "M": self._view.storage.device})
        return self._native(context, dtype, False) if self._computes_in(dtype) else None

    @uncompiled
    def _apply(self, b: Dense, adjoint: bool) -> Dense:
        library, b = right_side(self._view, b)
        dtype = promote(self.dtype, library.dtype_of(b))
        own = dtype if self._computes_in(dtype) else self.dtype
        if own.kind != dtype.kind:
            return self._apply(b.real, adjoint) + 1j * self._apply(b.imag, adjoint)
        context = self._view.context(library)
        native = self._native(context, own, adjoint)
        columns = b[None] if b.ndim == 1 else b.T
        x = library.empty(tuple(columns.shape), own, context.device, context.queue)
        parts = [x[k] if library.mutable else library.copy(x[k]) for k in range(len(columns))]
        for k, part in enumerate(parts):
            native.apply(context.queue, context.borrow_flat(columns[k], own), library.borrow(part, True))
        if parts and not library.mutable:
            x = library.module.stack(parts)
        return library.convert(x[0] if b.ndim == 1 else x.T, dtype)

    def __repr__(self) -> str:
        return f"<gossamer.{type(self).__name__} {self._matrix._summary()}{self._details()}>"

    def _details(self) -> str:
        return ""
