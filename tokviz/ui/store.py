"""Small records that the browser keeps for good, and shares between its tabs."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from tokviz.ui.session import session


@dataclass(frozen=True)
class Store:
    """JSON values by key. Each key is stored apart, so two tabs can both add to a store.

    A store sees only the records of its own `version`. They come from the browser: check them.
    """

    name: str
    version: int = 1

    def items(self) -> dict[str, Any]:
        """Every record."""
        start, records = self._place(""), {}
        for place, text in sorted(session().stored.items.items()):
            if place.startswith(start):
                with suppress(ValueError, RecursionError):
                    records[unquote(place.removeprefix(start))] = json.loads(text)
        return records

    def get(self, key: str, default: Any = None) -> Any:
        """One record."""
        return self.items().get(key, default)

    def put(self, key: str, value: object) -> None:
        """Add or replace a record."""
        stored, text = session().stored, json.dumps(value)
        if stored.items.get(self._place(key)) != text:
            stored.change(self._place(key), text)

    def remove(self, key: str) -> None:
        """Delete a record."""
        session().stored.change(self._place(key), None)

    def clear(self) -> None:
        """Delete every record, of every version."""
        session().stored.change(f"{self.name}/*", None)

    def _place(self, key: str) -> str:
        return f"{self.name}/{self.version}/{quote(key, errors='replace')}"
