"""A place on the hub, as people write it: an id, or an address pasted from a browser."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_PART = r"\w[\w.-]{0,95}"
_ID = re.compile(
    rf"({_PART}(?:/{_PART})?)((?:/{_PART}){{0,8}})/?(?:@(\w[\w./-]{{0,199}}))?", re.ASCII
)
_URL = re.compile(r"(?:(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/|hf://)([^?#]*).*", re.I)
_VIEW = re.compile(r"(.+?)/(tree|blob|resolve|raw|commits?)/(refs/\w+/[^/]+|[^/]+)(/.*)?")
_TABS = re.compile(r"^([^/]+/[^/]+)/(?:discussions|settings|tree)(?:/.*)?$")


class Address(NamedTuple):
    """A repository, a folder in it, and a revision."""

    repo: str
    subfolder: str = ""
    revision: str | None = None

    def __str__(self) -> str:
        place = f"{self.repo}/{self.subfolder}" if self.subfolder else self.repo
        return f"{place}@{self.revision}" if self.revision else place


def parse(name: str) -> Address | None:
    """Read `org/name[/subfolder][@revision]`.

    >>> parse("org/name/text/tokenizer@v2")
    Address(repo='org/name', subfolder='text/tokenizer', revision='v2')
    """
    match = _ID.fullmatch(name)
    if not match or ".." in name:
        return None
    return Address(match[1], match[2].strip("/"), match[3])


def without_url(name: str) -> str:
    """A hub URL as an id. A file's URL means the folder that holds it. Other names are unchanged.

    >>> without_url("https://huggingface.co/org/name/blob/v2/text/tokenizer.json?download=true")
    'org/name/text@v2'
    """
    url = _URL.fullmatch(name)
    if not url:
        return name
    path = url[1].strip("/").removeprefix("models/")
    view = _VIEW.fullmatch(path)
    if not view:
        return _TABS.sub(r"\1", path) or name
    repo, kind, revision, inside = view[1], view[2], unquote(view[3]), unquote(view[4] or "")
    if kind in ("blob", "resolve", "raw"):
        inside = inside.rpartition("/")[0]
    return str(Address(repo, inside.strip("/"), None if revision == "main" else revision))
