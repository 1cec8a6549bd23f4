"""The files of scipy.sparse.save_npz: a zip of plain arrays. Neither SciPy nor pickle is used."""

import contextlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from gossamer import _core
from gossamer._array_libraries import NUMPY
from gossamer._constructors import from_columns_of_diagonals
from gossamer._dtypes import Dtype
from gossamer._matrix import Matrix
from gossamer._protocols import multiplies_as_matrix
from gossamer._spmatrix import spmatrix
from gossamer._stacking import issparse
from gossamer._storage import is_tall
from gossamer._streams import Stream
from gossamer._tracking import uncompiled

_MAX_DEFLATE_RATIO = 1040


def is_npz(file: Any) -> bool:
    """Of a binary file that can seek. Its position stays."""
    start = file.tell()
    try:
        if file.read(2) != b"PK":
            return False
        with zipfile.ZipFile(file) as archive:
            return any(name.endswith(".npy") for name in archive.namelist()) and not any(
                ".mtx" in name for name in archive.namelist()
            )
    except (zipfile.BadZipFile, NotImplementedError):
        return False
    finally:
        file.seek(start)


def read(file: Any, name: bytes, dtype: Dtype | None, max_unfilled: int) -> Matrix:
    """Refuses a `dtype` that would change an integer, or make one of a fraction."""
    stored = _read(file, name, max_unfilled)[0]
    if dtype is None:
        return stored
    try:
        with np.errstate(all="ignore"):
            converted = stored.astype(dtype, copy=False)
    except TypeError as error:
        raise _core.FileError(f"{_core.printable(name)}: {error}") from None
    if dtype.kind in "iu" or (stored.dtype.kind in "iu" and dtype.kind != "b"):
        stored.sum_duplicates()
        before, after = (NUMPY.adopt(x._view.storage.native.values).real for x in (stored, converted))
        with np.errstate(all="ignore"):
            is_exact = (after == before).all() and (after.astype(before.dtype) == before).all()
        if not is_exact:
            raise _core.FileError(f"{_core.printable(name)}: it has a value that {dtype} cannot hold; pass no dtype")
    return converted


def _read(file: Any, name: bytes, max_unfilled: int) -> tuple[Matrix, str, int, bool]:
    """Also what the file gives as the format and the number of dimensions, and whether it was saved from an array."""
    try:
        start = file.tell()
        if not zipfile.is_zipfile(file):
            raise ValueError("it is not a zip archive, or its end is missing")
        file.seek(start)
        with np.load(file, allow_pickle=False) as arrays:
            members = arrays.zip.infolist()
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
                raise ValueError("its arrays are packed by a method that NumPy does not use")
            if sum(each.file_size for each in members) > _MAX_DEFLATE_RATIO * file.seek(0, os.SEEK_END):
                raise ValueError("its arrays claim more bytes than the file can hold")
            if "format" not in arrays:
                raise ValueError(f"it has no array 'format', only {arrays.files[:30]}")
            form = os.fsdecode(np.asarray(arrays["format"]).item())
            return _matrix_of(arrays, form, max_unfilled), form, arrays["shape"].size, bool(arrays.get("_is_array"))
    except (ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise _core.FileError(f"{_core.printable(name)}: cannot read it as SciPy's sparse .npz: {error}") from None


def _matrix_of(arrays: Mapping[str, Any], form: str, max_unfilled: int) -> Matrix:
    sizes, data = np.ravel(arrays["shape"]), arrays["data"]
    if len(sizes) not in (1, 2):
        raise ValueError(f"a matrix has 2 dimensions, but this one has {len(sizes)}")
    # SciPy keeps an array of one dimension as a row. It becomes a column, as a Matrix Market vector does.
    rows, columns = (1, *sizes.tolist())[-2:]
    if form in ("csr", "csc", "bsr"):
        shape = (columns, rows) if form == "csc" else (rows, columns)
        matrix = Matrix((data, arrays["indices"], arrays["indptr"]), shape=shape)
        return matrix.T if form == "csc" or len(sizes) == 1 else matrix
    if form not in ("dia", "coo"):
        raise ValueError(f"its format is {form!r}")
    offsets = columns if is_tall((rows, columns), entries=data.size) else rows
    if offsets - data.size > max_unfilled:
        raise ValueError(
            f"its shape outnumbers its entries by more than {max_unfilled}; raise the max_unfilled of read()"
        )
    if form == "dia":
        return from_columns_of_diagonals(data, arrays["offsets"], (rows, columns), None)
    positions = tuple(arrays["coords"]) if "coords" in arrays else (arrays["row"], arrays["col"])
    if len(positions) != len(sizes):
        raise ValueError(f"it has {len(sizes)} dimensions, but {len(positions)} arrays of coordinates")
    matrix = Matrix((data, (np.zeros_like(positions[0]), *positions)[-2:]), shape=(rows, columns))
    return matrix.T if len(sizes) == 1 else matrix


def _packed(arrays: dict[str, Any], compressed: bool) -> bytes:
    file = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(file, **arrays)
    return file.getvalue()


def to_bytes(a: _core.Sparse, transposed: bool) -> bytes:
    """Of CSR arrays on the CPU, or of the matrix that they are the transpose of."""
    arrays = {
        "indices": NUMPY.adopt(a.indices),
        "indptr": NUMPY.adopt(a.offsets),
        "format": b"csc" if transposed else b"csr",
        "shape": a.shape[::-1] if transposed else a.shape,
        "data": NUMPY.adopt(a.values),
        "_is_array": True,
    }
    return _packed(arrays, compressed=True)


@uncompiled
def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Writes a sparse matrix as SciPy's function does, in its own format.

    `file` is an open file, or a path, which gets ".npz" if it lacks that. A failed write leaves an existing file whole.
    """
    if not issparse(matrix):
        raise TypeError(f"save_npz takes a sparse matrix, not {type(matrix).__name__}")
    a = Matrix(matrix.reshape(1, -1) if matrix.ndim == 1 else matrix).to("cpu")
    a._library = NUMPY
    if a.format in ("lil", "dok", "dia") or any(size % side for size, side in zip(a.shape, a.blocksize, strict=True)):
        a = a.tocsr()
    arrays = {"format": a.format.encode(), "shape": tuple(matrix.shape), "data": a.data}
    if not multiplies_as_matrix(matrix):
        arrays["_is_array"] = True
    if a.format != "coo":
        arrays |= {"indices": a.indices, "indptr": a.indptr}
    else:
        arrays |= {"row": a.row, "col": a.col} if matrix.ndim == 2 else {"coords": (a.col,)}
    if isinstance(file, io.TextIOBase):
        raise TypeError("an .npz file is binary, but this file is open for text")
    if hasattr(file, "write"):
        Stream(file).write(_packed(arrays, compressed))
    else:
        _core.write_bytes(os.fsencode(file).removesuffix(b".npz") + b".npz", _packed(arrays, compressed))


@uncompiled
def load_npz(file: Any, *, device: Any = None) -> Any:
    """Reads a file of save_npz() or of SciPy's, from a path or an open file. The default device is the CPU.

    As in SciPy, what was saved from one of the older matrix classes gives an spmatrix. read() always gives a Matrix.
    """
    with contextlib.nullcontext(file) if hasattr(file, "read") else open(os.fspath(file), "rb") as opened:
        matrix, form, dimensions, is_array = _read(opened, Stream(opened).name, _core.MAX_UNFILLED)
    matrix = matrix.to(device)
    if dimensions == 1:
        return matrix[:, 0]
    matrix = matrix.asformat(form)
    return matrix if is_array else spmatrix._of(matrix)
