"""Where a call runs: its device, its stream, and the array library that serves it there."""

import functools
import importlib.util
import operator
import re
import sys
from contextvars import ContextVar

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY, CuPy, Dense, Library, device_name, load
from gossamer._dtypes import INT64, NAMES, Dtype, signed, stored_dtype
from gossamer._gpu_memory import default_queue, release_caches

_cpu_queue = _core.Queue.cpu(0)
_used_gpus: set[int] = set()
local_cpu_queue: ContextVar[_core.Queue] = ContextVar("local_cpu_queue")  # stands in for _cpu_queue in one thread


def get_num_threads() -> int:
    """The maximum number of threads that a call on the CPU uses."""
    return _cpu_queue.threads


def set_num_threads(count: int) -> None:
    """Sets the maximum number of threads for later calls on the CPU, in the whole process. No result depends on it."""
    global _cpu_queue
    if not 1 <= operator.index(count) <= 4096:
        raise ValueError(f"the number of threads must be from 1 to 4096, not {count}")
    _cpu_queue.release_cached_memory()
    _cpu_queue = _core.Queue.cpu(operator.index(count))


def devices() -> dict[str, str]:
    """The devices that Matrix.to() takes on this machine, each with a description."""
    gpus = {device_name(gpu): default_queue(gpu).description for gpu in range(_core.cuda_device_count())}
    return {"cpu": _cpu_queue.description, **gpus}


def release_cached_memory() -> None:
    """Hands back the memory that is kept for reuse, on every device, and in CuPy's and torch's pools."""
    _cpu_queue.release_cached_memory()
    for gpu in list(_used_gpus):
        release_caches(gpu)


def _active_gpu_libraries() -> list[Library]:
    active = [load("cupy")] if sys.modules.get("cupy") else []
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        active.append(load("torch"))
    return active


def parse_device(device: object) -> int:
    """Takes "cpu", "cuda", "cuda:N" or a torch.device."""
    match = re.fullmatch(r"cpu|cuda(?::([0-9]{1,4}))?", str(device))
    if not match:
        raise ValueError(f"a device is 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if match[0] == "cpu":
        return CPU
    number = int(match[1] or 0)
    default_queue(number)  # Says why there is no such GPU.
    if match[1] is None:
        return max((library.current_gpu() for library in _active_gpu_libraries()), default=0)
    return number


@functools.cache
def _installed_gpu_library() -> Library | None:
    """PyTorch and JAX may be built for the CPU alone."""
    for name in filter(importlib.util.find_spec, ("cupy", "torch", "jax")):
        module = importlib.import_module(name)
        if name == "cupy" or (module.cuda.is_available() if name == "torch" else module.default_backend() == "gpu"):
            return load(name)
    return None


class DeviceContext:
    """`library` gives the stream. Without one that serves the device, any that is on a stream of its own does."""

    __slots__ = ("_library", "device", "queue")

    def __init__(self, device: int, library: Library | None = None) -> None:
        self.device = device
        self._library: Library | None
        if device == CPU:
            self._library = NUMPY if library is None or type(library) is CuPy else library
            self.queue = local_cpu_queue.get(_cpu_queue)
            return
        if library is None or library is NUMPY:
            active = [each for each in _active_gpu_libraries() if each.serves(device)]
            library = max(active, key=lambda each: each.queue(device).stream != 0, default=None)
        self._library = library
        self.queue = library.queue(device) if library else default_queue(device)
        _used_gpus.add(device)

    @property
    def has_library(self) -> bool:
        """False on a GPU that no installed library can use."""
        return self._library is not None or _installed_gpu_library() is not None

    @property
    def library(self) -> Library:
        if self._library is None:
            self._library = _installed_gpu_library()
        if self._library is None:
            raise ImportError("on a GPU, this call needs an array library; install CuPy, PyTorch or JAX")
        return self._library

    def export(self, array: _core.Array) -> Dense:
        """A result for the user. Without a library for its GPU, it is copied to NumPy."""
        return self.library.adopt(array) if self.has_library else self.to_numpy(array)

    def to_numpy(self, array: _core.Array) -> Dense:
        """It shares the memory of an array on the CPU."""
        if self.device == CPU:
            return NUMPY.adopt(array)
        if not array.contiguous:
            return self.to_numpy(array.transposed()).T
        return NUMPY.adopt(array.copy(self.queue, _cpu_queue))

    def borrow(self, x: Dense, dtype: Dtype) -> _core.Array:
        """Shares the memory where it can."""
        library = self.library
        return library.borrow(library.convert(x, dtype))

    def borrow_flat(self, x: Dense, dtype: Dtype) -> _core.Array:
        """The same, as a contiguous vector."""
        x = x if x.ndim == 1 else x.reshape(-1)
        array = self.borrow(x, dtype)
        return array if array.contiguous else self.borrow(self.library.copy(x), dtype)

    def borrow_exactly(self, x: Dense) -> _core.Array:
        """In its own type, where a matrix can hold that."""
        return self.borrow(x, stored_dtype(self.library.dtype_of(x)))

    def cast(self, array: _core.Array, dtype: Dtype) -> _core.Array:
        """Integers wrap round, also those that come from floats of a magnitude below 2**63."""
        name = NAMES[dtype]
        if array.dtype == name:
            return array
        if array.dtype.lstrip("u") == name.lstrip("u"):
            return array.reinterpreted(name)
        if self.device != CPU and not array.dtype.endswith("float16"):  # A GPU may have no array library.
            if array.contiguous:
                return _core.cast(self.queue, array, name)
            if array.transposed().contiguous:
                return _core.cast(self.queue, array.transposed(), name).transposed()
        if dtype.kind in "iu" and array.dtype.startswith("float") and dtype.itemsize < 8:
            array = self.borrow(self.library.adopt(array), INT64)
        if dtype.kind in "iu" and "int" in array.dtype:
            return self.borrow(self.library.adopt(array), signed(dtype)).reinterpreted(name)
        return self.borrow(self.library.adopt(array), dtype)

    def copy(self, array: _core.Array) -> _core.Array:
        """Of a contiguous array, in stream order."""
        return array.copy(self.queue, self.queue)

    def progression(self, count: int, dtype: Dtype = INT64, first: int = 0, increment: int = 1) -> _core.Array:
        return self.cast(_core.progression(self.queue, first, increment, count), dtype)

    def combine(self, x: _core.Array | int, symbol: str, y: _core.Array | int) -> _core.Array:
        """Of arrays of int64 or uint64, in int64. It wraps round, and a vector counts as a column."""
        return _core.combine_integers(self.queue, symbol, x, y)


def require_same_device(devices: dict[str, int]) -> int:
    """The device of all these named operands."""
    (first, device), *others = devices.items()
    for name, other in others:
        if other != device:
            raise ValueError(
                f"{first} is on {device_name(device)}, but {name} is on {device_name(other)}; "
                "move one of them, as with Matrix.to()"
            )
    return device
