"""Matrix Market files, and SciPy's .npz."""

import operator
import os
import stat
from typing import IO, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _core, _integers, _npz
from gossamer._array_libraries import CPU, NUMPY, as_dense
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT64, INT64, Dtype, is_integer, value_dtype
from gossamer._entries import holds_integers, with_values
from gossamer._importing import is_foreign_sparse
from gossamer._matrix import Matrix
from gossamer._storage import Storage, View
from gossamer._streams import Stream
from gossamer._tracking import uncompiled

Path: TypeAlias = str | bytes | os.PathLike[str]


def is_path(file: object) -> bool:
    return isinstance(file, (str, bytes, os.PathLike))


def _opened(file: Any, method: str) -> tuple[bytes, Stream | None]:
    """Its name, and the file itself unless it is a path."""
    if is_path(file):
        return os.fsencode(file), None
    if not hasattr(file, method):
        raise TypeError(f"path must be a str, bytes, os.PathLike or an open file, not {type(file).__name__}")
    stream = Stream(file)
    return stream.name, stream


def check_read_arguments(member: object, max_unfilled: int) -> None:
    if not isinstance(member, str | None):
        raise TypeError(f"member must be a str, not {type(member).__name__}")
    if not 0 <= operator.index(max_unfilled) < 2**63:
        raise ValueError(f"max_unfilled must be from 0 to 2**63 - 1, not {max_unfilled}")


def check_write_arguments(name: bytes, field: object, symmetry: object, comment: object) -> None:
    if b"\0" in name:
        raise ValueError("the path has an embedded null byte")
    for option, text in (("field", field or ""), ("symmetry", symmetry), ("comment", comment)):
        if not isinstance(text, str):
            raise TypeError(f"{option} must be a str, not {type(text).__name__}")


def is_regular_file(path: Path) -> bool:
    """Whether it is a regular file that this process may open. Raises FileNotFoundError and its kin."""
    return stat.S_ISREG(os.stat(path).st_mode) and os.access(path, os.R_OK)


def is_npz(name: bytes) -> bool:
    if not is_regular_file(name):
        return False
    with open(name, "rb") as file:
        return _npz.is_npz(file)


def dtype_of_field(field: str) -> Dtype:
    return INT64 if field == "integer" else np.dtype("complex128") if field == "complex" else FLOAT64


def parsed_dtype(dtype: Dtype) -> Dtype:
    """What a file's numbers are read as, on their way to `dtype`."""
    return FLOAT64 if is_integer(dtype) else dtype


def from_parsed(context: DeviceContext, values: _core.Array, dtype: Dtype, name: bytes) -> _core.Array:
    """Refuses a value that an integer type would change."""
    if dtype.kind in "iu" and values.size > 0:
        x, limits = NUMPY.adopt(values), np.iinfo(dtype)
        if not (limits.min <= float(x.min()) and float(x.max()) <= limits.max and (x == np.trunc(x)).all()):
            raise _core.FileError(
                f"{_core.printable(name)}: it has a value that {dtype} cannot hold; read it as float64"
            )
    return context.cast(values, dtype)


@uncompiled
def read(
    path: Path | IO[Any],
    *,
    member: str | None = None,
    dtype: DTypeLike | None = None,
    max_unfilled: int = _core.MAX_UNFILLED,
) -> Any:
    """Reads a Matrix Market file or SciPy's .npz: a Matrix on the CPU, or a NumPy array if it is in array format.

    `path` may be an open file. It may be compressed, or an archive, in which `member` names the file to read if that
    is unclear. The default dtype is float64, int64 or complex128, as the file says; integers are exact or refused.
    `max_unfilled` is by how many the rows may outnumber the entries, which bounds the memory that a small file can ask
    for.
    """
    name, stream = _opened(path, "read")
    check_read_arguments(member, max_unfilled)
    wanted = None if dtype is None else value_dtype(dtype)
    if stream is None and is_npz(name) and not member:
        with open(name, "rb") as file:
            return _npz.read(file, name, wanted, max_unfilled)
    if stream is not None and not member and stream.seek(0, os.SEEK_CUR) >= 0 and _npz.is_npz(path):
        return _npz.read(path, name, wanted, max_unfilled)
    context = DeviceContext(CPU)
    result, field = _core.read(
        context.queue,
        name,
        stream,
        os.fsencode(member or ""),
        parsed_dtype(wanted).name if wanted else None,
        operator.index(max_unfilled),
    )
    dtype = wanted or dtype_of_field(field)
    if isinstance(result, _core.Array):
        return NUMPY.adopt(from_parsed(context, result, dtype, name))
    entries = with_values(result, from_parsed(context, result.values, dtype, name))
    return Matrix._of(View(Storage(context, entries, canonical=True)), None)


@uncompiled
def write(
    path: Path | IO[Any],
    matrix: Any,
    *,
    field: Literal["real", "complex", "integer", "pattern"] | None = None,
    symmetry: Literal["general", "symmetric", "skew-symmetric", "hermitian"] = "general",
    comment: str = "",
) -> None:
    """Writes a sparse matrix in coordinate format or a dense array in array format.

    The name's ending chooses a compression or an archive, such as .gz, .bz2, .xz or .zip, or SciPy's .npz. An open
    file gets plain text. Values read back exactly, and a failed write leaves an existing file whole.
    """
    name, stream = _opened(path, "write")
    check_write_arguments(name, field, symmetry, comment)
    host, sparse = DeviceContext(CPU), isinstance(matrix, Matrix) or is_foreign_sparse(matrix)
    as_npz = stream is None and name.lower().endswith(b".npz")
    if as_npz and (not sparse or field or symmetry != "general" or comment):
        raise ValueError("an .npz file holds a sparse matrix, and has no field, symmetry or comment")
    if not sparse:
        library, matrix = as_dense(matrix, "a matrix that is not sparse")
        field = field or ("integer" if is_integer(library.dtype_of(matrix)) else None)
        _core.write(host.queue, name, stream, _on_host(host, matrix), field, symmetry, comment)
    else:
        view = Matrix(matrix, copy=not isinstance(matrix, Matrix)).to("cpu")._view
        by_columns = view.is_tall and symmetry == "general"
        rows = (view.transpose() if by_columns else view).canonical_rows(host)
        if as_npz:
            _core.write_bytes(name, _npz.to_bytes(rows, by_columns))
        else:
            field = field or ("integer" if holds_integers(rows) else None)
            rows = _integers.exact_entries(host, rows, "the matrix")
            _core.write(host.queue, name, stream, rows.oriented(by_columns, False), field, symmetry, comment)
    if stream is not None:
        stream.flush()


def _on_host(host: DeviceContext, dense: Any) -> _core.Array:
    library, array = as_dense(dense, "a matrix that is not sparse")
    if array.ndim not in (1, 2):
        raise ValueError(f"an array to write must have 1 or 2 dimensions, not shape {tuple(array.shape)}")
    context = DeviceContext(library.device_of(array), library)
    if context.device != CPU:
        array = library.copy(array)
    floats = _integers.exact_floats(context, context.borrow_exactly(array), "the array")
    return floats if context.device == CPU else floats.copy(context.queue, host.queue)
