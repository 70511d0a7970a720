"""The worker process: it owns the models, and runs one job at a time.

It reads pickled orders on standard input, as (order, job's key, payload): "start", "pause",
"resume" or "cancel". Each job has a thread, in which it waits while it is paused. The running job
answers with ("progress", …), then one of ("paused", None), ("done", pickle), ("refused", error),
("fault", trace) and ("cancelled", None). The worker ends when the server does.
"""

import contextlib
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from tokviz.base import settings
from tokviz.base.errors import MemoryLimitError, TokvizError
from tokviz.base.memory import return_memory
from tokviz.base.progress import Cancelled, Progress, may_pause
from tokviz.ui.runner.work import perform

OUT_OF_MEMORY = "The work ran out of memory. Use a shorter text or a smaller model."

_REPORT_EVERY = 0.1  # seconds

Send = Callable[[str, Any], None]


def main() -> None:
    """Serve jobs until standard input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(settings.worker_niceness())
    # The pipes move to private descriptors, out of reach of libraries and child processes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock = threading.Lock()

    def send(kind: str, content: Any) -> None:
        message = pickle.dumps((kind, content))
        with lock:
            answers.write(message)
            answers.flush()

    _obey(orders, send)


class _Errand:
    """One job in its thread, which looks at its orders each time it reports progress."""

    def __init__(self, send: Send) -> None:
        self.send = send
        self.cancelled = False
        self.its_turn = threading.Event()
        self.its_turn.set()
        self._said, self._said_at = "", 0.0

    def progress(self, done: float, message: str, partial: Any = None) -> None:
        """Tell the server, then give way or stop if it has asked."""
        now = time.monotonic()
        if partial is not None or message != self._said or now - self._said_at > _REPORT_EVERY:
            self._said, self._said_at = message, now
            self.send("progress", (done, message, partial))
        if not self.cancelled and not self.its_turn.is_set() and may_pause():
            with _own_seed():
                self.send("paused", None)
                self.its_turn.wait()
        if self.cancelled:
            raise Cancelled


def _obey(orders: BinaryIO, send: Send) -> None:
    errands: dict[str, _Errand] = {}

    def run(key: str, payload: bytes) -> None:
        answer = _outcome(payload, errands[key].progress)
        del errands[key]
        send(*answer)
        return_memory()  # or it would count against the budget

    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            order, key, payload = pickle.load(orders)
            if order == "start":
                errands[key] = _Errand(send)
                threading.Thread(target=run, args=(key, payload), daemon=True).start()
            elif (errand := errands.get(key)) is None:
                continue  # it ended before the order came
            elif order == "pause":
                errand.its_turn.clear()
            else:
                errand.cancelled |= order == "cancel"
                errand.its_turn.set()
    os._exit(0)


def _own_seed() -> contextlib.AbstractContextManager[Any]:
    """torch has one generator for all threads; a paused job gets it back as it left it."""
    torch = sys.modules.get("torch")
    return torch.random.fork_rng() if torch else contextlib.nullcontext()


def _outcome(payload: bytes, progress: Progress) -> tuple[str, Any]:
    try:
        return "done", pickle.dumps(perform(payload, progress, in_worker=True))
    except Cancelled:
        return "cancelled", None
    except TokvizError as error:
        return "refused", error
    except BaseException as fault:
        if isinstance(fault, MemoryError) or "allocate memory" in str(fault):
            return "refused", MemoryLimitError(OUT_OF_MEMORY)
        # An exception's own message can quote a visitor's text.
        words = "" if settings.shared() else f": {fault}"
        place = "".join(traceback.format_tb(fault.__traceback__))
        return "fault", f"{type(fault).__name__}{words}\n{place}"


if __name__ == "__main__":
    main()
