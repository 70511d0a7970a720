"""Ask the hub what a name means today, for the checks that exist to catch a change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tokviz.base import names
from tokviz.base.errors import HubError
from tokviz.base.hub.cache import is_commit
from tokviz.base.hub.repo import CHOSEN_COMMITS, Repo


@dataclass(frozen=True)
class Update:
    """The commit in the cache, and the hub's. `failure` says why the hub could not be asked."""

    name: str
    cached: str | None = None
    latest: str | None = None
    failure: str = ""

    @property
    def behind(self) -> bool:
        """Whether the hub has moved on from the cache."""
        return bool(self.cached and self.latest and self.cached != self.latest)

    @property
    def message(self) -> str:
        """What a reader of the result must know; empty if there is nothing."""
        short, cached = names.short(self.name), (self.cached or "")[:12]
        if self.failure:
            return (
                f"The hub could not be asked about {short} ({self.failure}). Only the cached "
                f"commit {cached} was checked, so a newer change would be missed."
            )
        if self.behind:
            return (
                f"This used the hub's newest commit of {short}, {(self.latest or '')[:12]}. The "
                f"cache is at {cached}; `tokviz prefetch {self.name}` brings it up to date."
            )
        return ""

    def payload(self) -> dict[str, object] | None:
        """For JSON. None where the name is not a branch or tag on the hub."""
        if not (self.cached or self.latest):
            return None
        commit = self.latest or self.cached
        return {"asked": not self.failure, "commit": commit, "message": self.message}


@contextmanager
def newest(name: str) -> Iterator[Update]:
    """Inside the block, this thread loads `name` at the hub's newest commit.

    The cache's branch stays where it is, so the model that is there goes on working offline.
    """
    repo = Repo(names.resolve(name))
    if not repo.remote or is_commit(repo.revision):
        yield Update(name)
        return
    cached = repo.commit
    try:
        update = Update(name, cached, repo.ask_commit())
    except HubError as error:
        if cached is None:
            raise
        update = Update(name, cached, failure=error.cause)
    chosen = {repo.branch: update.latest} if update.behind and update.latest else {}
    before = CHOSEN_COMMITS.set(CHOSEN_COMMITS.get({}) | chosen)
    try:
        yield update
    finally:
        CHOSEN_COMMITS.reset(before)
