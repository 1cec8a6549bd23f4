"""Any other library whose arrays speak DLPack, such as JAX.

Its stream is not known, so on a GPU the work goes on the default stream, and each call waits for it. Results are in
Gossamer's own pool, and are lent through DLPack.
"""

import functools
import sys
import weakref
from typing import Any

import numpy as np

from gossamer import _core
from gossamer._array_libraries import CPU, Dense, Library, device_name
from gossamer._dtypes import NAMES, Dtype
from gossamer._gpu_memory import default_queue

_HOST_TYPES, _GPU_TYPES = (1, 3), (2, 13)  # DLPack's CPU and pinned memory; its CUDA and managed memory
_DEFAULT_STREAM = 1


@functools.cache
def _waiting_queue(device: int) -> _core.Queue:
    queue = default_queue(device)
    queue.wait_after_every_call()
    queue.synchronize()
    return queue


class DLPack(Library):
    """`module` has from_dlpack. Conversions, and other work on dense arrays, need the array API's functions too."""

    mutable = False

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._made: weakref.WeakValueDictionary[int, Dense] = weakref.WeakValueDictionary()

    def _own(self, x: Dense) -> Dense:
        """Only the arrays made here may be written. A slice of one may be a copy, which would lose the result."""
        self._made[id(x)] = x
        return x

    def device_of(self, x: Dense) -> int:
        kind, number = x.__dlpack_device__()
        if kind not in (*_HOST_TYPES, *_GPU_TYPES):
            raise ValueError(f"an array must be on the CPU or on an NVIDIA GPU, not on a DLPack device of type {kind}")
        return CPU if kind in _HOST_TYPES else int(number)

    def borrow(self, x: Dense, writable: bool = False) -> _core.Array:
        if writable and id(x) not in self._made:
            raise TypeError(f"this call writes into a part of an array, which {self.module.__name__} may not allow")
        # The library makes the stream that it is told of wait until the array is ready.
        capsule = x.__dlpack__() if self.device_of(x) == CPU else x.__dlpack__(stream=_DEFAULT_STREAM)
        return _core.Array.borrow(capsule, writable)

    def is_plain(self, x: Dense) -> bool:
        return True

    def dtype_of(self, x: Dense) -> Dtype:
        dtype = getattr(x, "dtype", None)
        name = dtype.name if isinstance(dtype, np.dtype) else self.borrow(x).dtype
        return np.dtype("float16" if name == "bfloat16" else name)  # They promote alike.

    def before_writing(self, x: Dense) -> None:
        raise TypeError(f"out must be a NumPy, CuPy or torch array, since a {type(x).__name__} may be immutable")

    def queue(self, device: int) -> _core.Queue:
        return _waiting_queue(device)

    def convert(self, x: Dense, dtype: Dtype) -> Dense:
        # What dtype_of() calls float16 may be bfloat16.
        if dtype.name != "float16" and self.dtype_of(x) == dtype:
            return x
        if not hasattr(self.module, "astype"):
            raise TypeError(f"an array of {self.dtype_of(x)} is needed as {dtype}; convert it first")
        return self._require(self.module.astype(x, getattr(self.module, dtype.name)), dtype.name)

    def copy(self, x: Dense) -> Dense:
        return self._own(self.module.asarray(x, copy=True))

    def adopt(self, array: _core.Array) -> Dense:
        if array.device != CPU:
            _waiting_queue(array.device)
        if not array.contiguous and array.transposed().contiguous:
            return self.adopt(array.transposed()).T  # Not every library has a column-major layout.
        return self._require(self.module.from_dlpack(array.dlpack()), array.dtype)

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int, queue: _core.Queue) -> Dense:
        return self._own(self.adopt(_core.Array.empty(queue, NAMES[dtype], shape)))

    def zeros(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self._make(self.module.zeros, shape, dtype, device)

    def ones(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self._make(self.module.ones, shape, dtype, device)

    def take(self, x: Dense, positions: Dense) -> Dense:
        return self.module.take(x, positions)

    def _make(self, factory: Any, size: object, dtype: Dtype, device: int) -> Dense:
        # Each library names devices in its own way, so it is asked about an array that is there.
        there = self.empty((1,), dtype, device, _core.Queue.cpu(1) if device == CPU else self.queue(device))
        return self._own(factory(size, dtype=there.dtype, device=there.device))

    def _require(self, x: Dense, name: str) -> Dense:
        if (found := self.dtype_of(x).name) != name.replace("bfloat16", "float16"):
            raise TypeError(
                f"this call needs an array of {name} on {device_name(self.device_of(x))}, but "
                f"{self.module.__name__} made one of {found}; JAX has 64-bit types only with jax_enable_x64"
            )
        return x


@functools.cache
def library_in(module: Any) -> DLPack:
    return DLPack(module)


def library_with_dlpack(x: Any) -> DLPack | None:
    """The library of an array that has DLPack's methods, if it can also take one back."""
    if hasattr(x, "__array_namespace__"):
        module = x.__array_namespace__()
    else:
        module = sys.modules.get(type(x).__module__.partition(".")[0])
    return library_in(module) if hasattr(module, "from_dlpack") else None
