"""The server's handle on a worker process."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from typing import Any

import psutil

from tokviz.base import private, settings


class WorkerProcess:
    """A started worker. A plain subprocess, since Streamlit replaces the `__main__` module."""

    def __init__(self) -> None:
        private.folder()  # made now, so that the worker inherits its name
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        if settings.shared():  # one core stays free for people who are typing
            spare = str(max(1, (os.cpu_count() or 2) - 1))
            environment = {"OMP_NUM_THREADS": spare, "RAYON_NUM_THREADS": spare, **environment}
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", "tokviz.ui.runner.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        self._answers: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        """Whether the process still runs."""
        return self._process.poll() is None

    @property
    def memory(self) -> int:
        """The bytes that it holds, except those of mapped files, which the system can take back."""
        try:
            info = self._process.memory_info()
        except psutil.Error:
            return 0
        return int(info.rss - getattr(info, "shared", 0))

    def send(self, order: tuple[str, str, bytes | None]) -> None:
        """Give an order; `worker` lists them. `receive` tells of a dead worker."""
        with contextlib.suppress(OSError):
            pickle.dump(order, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, seconds: float) -> tuple[str, Any]:
        """The next answer; ("quiet", None) if none comes in time, and ("died", None) at the end."""
        try:
            return self._answers.get(timeout=seconds)
        except queue.Empty:
            return "quiet", None

    def kill(self) -> None:
        """End the process at once, and its models with it."""
        with contextlib.suppress(psutil.Error):
            self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        with contextlib.suppress(Exception), self._process.stdin, self._process.stdout as answers:
            while True:
                self._answers.put(pickle.load(answers))
        self._answers.put(("died", None))
