"""NumPy, CuPy and PyTorch behind one interface. Neither of the last two is imported until the user has."""

import abc
import functools
import importlib
import math
import sys
from array import array as PythonArray
from typing import Any, TypeAlias

import numpy as np

from gossamer import _core
from gossamer._dtypes import NAMES, Dtype
from gossamer._gpu_memory import Pool, default_queue
from gossamer._tracking import is_intercepted, require_memory, require_untracked, require_untracked_members

Dense: TypeAlias = Any
"""An array of any of the three."""

CPU = -1
"""Devices are numbered as CUDA numbers them."""


def device_name(device: int) -> str:
    return "cpu" if device == CPU else f"cuda:{device}"


class Library(abc.ABC):
    """The defaults are for a library with NumPy's functions."""

    mutable = True
    """Whether ``x *= y`` writes into the memory of x."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self._pools: dict[int, Pool] = {}

    @abc.abstractmethod
    def device_of(self, x: Dense) -> int: ...

    @abc.abstractmethod
    def borrow(self, x: Dense, writable: bool = False) -> _core.Array:
        """Shares the memory of an array that is_plain()."""

    def is_plain(self, x: Dense) -> bool:
        """Whether a pointer and strides in whole elements say all there is to say."""
        return bool(x.flags.forc or all(stride % x.itemsize == 0 for stride in x.strides))

    def dtype_of(self, x: Dense) -> Dtype:
        dtype: Dtype = x.dtype
        return dtype

    def before_writing(self, x: Dense) -> None:  # noqa: B027 (most libraries need nothing)
        """Called on an array of the user's that is about to be overwritten."""

    def queue(self, device: int) -> _core.Queue:
        """On the current stream of a GPU, and allocating from this library's pool."""
        return default_queue(device)

    def serves(self, gpu: int) -> bool:
        return True

    def current_gpu(self) -> int:
        return 0

    def convert(self, x: Dense, dtype: Dtype) -> Dense:
        """A plain array of this dtype: `x` itself if it is one."""
        return x if x.dtype == dtype and self.is_plain(x) else x.astype(dtype, order="C")

    def copy(self, x: Dense) -> Dense:
        """In row-major order."""
        return x.copy(order="C")

    def adopt(self, array: _core.Array) -> Dense:
        """Shares the memory."""
        if array.size == 0:
            return self.zeros(array.shape, np.dtype(array.dtype), array.device)
        return self.module.from_dlpack(array.dlpack())

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int, queue: _core.Queue) -> Dense:
        return self.module.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self.module.zeros(shape, dtype)

    def ones(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self.module.ones(shape, dtype)

    def take(self, x: Dense, positions: Dense) -> Dense:
        return x.take(positions)


class NumPy(Library):
    # From here on, mapping fresh pages costs as much as a product. The library's pool reuses them.
    POOLED_BYTES = 1 << 20

    def device_of(self, x: Dense) -> int:
        return CPU

    def is_plain(self, x: Dense) -> bool:
        flags = x.flags
        return bool(flags.aligned and (flags.forc or super().is_plain(x)))

    def borrow(self, x: Dense, writable: bool = False) -> _core.Array:
        return _core.Array.borrow(x, writable)

    def before_writing(self, x: Dense) -> None:
        if not x.flags.writeable:
            raise ValueError("out is read-only")

    def adopt(self, array: _core.Array) -> Dense:
        x = array.numpy() if array.size > 0 else np.zeros(array.shape, array.dtype)
        return x.view(array.dtype) if x.dtype.char in "qQ" else x  # NumPy tells long long from its own int64.

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int, queue: _core.Queue) -> Dense:
        if math.prod(shape) * dtype.itemsize < self.POOLED_BYTES:
            return np.empty(shape, dtype)
        return _core.Array.empty(queue, NAMES[dtype], shape).numpy()


class CuPy(Library):
    def device_of(self, x: Dense) -> int:
        return int(x.device.id)

    def borrow(self, x: Dense, writable: bool = False) -> _core.Array:
        # -1 asks for no synchronisation: the work goes on CuPy's own stream.
        return _core.Array.borrow(x.__dlpack__(stream=-1), writable)

    def current_gpu(self) -> int:
        return int(self.module.cuda.runtime.getDevice())

    def queue(self, device: int) -> _core.Queue:
        if device != self.current_gpu():
            raise ValueError(f"the data is on cuda:{device}, but CuPy's current device is {self.current_gpu()}")
        queue = (self._pools.get(device) or self._open_pool(device)).queue
        stream = self.module.cuda.get_current_stream()
        return queue.on_stream(stream.ptr, stream) if stream.ptr else queue

    def adopt(self, array: _core.Array) -> Dense:
        # For memory from CuPy's own pool, this takes a fraction of the time that DLPack does.
        pool = self._pools.get(array.device)
        memory = pool.owners.get(array.address) if pool else None
        if memory is None or array.size == 0 or not array.contiguous:
            return super().adopt(array)
        return self.module.ndarray(array.shape, array.dtype, memory)

    def serves(self, gpu: int) -> bool:
        return gpu == self.current_gpu()

    def _open_pool(self, device: int) -> Pool:
        cuda = self.module.cuda

        def allocate(size: int) -> tuple[int, object]:
            memory = cuda.alloc(size)
            return memory.ptr, memory

        pool = Pool(device, allocate, cuda.memory.OutOfMemoryError, reserves_for_graphs=False)
        return self._pools.setdefault(device, pool)


class Torch(Library):
    # From here on, malloc maps fresh pages for every tensor. The library's pool reuses them.
    POOLED_BYTES = 32 << 20

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._to_torch = {dtype: getattr(module, name) for dtype, name in NAMES.items() if hasattr(module, name)}
        self._to_numpy: dict[object, Dtype] = {theirs: ours for ours, theirs in self._to_torch.items()}
        self._to_numpy[module.float16] = np.dtype("float16")
        self._to_numpy[module.bfloat16] = np.dtype("float16")  # They promote alike.
        self._to_capsule = module.utils.dlpack.to_dlpack
        # The public call builds a Stream object, which takes longer than a small product.
        self._raw_stream = getattr(module._C, "_cuda_getCurrentRawStream", None) or (
            lambda device: module.cuda.current_stream(device).cuda_stream
        )

    def device_of(self, x: Dense) -> int:
        if x.is_cuda:
            return int(x.get_device())
        if not x.is_cpu:
            raise ValueError(f"a tensor must be on the CPU or on an NVIDIA GPU, not on {x.device}")
        return CPU

    def dtype_of(self, x: Dense) -> Dtype:
        try:
            return self._to_numpy[x.dtype]
        except KeyError:
            raise TypeError(f"tensors of {x.dtype} are not supported") from None

    def is_plain(self, x: Dense) -> bool:
        return not (x.is_conj() or x.is_neg())

    def before_writing(self, x: Dense) -> None:
        if not x.is_inference():
            self.module.autograd.graph.increment_version(x)

    def borrow(self, x: Dense, writable: bool = False) -> _core.Array:
        require_memory(self.module, x)
        return _core.Array.borrow(self._to_capsule(x), writable)

    def current_gpu(self) -> int:
        return int(self.module.cuda.current_device())

    def queue(self, device: int) -> _core.Queue:
        queue = (self._pools.get(device) or self._open_pool(device)).queue
        stream = self._raw_stream(device)
        return queue.on_stream(stream, self) if stream else queue

    def _open_pool(self, device: int) -> Pool:
        torch = self.module
        place = torch.device("cuda", device)
        torch.cuda.init()

        def allocate(size: int) -> tuple[int, object]:
            storage = torch.UntypedStorage(size, device=place)
            return storage.data_ptr(), storage

        pool = Pool(device, allocate, torch.cuda.OutOfMemoryError, reserves_for_graphs=True)
        return self._pools.setdefault(device, pool)

    def adopt(self, array: _core.Array) -> Dense:
        # record_stream() passes over a tensor that came through DLPack, even if torch allocated its memory.
        pool = self._pools.get(array.device)
        storage = pool.owners.get(array.address) if pool else None
        if storage is None or is_intercepted(self.module):  # A tracer cannot record a storage.
            return super().adopt(array)
        return self._make(self.module.empty, 0, np.dtype(array.dtype), array.device).set_(
            storage, 0, array.shape, array.strides
        )

    def convert(self, x: Dense, dtype: Dtype) -> Dense:
        wanted = self._to_torch[dtype]
        if x.dtype is wanted and self.is_plain(x):
            return x
        return self._allocating(x.to, wanted).resolve_conj().resolve_neg()

    def copy(self, x: Dense) -> Dense:
        return self._allocating(x.clone, memory_format=self.module.contiguous_format)

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int, queue: _core.Queue) -> Dense:
        is_large = device == CPU and math.prod(shape) * dtype.itemsize >= self.POOLED_BYTES
        if is_large and dtype in NAMES and not is_intercepted(self.module):
            return self.adopt(_core.Array.empty(queue, NAMES[dtype], shape))
        return self._make(self.module.empty, shape, dtype, device)

    def zeros(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self._make(self.module.zeros, shape, dtype, device)

    def ones(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> Dense:
        return self._make(self.module.ones, shape, dtype, device)

    def take(self, x: Dense, positions: Dense) -> Dense:
        return self._allocating(x.index_select, 0, positions)

    def _make(self, factory: Any, size: object, dtype: Dtype, device: int) -> Dense:
        return self._allocating(factory, size, dtype=self._to_torch[dtype], device="cpu" if device == CPU else device)

    @staticmethod
    def _allocating(function: Any, *arguments: object, **options: object) -> Dense:
        """Torch reports a lack of memory as a RuntimeError."""
        try:
            return function(*arguments, **options)
        except RuntimeError as error:
            if any(words in str(error) for words in ("out of memory", "allocate memory", "overflow")):
                raise MemoryError(str(error)) from error
            raise


NUMPY = NumPy(np)


@functools.cache
def load(name: str) -> Library:
    """Imports "cupy", "torch" or "jax"."""
    if name == "jax":
        from gossamer._dlpack import library_in

        return library_in(importlib.import_module("jax.numpy"))
    return (CuPy if name == "cupy" else Torch)(importlib.import_module(name))


@functools.lru_cache(maxsize=64)
def _library_of_type(kind: type) -> Library | None:
    if issubclass(kind, np.ndarray):
        if kind is not np.ndarray and issubclass(kind, np.ma.MaskedArray):
            raise TypeError("a masked array has no value at its masked cells; pass its filled() form")
        return NUMPY
    for name, array_type in (("torch", "Tensor"), ("cupy", "ndarray")):
        if issubclass(kind, getattr(sys.modules.get(name), array_type, ())):
            return load(name)
    return None


def library_of(x: object) -> Library | None:
    """None for anything but a dense array."""
    kind: type = type(x)
    library = _library_of_type(kind)
    if type(library) is Torch and (x.layout is not library.module.strided or x.is_nested):  # type: ignore[attr-defined]
        return None
    if library is None and hasattr(kind, "__dlpack_device__") and not isinstance(x, np.generic):
        from gossamer._dlpack import library_with_dlpack

        return library_with_dlpack(x)
    return library


def as_dense(x: object, name: str) -> tuple[Library, Dense]:
    """Python's own sequences count as NumPy's."""
    if isinstance(x, (list, tuple, range, np.matrix, PythonArray, memoryview)):
        require_untracked_members(x, name)
        x = np.asarray(x)
    library = library_of(x)
    if library is None:
        raise TypeError(f"{name} must be a NumPy, CuPy, torch or other DLPack array, not {type(x).__name__}")
    if type(library) is Torch:
        require_untracked(x, name)
    return library, x
