"""GPU memory comes from the pool of the array library that a call runs for, and goes back when no stream needs it."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from gossamer import _core

_PER_THREAD_STREAM = 2  # One handle names every thread's own stream.
_MAX_STREAMS = 32

_undead: list[tuple["StreamUses", object]] = []


@functools.cache
def default_queue(device: int) -> _core.Queue:
    """On the default stream, with the library's own pool."""
    return _core.Queue.cuda(device)


class Pool:
    """An array library's pool on one GPU. `allocate(size)` gives an address and its owner, or raises `shortage`."""

    def __init__(
        self,
        device: int,
        allocate: Callable[[int], tuple[int, object]],
        shortage: type[Exception],
        reserves_for_graphs: bool,
    ) -> None:
        self.owners: dict[int, Any] = {}
        self.queue = default_queue(device).with_allocator(self._allocate_or_none, self.owners, reserves_for_graphs)
        self._device, self._allocate, self._shortage = device, allocate, shortage

    def _allocate_or_none(self, size: int) -> tuple[int, object] | None:
        with contextlib.suppress(self._shortage):
            return self._allocate(size)
        # The library has tried without its own cache. The memory may be in another's.
        release_caches(self._device)
        with contextlib.suppress(self._shortage):
            return self._allocate(size)
        return None


def release_caches(device: int) -> None:
    """Empties the caches of every pool on a GPU."""
    bury_undead()
    default_queue(device).release_cached_memory()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        with cupy.cuda.Device(device):
            cupy.get_default_memory_pool().free_all_blocks()


class StreamUses:
    """The streams that have used some memory. A pool knows only of the one that allocated it."""

    __slots__ = ("_queues",)

    def __init__(self, first: _core.Queue) -> None:
        self._queues = {first.stream: first}

    def add(self, queue: _core.Queue) -> None:
        if queue.stream in self._queues:
            return
        if len(self._queues) >= _MAX_STREAMS:
            for stream, older in list(self._queues.items())[1:]:
                if self._queues.pop(stream, None) and not older.try_synchronize():
                    self._queues[stream] = older
        self._queues[queue.stream] = queue

    def try_wait(self) -> bool:
        return all(queue.try_synchronize() for queue in list(self._queues.values()))

    def are_unknown_to_pool(self) -> bool:
        return len(self._queues) > 1 or _PER_THREAD_STREAM in self._queues

    def before_freeing(self, memory: object) -> None:
        """Waits for the streams. A graph capture cannot wait, so then `memory` is kept for later."""
        if not self.try_wait():
            _undead.append((self, memory))


def bury_undead() -> None:
    for _ in range(len(_undead)):
        with contextlib.suppress(IndexError):  # Another thread was quicker.
            uses, memory = _undead.pop(0)
            uses.before_freeing(memory)
