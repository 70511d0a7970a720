"""Giving freed memory back to the system."""

import contextlib
import ctypes
import sys
import time
from collections.abc import Iterator

_HEAVY = 1.0  # CPU seconds; work that is quicker frees too little to be worth the call


def return_memory() -> None:
    """glibc keeps what each thread has freed, in a pool for that thread, unless it is asked."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


@contextlib.contextmanager
def returned_if_heavy() -> Iterator[None]:
    """Return what heavy work has freed, however that work ends."""
    began = time.process_time()
    try:
        yield
    finally:
        if time.process_time() - began > _HEAVY:
            return_memory()
