"""The link that a question carries. Only its page and settings are kept, so it cannot lead away."""

import re
from collections.abc import Sequence
from urllib.parse import SplitResult, parse_qs, unquote, urlencode, urlsplit

from tokviz.base import limits, links
from tokviz.base.errors import TokvizError
from tokviz.lessons.classroom.join_link import is_local
from tokviz.ui.routes import ROUTES
from tokviz.ui.visit import VIA

_USUAL_PORT = 8501  # as in the manual's links, and in those that were made at home
_TEACHERS_OWN = ("teacher", "join", VIA)
_HOME = ("", "home", "compare")
_REMEDY = "Open the page in this app, press Share, and paste that link into “Link to the answer”."


def own_page(pasted: str, addresses: Sequence[str], secret: str) -> str:
    """A pasted link as a route and a query. `addresses` are those of this app's Lessons page.

    >>> own_page("room:80/ask?v=2&text=hi&teacher=5ec2e7", ["http://room:80/lessons"], "5ec2e7")
    'ask?v=2&text=hi'
    """
    pasted = pasted.strip()
    try:
        route, query = _parts(pasted, [_split(address) for address in addresses if address])
    except ValueError:  # such as a port that is no number
        route, query = None, ""
    if route is None:
        raise TokvizError(f"That link is not to a page of this app. {_REMEDY}")
    given = parse_qs(query, keep_blank_values=True)
    given = {k: v for k, v in given.items() if k.partition(".")[0] not in _TEACHERS_OWN}
    settings = {name: items for name, items in given.items() if name != "v"}
    limits.LINK.check(len(urlencode(settings, doseq=True)), "Link to the answer")
    values = links.decode(given)
    if secret.lower() in unquote(str(values)).lower():
        raise TokvizError(f"That link holds the secret of your teacher's link. {_REMEDY}")
    if links.markers(values):
        raise TokvizError(
            "That link could not carry all of its page, so students would not see what you saw. "
            "Use a shorter text, and no tokenizer that you uploaded."
        )
    return f"{route}?{urlencode(given, doseq=True)}" if given else route


def address_of(link: str, lessons_page: str) -> str:
    """Where a visitor finds a link's page, by the address at which they reached Lessons.

    >>> address_of("compare?v=2", "https://example.org/tokviz/lessons")
    'https://example.org/tokviz/?v=2'
    """
    folder = lessons_page.rstrip("/").rpartition("/")[0] or "."
    return f"{folder}/{link.removeprefix('compare')}"


def title_of(link: str) -> str:
    """The name of the page that a link opens."""
    route = link.partition("?")[0]
    return ROUTES[route].title if route in ROUTES else route


def _parts(pasted: str, own: Sequence[SplitResult]) -> tuple[str | None, str]:
    """The route, or None if the address is not one of this app's, and the query."""
    link = _split(pasted)
    if re.search(r"[\x00-\x1f\ud800-\udfff]", pasted) or link.scheme not in ("", "http", "https"):
        return None, ""
    if link.netloc or link.scheme:
        same_host = any((link.hostname, link.port) == (one.hostname, one.port) for one in own)
        ports = {_USUAL_PORT, *(one.port for one in own)}
        if not same_host and not (is_local(link.geturl()) and link.port in ports):
            return None, ""
    for folder in {"", *(one.path.rstrip("/").rpartition("/")[0] for one in own)}:
        name = link.path.removeprefix(folder).strip("/")
        if name in ROUTES or name in _HOME:
            return ("compare" if name in _HOME else name), link.query
    return None, ""


def _split(address: str) -> SplitResult:
    """An address bar leaves out "http://", and a route alone has no host at all."""
    start = re.split("[/?#]", address)[0]
    has_host = start and start not in ROUTES and not address.startswith(f"{start}//")
    return urlsplit(f"//{address}" if has_host else address)
