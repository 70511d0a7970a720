"""The class that this server keeps, if any, and whether this tab is its teacher's."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from tokviz.base import settings
from tokviz.files import class_file
from tokviz.ui import say, state
from tokviz.ui.session import session
from tokviz.ui.store import Store

# Apart from the notebook, so that clearing that gives no second vote.
_VOTER = Store("voter")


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

    def voter(self, vote: str) -> str:
        """This browser's mark in one vote. Its other marks cannot be worked out from it."""
        if not isinstance(_VOTER.get("secret"), str):
            _VOTER.put("secret", secrets.token_hex(16))
        given = ascii((_VOTER.get("secret"), self.id, vote))
        return hashlib.sha256(given.encode()).hexdigest()[:24]


def enter() -> Room | None:
    """Take the secret out of the address, which the projector shows and Share hands on."""
    given, visit = state.get("teacher", ""), session().visit
    state.forget("teacher")
    path = settings.class_file()
    if path and given and _is_secret(given, path):
        visit.keep_secret(given)
    elif given:
        say.error(
            "This is not the teacher's link of a class on this server. Use the one that "
            "`tokviz app --class FILE` printed when it started."
        )
    if path is None:
        return None
    return Room(path, class_file.keys(path).id, _is_secret(visit.secret, path))


def leave() -> None:
    """Make this tab a student's."""
    session().visit.keep_secret("")


def _is_secret(given: str, path: Path) -> bool:
    secret = class_file.keys(path).secret
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
