"""The one owner of a visitor's settings, and how a link, Back or a reload changes them.

Widgets, the address bar and the browser's storage are all drawn from a Visit. Each entry of the
browser's history holds the id of one View (`browser/history.js`), so Back needs no address.
"""

import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Any

from tokviz.base import links, private
from tokviz.base.errors import TokvizError
from tokviz.base.formats import BROWSER_VERSION, check_version
from tokviz.base.links import Parameters

Values = dict[str, list[str]]  # by slot

EVERY_PAGE = ("text", "t", "m")
VIA = "via"  # marks a link within the app, which changes only the settings that it names
# The sections that these pages opened on up to version 2, which saved no choice of them.
FORMER_FIRST = {"position": "filler", "attention": "heads"}

_SECRET = "class/secret"  # no page owns this slot, so it is in no link, and lasts as the tab does
_MOST_VIEWS = 50  # as many as a browser's history has entries
_ROOM = 3_000_000  # characters of JSON; a browser gives a tab about 5 million


def slot(route: str, name: str) -> str:
    """Where a setting is kept.

    >>> slot("compare", "tab"), slot("compare", "text")
    ('compare/tab', '/text')
    """
    return f"/{name}" if name in EVERY_PAGE else f"{route}/{name}"


@dataclass
class View:
    """One stay on a page, and its settings when left."""

    route: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    values: Values = field(default_factory=dict)

    def owns(self, place: str) -> bool:
        """Whether the page reads this slot."""
        return place.startswith(("/", f"{self.route}/"))


@dataclass
class Visit:
    """All that one browser tab has set."""

    values: Values = field(default_factory=dict)
    view: View = field(default_factory=View)
    earlier: list[View] = field(default_factory=list)  # what Back and Forward return to
    edited: int = 0  # the browser's stamp on the newest text taken from a box
    passed: Values = field(default_factory=dict)  # by digest: too long for this page's links
    missing: set[str] = field(default_factory=set)  # what the link named, and could not hold
    via: list[str] | None = None  # the mark of the link that led here
    returned: bool = False  # to this view, by Back or Forward

    @property
    def secret(self) -> str:
        """The secret of the teacher's link that this tab was opened with, if any."""
        return self.values.get(_SECRET, [""])[0]

    def keep_secret(self, secret: str) -> None:
        """From now on no setting can hold this, so that no page shows it and no link carries it."""
        self.values[_SECRET] = [secret]
        for values in (self.values, *(view.values for view in self.earlier)):
            values.update({k: self._censored(v) for k, v in values.items() if k != _SECRET})

    def put(self, route: str, name: str, items: list[str]) -> None:
        """Change a setting. The new value is not yet tied to anything."""
        self.values[slot(route, name)] = self._censored(items)
        self.values.pop(slot(route, f"{name}.of"), None)
        self.missing.discard(name)

    def take_edit(self, view_id: str, route: str, name: str, text: str, stamp: int) -> None:
        """Take a box's text, once. What was typed just before Back stays with its own view."""
        if stamp <= self.edited:
            return
        self.edited, place = stamp, slot(route, name)
        left = next((view for view in self.earlier if view.id == view_id), None)
        if left:
            left.values[place] = self._censored([text])
        if not (left and self.returned and self.view.owns(place)):
            self.put(route, name, [text])

    def arrive(self, route: str, query: Parameters, entry: str = "", opened: bool = False) -> None:
        """Follow the browser through a load, Back, Forward or a new connection.

        `entry` is the id in its history, and `opened` says that it came from outside the app.
        """
        known = next((view for view in (*self.earlier, self.view) if view.id == entry), None)
        if known is self.view:
            self.via = query.get(VIA)
        elif known:
            self._enter(known, query)
            self._replace(known.values)
            self.returned = True
        elif VIA not in query and (query or opened):
            self._enter(View(route), query)
            self._replace({})
            self._read_link(query, {})
        else:
            self.follow(route, query)

    def follow(self, route: str, query: Parameters) -> None:
        """Follow a click on the sidebar, which changes no setting, or on a link within the app.

        Any other query was written by a page, and may be out of date, so it is not read.
        """
        if route != self.view.route or query.get(VIA, self.via) != self.via:
            passed = self.passed
            self._enter(View(route), query)
            if VIA in query:
                self._read_link(query, passed)

    def go(self, route: str, query: Parameters, settings: Values) -> None:
        """Leave the present view for a page with these settings, whatever its address says."""
        self._enter(View(route), query)
        for name, items in settings.items():
            self.put(route, name, items)

    def _enter(self, view: View, query: Parameters) -> None:
        if self.view.route:
            self.view.values = {k: v for k, v in self.values.items() if self.view.owns(k)}
            others = [other for other in self.earlier if other is not view]
            self.earlier = [*others, self.view][-_MOST_VIEWS:]
        self.view, self.via, self.returned = view, query.get(VIA), False
        self.passed, self.missing = {}, set()

    def _censored(self, items: list[str]) -> list[str]:
        if not self.secret:
            return items
        return [re.sub(re.escape(self.secret), "", item, flags=re.IGNORECASE) for item in items]

    def _replace(self, values: Values) -> None:
        self.values = {k: v for k, v in self.values.items() if not self.view.owns(k)} | values

    def _read_link(self, query: Parameters, passed: Values) -> None:
        route = self.view.route
        given = links.decode(query)
        given.pop(VIA, None)
        for name, items in given.items():
            public = [item for item in items if not private.is_private(item)]
            if public and not name.endswith(links.KEPT):
                self.put(route, name, public)
        for name, digest in links.markers(given).items():
            found = passed.get(digest) or self._find(digest)
            # An empty value, because the default would pass for the visitor's own.
            self.put(route, name, found or given.get(name) or [""])
            if not found:
                self.missing.add(name)

    def _find(self, digest: str) -> list[str] | None:
        """The address may be a copy of one of this tab's own, with a value too long for it."""
        kept = (self.values, *(view.values for view in reversed(self.earlier)))
        at_hand = (items for values in kept for items in values.values())
        return next((items for items in at_hand if links.digest(items) == digest), None)


def saved(visit: Visit, extra: dict[str, Any]) -> str:
    """A visit as the browser keeps it. When room is short, the oldest views go first."""
    present = View(visit.view.route, visit.view.id, dict(visit.values))
    views = [*visit.earlier, present]
    head = {"version": BROWSER_VERSION, "edited": visit.edited, **extra}
    while views:
        # Views share most of their values, so each distinct one is written once.
        table: dict[tuple[str, ...], int] = {}
        written = [
            {
                "route": view.route,
                "id": view.id,
                "values": {
                    k: table.setdefault(tuple(v), len(table)) for k, v in view.values.items()
                },
            }
            for view in views
        ]
        if len(text := json.dumps({**head, "views": written, "table": list(table)})) <= _ROOM:
            return text
        views = views[(len(views) + 1) // 2 :]
    return json.dumps({**head, "views": [], "table": []})


def restored(kept: Any) -> Visit:
    """The visit that `saved` wrote, from its parsed JSON."""
    try:
        version = check_version(kept["version"], BROWSER_VERSION, "visit")
        table = [[str(item) for item in items] or [""] for items in kept["table"]]
        views = [
            View(
                str(view["route"]),
                # Version 1 put no ids in the history, so its entries are read as links.
                str(view["id"]) if version > 1 else View().id,
                {place: table[index] for place, index in view["values"].items()},
            )
            for view in kept["views"]
        ]
        if version < 3:
            _name_former_sections(views)
        present = views.pop() if views else View()
        return Visit(dict(present.values), present, views, int(kept["edited"]))
    except (TokvizError, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise TokvizError(
            "What this tab kept of your visit is damaged, or from another version of tokviz. "
            "Only the settings in the address are restored; check them before you go on."
        ) from None


def _name_former_sections(views: list[View]) -> None:
    """Keep each visited page on the section that it showed. The last view is the present one."""
    for view in views:
        if view.route in FORMER_FIRST:
            for holder in (view, views[-1]):
                holder.values.setdefault(slot(view.route, "tab"), [FORMER_FIRST[view.route]])
