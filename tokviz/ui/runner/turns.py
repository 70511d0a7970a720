"""Whose turn it is: short work goes ahead of long work, and long work still finishes.

A visitor waits for one job at a time, so jobs that take turns are visitors that take turns.
"""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

ABSENCE = 4.0  # seconds without a look, after which a visitor has left
TURN = 1.0  # seconds that a job may run while others wait
LONG = 3.0  # seconds of work, after which a job counts as long
LONGEST_WAIT = 8.0  # seconds without any long work, after which it gets a whole turn
MOST_BEGUN = 12  # paused jobs keep their memory


@dataclass(eq=False)
class Job:
    """One piece of work, shared by all who asked for it."""

    key: str
    payload: bytes
    outcome: Future[Any] = field(default_factory=Future)
    done: float = 0.0
    message: str = "Starting"
    partial: Any = None
    size: int = 0
    watchers: dict[object, float] = field(default_factory=dict)
    begun: bool = False  # the worker holds it, running or paused
    alone: bool = False  # it lacked memory beside others, so it gets the worker to itself
    used: float = 0.0  # seconds of work so far
    waiting_since: float = field(default_factory=time.monotonic)

    @property
    def wanted(self) -> bool:
        """Whether anyone has looked at it lately."""
        return any(time.monotonic() - seen < ABSENCE for seen in list(self.watchers.values()))

    @property
    def long(self) -> bool:
        """Whether it has shown itself to be long work."""
        return self.used >= LONG


def runnable(line: Sequence[Job]) -> list[Job]:
    """The jobs that there is room for."""
    begun = [job for job in line if job.begun]
    if len(begun) >= MOST_BEGUN or any(job.alone for job in begun):
        return begun
    return [job for job in line if job.begun or not (job.alone and begun)]


def choose(jobs: Sequence[Job], long_is_due: bool) -> Job:
    """The job to run next. One that nobody wants goes first, as ending it frees its memory."""
    unwanted = [job for job in jobs if not job.wanted]
    short = [job for job in jobs if not job.long]
    long = [job for job in jobs if job.long]
    if unwanted:
        return unwanted[0]
    if long and (long_is_due or not short):
        return min(long, key=lambda job: job.waiting_since)
    return min(short, key=lambda job: (job.used, job.waiting_since))


def must_give_way(job: Job, others: Sequence[Job], seconds: float, whole_turn: bool) -> bool:
    """Whether a job that has run for `seconds` of its turn should pause at its next step."""
    if job.long and not whole_turn and any(not other.long for other in others):
        return True
    return bool(others) and seconds > TURN
