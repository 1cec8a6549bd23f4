"""gossamer.Matrix."""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gossamer import _edges, _exporting, _importing, _pickling, _products, _spy
from gossamer._arithmetic import Arithmetic, is_number
from gossamer._array_libraries import CPU, NUMPY, Dense, as_dense, library_of, load
from gossamer._base import MatrixBase
from gossamer._device import DeviceContext, parse_device, require_same_device
from gossamer._dtypes import value_dtype
from gossamer._formats import Formats
from gossamer._indexing import Indexing
from gossamer._protocols import SparseOperand, as_operand
from gossamer._statistics import Statistics
from gossamer._storage import Storage
from gossamer._tracking import needs_operator, torch_function, uncompiled

_TORCH_PRODUCTS = ("matmul", "imatmul", "__matmul__", "__rmatmul__", "mm", "mv", "spmm", "_sparse_mm")
_TORCH_UPDATES = (
    "add_",
    "sub_",
    "mul_",
    "div_",
    "pow_",
    "__ipow__",
    "floor_divide_",
    "__ifloordiv__",
    "remainder_",
    "__imod__",
)


def _answer_torch(function: Any, types: object, arguments: tuple[Any, ...] = (), options: Any = None) -> Any:
    torch = sys.modules["torch"]
    name = "__rmatmul__" if function is torch.Tensor.__rmatmul__ else function.__name__  # The compiler may rename it.
    if name == "_sparse_mm" and isinstance(arguments[0], Matrix) and len(arguments) + len(options or ()) == 3:
        from gossamer.torch import spmm

        return spmm(arguments[0], arguments[1], reduce=options["reduce"] if options else arguments[2])
    if len(arguments) != 2 or options:
        return NotImplemented
    if name in _TORCH_UPDATES and getattr(arguments[0], "layout", None) is torch.strided:
        # Otherwise `y += A` would leave y's memory as it was, and bind the name to a Matrix.
        return function(arguments[0], arguments[1]._dense_beside(arguments[0]))
    if name not in _TORCH_PRODUCTS:
        return NotImplemented
    left, right = arguments[::-1] if name == "__rmatmul__" else arguments
    return left.__matmul__(right) if isinstance(left, Matrix) else right.__rmatmul__(left)


def _torch_dtype(x: Any) -> np.dtype[Any] | None:
    """What a matrix holds for a torch.dtype. None for anything else."""
    if not isinstance(x, getattr(sys.modules.get("torch"), "dtype", ())):
        return None
    return np.dtype(str(x).removeprefix("torch.").replace("bfloat16", "float16").replace("float16", "float32"))


class Matrix(Arithmetic, Statistics, Formats, Indexing):
    """A sparse matrix on the CPU or on a GPU, where its source is. It has the members of SciPy's csr_array.

    `source` is a SciPy, CuPy or torch sparse matrix, another Matrix, a dense array, or a tuple as SciPy takes it:
    ``(data, indices, indptr)``, ``(data, (row, col))`` or ``(rows, columns)``. Its indices are checked.

    `dtype` is bool, an integer type, float32, float64, complex64 or complex128, and by default the source's.

    With ``copy=False`` the matrix shares the arrays of a CSR, CSC or BSR source. Their values may then change in
    place between calls, and SciPy may sort their rows.
    """

    __module__ = "gossamer"  # Pickles name it.
    __slots__ = ()
    _WAY_OUT = "call its toarray() for a dense copy or its to_scipy() for a sparse one, or pass gossamer.as_scipy(A)"
    maxprint = 50
    """How many entries print() lists."""

    @uncompiled
    def __init__(
        self, source: Any, shape: tuple[int, int] | None = None, dtype: DTypeLike | None = None, copy: bool = True
    ) -> None:
        wanted = None if dtype is None else value_dtype(dtype)
        if isinstance(source, SparseOperand):
            source = getattr(source, "_matrix" if source._IS_SPMATRIX else "_row", source)
        if not isinstance(source, Matrix):
            source = _importing.with_all_bits(source, wanted)
            parts = _importing.parts_of(source if isinstance(source, tuple) else as_operand(source), shape)
            self._start(*_importing.build(parts, wanted, copy))
            return
        if shape is not None and _importing.parse_sizes(shape, "shape", 0) != source.shape:
            raise ValueError(f"the source has shape {source.shape}, not {shape}")
        if wanted is not None and wanted != source.dtype:
            if not copy:
                raise ValueError(f"copy=False cannot share values that are converted from {source.dtype} to {wanted}")
            self._start(source._view.converted(source._context(), wanted), source._library)
        elif copy:
            self._start_as_copy(source)
        else:
            self._binding, self._library = source._binding, source._library
            self._transposed, self._conjugated = source._transposed, source._conjugated
        self._take_label(source._label)

    @property
    def T(self) -> Matrix:
        """The transpose. It shares this matrix's arrays and plans, and a change to either is a change to both."""
        return self._seen_as(True, False)

    mT = T

    @property
    def H(self) -> Matrix:
        """The conjugate transpose, which is a view as T is."""
        return self._seen_as(True, self.dtype.kind == "c")

    def transpose(self, axes: tuple[int, int] | None = None, copy: bool = False) -> Matrix:
        """T, or a copy of it."""
        if axes not in (None, (1, 0), [1, 0]):
            raise ValueError(f"a matrix is transposed by axes (1, 0) alone, not by {axes}")
        return self.T.copy() if copy else self.T

    def conj(self, copy: bool = True) -> Matrix:
        """The complex conjugate. It shares this matrix's arrays and plans until either is changed."""
        view = self._seen_as(False, self.dtype.kind == "c")
        return view.copy() if copy and not self._view.storage.foreign else view

    conjugate = conj

    def copy(self) -> Matrix:
        """A matrix that no later change to this one reaches. Until such a change, they may share arrays and plans."""
        return Matrix(self)

    @uncompiled
    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> Matrix:
        """A copy of another type. Without `copy`, a matrix of that type gives itself."""
        wanted = value_dtype(dtype)
        if not np.can_cast(self.dtype, wanted, casting):
            raise TypeError(f"cannot convert {self.dtype} to {wanted} by the rule {casting!r}")
        return self if wanted == self.dtype and not copy else Matrix(self, dtype=wanted)

    @uncompiled
    def to(self, device: Any = None, dtype: Any = None, non_blocking: bool = False) -> Matrix:
        """A copy on "cpu", "cuda", "cuda:N" or a torch.device; the matrix itself if it is there already.

        As for a tensor, it also takes a dtype. torch's half types give float32.
        """
        if _torch_dtype(device) is not None:
            device, dtype = None, device
        matrix = self if dtype is None else self.astype(_torch_dtype(dtype) or dtype, copy=False)
        a = matrix._view
        if device is None or (number := parse_device(device)) == a.storage.device:
            return matrix
        source, target = matrix._context(), DeviceContext(number)
        storage = Storage(target, _importing.copied(source, target, a.storage.native), canonical=a.storage.canonical)
        _edges.inherit(storage, a.storage, source, target)
        return matrix._moved(a._replace(storage=storage), source, target)

    @uncompiled
    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse array in the same format.

        LIL, DOK, DIA, and blocks that do not divide the shape, give CSR.
        """
        result = _exporting.to_scipy(self.to("cpu")._view)
        return result.tocoo(copy=False) if self.format == "coo" else result

    def get(self, key: Any = None, default: Any = 0.0) -> Any:
        """CuPy's name for to_scipy(). For DOK it takes a (row, column), and gives that entry or `default`."""
        return self[key] or default if self.format == "dok" and key is not None else self.to_scipy()

    def __contains__(self, key: Any) -> bool:
        if self.format != "dok":
            self._refuse("`in` looks for a (row, column) in DOK, and for nothing in")
        return all(0 <= k < size for k, size in zip(key, self.shape, strict=True)) and bool(self[key])

    @uncompiled
    def to_cupy(self) -> Any:
        """A copy as a CuPy CSR or CSC matrix. A matrix on the CPU goes to the current GPU."""
        load("cupy")
        return _exporting.to_cupy((self.to("cuda") if self._view.storage.device == CPU else self)._view)

    @uncompiled
    def to_torch(self) -> Any:
        """A copy as a sparse tensor on the same device, in the format of to_scipy(), with duplicates summed."""
        return _exporting.to_torch(self._view)

    @uncompiled
    def toarray(self, order: Literal["C", "F"] | None = None, out: Dense = None) -> Dense:
        """A dense copy on the same device, in the `order` "C" or "F", or in `out`.

        As in SciPy, a NumPy array is by default column-major for CSC. Any other is row-major.
        """
        if order not in (None, "C", "F") or (order and out is not None):
            raise ValueError(f"order must be 'C', 'F' or None, and None if out is given, not {order!r}")
        context = self._context()
        a, is_numpy = self._view, context.device == CPU and context.library is NUMPY
        if order == "F" or (order is None and is_numpy and self.format == "csc"):
            dense = context.export(_exporting.to_dense(a.transpose(), context).transposed())
        else:
            dense = context.export(_exporting.to_dense(a, context))
        return dense if out is None else _exporting.write_into(out, dense, context)

    todense = toarray

    def dot(self, other: Any) -> Any:
        """``self @ other``, or ``self * other`` for a number."""
        return self * other if is_number(other) else self @ other

    def matvec(self, x: Dense, *, rows: Any = None, out: Dense = None) -> Dense:
        """``self @ x``, written into `out` if that is given.

        `rows` limits the product to some rows, or block rows of a BSR matrix: distinct indices, or a boolean for
        each. The other rows of `out` are left as they are; without `out` they are zero.
        """
        if rows is None and out is None and needs_operator(x):
            return self @ x
        return self._matvec(x, rows, out)

    @uncompiled
    def _matvec(self, x: Dense, rows: Any, out: Dense) -> Dense:
        library, x = as_dense(as_operand(x), "x")
        if rows is None and out is None:
            return _products.multiply_dense(self._view, library, x)
        return _products.multiply_into(self._view, library, x, as_operand(rows), out)

    def explain(self, width: int = 1) -> str:
        """Names the kernel that ``self @ X`` takes for an X of this many columns, and says why."""
        return _products.explain(self._view, self._library, width)

    def matmat(self, x: Dense) -> Dense:
        """The same as matvec()."""
        return self.matvec(x)

    def rmatvec(self, x: Dense) -> Dense:
        """``self.H @ x``, as SciPy's and CuPy's solvers call it."""
        return self.H.matvec(x)

    def rmatmat(self, x: Dense) -> Dense:
        """The same as rmatvec()."""
        return self.H.matvec(x)

    @overload
    def __matmul__(self, other: Matrix) -> Matrix: ...
    @overload
    def __matmul__(self, other: NDArray[Any]) -> NDArray[Any]: ...
    @overload
    def __matmul__(self, other: Any) -> Any: ...
    def __matmul__(self, other: Any) -> Any:
        if needs_operator(other):
            from gossamer import _autograd

            return _autograd.multiply(self._view, other)
        return self._multiply(other, False)

    def __rmatmul__(self, other: Any) -> Any:
        if needs_operator(other):
            from gossamer import _autograd

            return _autograd.multiply(self._view.transpose(), other, on_left=True)
        return self._multiply(other, True)

    @property
    def __torch_function__(self) -> Callable[..., Any]:
        """torch.compile reaches an operator between a tensor and a Matrix only through this."""
        return torch_function(_answer_torch)

    @uncompiled
    def _multiply(self, other: Any, on_left: bool) -> Any:
        library = library_of(other) or library_of(other := as_operand(other))
        if library is not None:
            return _products.multiply_dense(self._view.transpose() if on_left else self._view, library, other, on_left)
        if not isinstance(other, Matrix):
            if is_number(other):
                raise ValueError("a matrix product takes no number; use `*`")
            if not _importing.is_foreign_sparse(other):
                return NotImplemented
            other = Matrix(other)
        a, b = (other, self) if on_left else (self, other)
        library = a._library or b._library
        return Matrix._of(_products.multiply_sparse(a._view, b._view, library), library)

    @uncompiled
    def _dense_beside(self, out: Dense) -> Dense:
        """For an update in place. `out` holds every cell, so a dense copy is in proportion."""
        library = library_of(out) or NUMPY
        require_same_device({"the matrix": self._view.storage.device, "the array": library.device_of(out)})
        return Matrix._of(self._view, library).toarray()

    @uncompiled
    def _write_ufunc(self, ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if ufunc.signature is not None:
            return super()._write_ufunc(ufunc, inputs, options)
        if not any(x is self for x in inputs):
            self._refuse("`where` cannot be")
        return ufunc(*(x._dense_beside(options["out"][0]) if isinstance(x, Matrix) else x for x in inputs), **options)

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        """NumPy, whose functions take a matrix or refuse it.

        From SciPy 1.18 on, this is what makes aslinearoperator() use ``@``, and not matvec() column by column.
        """
        return np

    def __bool__(self) -> bool:
        if self.shape != (1, 1):
            raise ValueError(
                "a Matrix of more or less than one cell is neither true nor false; test its count_nonzero()"
            )
        return bool(self.count_nonzero())

    def __repr__(self) -> str:
        return f"<gossamer.Matrix {self._summary()}>"

    def __str__(self) -> str:
        return "\n".join([repr(self), *_spy.list_entries(self._view, self._context(), self.maxprint)])

    def _summary(self) -> str:
        form = self.format.upper() + (" of {} x {} blocks".format(*self.blocksize) if self.format == "bsr" else "")
        shared = "" if self._view.storage.constant else ", shared"
        return f"{self.shape[0]:,} x {self.shape[1]:,} {self.dtype}, {self.nnz:,} stored, {form}, {self.device}{shared}"

    def _repr_svg_(self) -> str:
        return _spy.draw(self._view, self._context(), self._summary())

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        view = self.to("cpu")._view
        state = _pickling.state_of(view, self._view.storage.device, int(protocol)) | _edges.state_of(view.storage)
        state |= {"format": self._label, "attributes": vars(self)}
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        view, device = _pickling.restore(state)
        _edges.restore(view.storage, state)
        self._start(Matrix._of(view, None).to(device)._view, None)
        self._take_label(state.get("format"))
        vars(self).update(state.get("attributes", {}))

    def __copy__(self) -> Matrix:
        return Matrix(self, copy=False)

    def __deepcopy__(self, memo: dict[int, Any]) -> Matrix:
        other = Matrix(self)
        vars(other).update(deepcopy(vars(self), memo))
        return other


class CscMatrix(Matrix):
    """The class of every Matrix in CSC format, so that ``type(A)((data, indices, indptr))`` has A's format."""

    __module__ = "gossamer"  # Pickles name it.
    __slots__ = ()

    @uncompiled
    def __init__(
        self, source: Any, shape: tuple[int, int] | None = None, dtype: DTypeLike | None = None, copy: bool = True
    ) -> None:
        if isinstance(source, tuple) and len(source) == 3:
            made = Matrix(source, None if shape is None else shape[::-1], dtype, copy).T
        else:
            made = Matrix(source, shape, dtype, copy).tocsc()
        super().__init__(made, copy=False)


MatrixBase._CLASSES = (Matrix, CscMatrix)
