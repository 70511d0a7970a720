"""Functions for the worker to run in the job runner's tests."""

import os
import time
from pathlib import Path

from tokviz.base import names
from tokviz.base.errors import MemoryLimitError, TokvizError


def logged(path, value, seconds=0.0):
    with open(path, "a") as log:
        log.write(f"{value}\n")
    print("a library's chatter must not reach the pipe")
    time.sleep(seconds)
    return value, os.getpid()


def until_cancelled(marker, progress):
    try:
        while True:
            progress(0.5, "Working", partial="so far")
            time.sleep(0.02)
    finally:
        Path(marker).touch()


def until(marker):
    while not marker.exists():
        time.sleep(0.02)


def draw_twice(seed, marker, progress):
    import torch

    torch.manual_seed(seed)
    first = torch.rand(1).item()
    while not marker.exists():
        progress(0.5, "Between draws", partial=first)
        time.sleep(0.02)
    return first, torch.rand(1).item()


def needs_room(marker):
    if not marker.exists():
        raise MemoryLimitError("No room.")
    return "fitted"


def deaf():
    time.sleep(600)


def refuse():
    raise TokvizError("Too short. Add more.")


def break_on(text):
    raise ValueError(text)


def crash():
    os._exit(9)


def hoard(mebibytes):
    kept = b"x" * (mebibytes * 2**20)
    time.sleep(600)
    return len(kept)


def resolved(name):
    return names.resolve(name).kind
