"""The class that this server keeps, if any, and whether this tab is its teacher's."""

import secrets
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tokviz.base import settings
from tokviz.files import class_file
from tokviz.ui import say, state
from tokviz.ui.session import session
from tokviz.ui.visit import slot

# No page owns this slot, so it is in no link and lasts as long as the tab does.
_SECRET = slot("class", "secret")

_keys = cache(class_file.start)


@dataclass(frozen=True)
class Room:
    """A class. `teaching` is whether this tab was opened with the teacher's link."""

    path: Path
    id: str
    teaching: bool

    @property
    def name_key(self) -> str:
        """A name counts for one class only, so that nothing is sent to another unasked."""
        return f"name:{self.id}"


def enter() -> Room | None:
    """Take the secret out of the address, which the projector shows and Share hands on."""
    given, values = state.get("teacher", ""), session().visit.values
    path = settings.class_file()
    if path and given and _is_secret(given, path):
        values[_SECRET] = [given]
    elif given:
        say.error(
            "This is not the teacher's link of a class on this server. Use the one that "
            "`tokviz app --class FILE` printed when it started."
        )
    state.forget("teacher")
    if path is None:
        return None
    return Room(path, _keys(path).id, _is_secret(values.get(_SECRET, [""])[0], path))


def leave() -> None:
    """Make this tab a student's."""
    session().visit.values.pop(_SECRET, None)


def _is_secret(given: str, path: Path) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), _keys(path).secret.encode())
