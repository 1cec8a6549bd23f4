"""The types that a matrix can hold, those that the kernels compute in, and how others map to them."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Dtype: TypeAlias = np.dtype[Any]

FLOAT32, FLOAT64 = np.dtype("float32"), np.dtype("float64")
BOOL, INT32, INT64, UINT64 = np.dtype("bool"), np.dtype("int32"), np.dtype("int64"), np.dtype("uint64")
VALUE_DTYPES: tuple[Dtype, ...] = (FLOAT32, FLOAT64, np.dtype("complex64"), np.dtype("complex128"))
_INTEGER_DTYPES = (BOOL, *(np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)))
# Reading dtype.name takes microseconds.
NAMES: dict[Dtype, str] = {dtype: dtype.name for dtype in (*VALUE_DTYPES, *_INTEGER_DTYPES)}


@functools.lru_cache(maxsize=256)
def promote(*dtypes: Dtype) -> Dtype:
    """NumPy's promotion of these and float32."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or np.result_type(dtype, FLOAT32) not in VALUE_DTYPES:
            raise TypeError(f"values must be booleans, integers or floats of at most 64 bits, not {dtype}")
    return np.result_type(FLOAT32, *dtypes)


def is_integer(dtype: Dtype) -> bool:
    """Booleans count."""
    return dtype.kind in "biu"


def signed(dtype: Dtype) -> Dtype:
    """The signed integer of the same size."""
    return np.dtype(f"i{dtype.itemsize}")


@functools.lru_cache(maxsize=256)
def result_dtype(*dtypes: Dtype) -> Dtype:
    """What the kernels compute in for operands of these types: float64 if none is a float."""
    return FLOAT64 if all(map(is_integer, dtypes)) else promote(*dtypes)


@functools.lru_cache(maxsize=256)
def stored_dtype(*dtypes: Dtype) -> Dtype:
    """The type of a matrix made from these, or of their product: NumPy's promotion, with float32 for float16."""
    return np.dtype(np.result_type(*dtypes).name) if all(map(is_integer, dtypes)) else promote(*dtypes)


def integer_limit(dtype: Dtype) -> float:
    """This floating-point type has every integer of smaller magnitude."""
    return 2.0**24 if dtype.char in "fF" else 2.0**53


def value_dtype(requested: DTypeLike) -> Dtype:
    dtype: Dtype = np.dtype(requested)
    if dtype not in NAMES:
        raise TypeError(f"dtype must be bool, an integer, float32, float64, complex64 or complex128, not {dtype}")
    return dtype


class ImaginaryPartsError(TypeError):
    """A conversion would lose them."""


def require_lossless_kind(found: Dtype, wanted: Dtype) -> None:
    if found.kind == "c" and wanted.kind not in "cb":
        raise ImaginaryPartsError(
            f"converting {found} to {wanted} would lose the imaginary parts; take the real ones first"
        )


def narrowest_index_dtype(*counts: int) -> Dtype:
    """The narrower width that holds them all."""
    return INT32 if max(counts) < 2**31 - 1 else INT64
