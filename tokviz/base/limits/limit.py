"""A limit, and how input past it is refused."""

from dataclasses import dataclass

from tokviz.base import settings
from tokviz.base.errors import LimitError

MIB = 2**20


@dataclass(frozen=True)
class Limit:
    """The most of something that tokviz accepts; `shared` replaces it on a shared server."""

    what: str
    local: int
    unit: str
    remedy: str
    shared: int | None = None

    @property
    def value(self) -> int:
        """The limit now in force."""
        return self.shared if self.shared is not None and settings.shared() else self.local

    def check(self, amount: int, subject: str | None = None) -> None:
        """Refuse an amount past the limit. `subject` names the culprit, such as "Line 7"."""
        if amount > self.value:
            raise LimitError(
                f"{subject or self.what}: {amount:,} {self.unit} is over the limit of "
                f"{self.value:,}. {self.remedy}"
            )
