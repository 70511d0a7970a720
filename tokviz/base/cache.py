"""A bounded cache for things that are slow to make and shared between threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

from tokviz.base.progress import unbroken

T = TypeVar("T")


class OnceCache(Generic[T]):
    """Like `lru_cache`, but thirty threads that want one key wait for one computation."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[Hashable, Future[T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """The value under `key`, made now if need be. A failure is not kept."""
        mine: Future[T] = Future()
        with self._lock:
            entry = self._entries.setdefault(key, mine)
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        if entry is mine:
            try:
                with unbroken():  # other jobs may wait for this value
                    mine.set_result(make())
            except BaseException as error:
                with self._lock:
                    self._entries.pop(key, None)
                mine.set_exception(error)
        return entry.result()

    def clear(self) -> None:
        """Forget everything."""
        with self._lock:
            self._entries.clear()
