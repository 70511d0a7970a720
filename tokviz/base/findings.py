"""What every check reports. Each adds the fields that say where its findings lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar


@dataclass(frozen=True, slots=True)
class Finding:
    """A "warning" is a real fault, and fails people's CI. A "note" is advice."""

    kind: str
    severity: str
    message: str


F = TypeVar("F", bound=Finding)


def warnings_in(findings: Iterable[F]) -> list[F]:
    """Those that are more than advice."""
    return [finding for finding in findings if finding.severity != "note"]
