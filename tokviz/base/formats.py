"""Versions of everything that users store. Raise one only together with a tested migration."""

from tokviz.base.errors import TokvizError

JSON_VERSION = 1  # `--json` output and JSON exports
LINK_VERSION = 2
BROWSER_VERSION = 3  # what a browser tab keeps of a visit
LOCK_VERSION = 3
FINGERPRINT_VERSION = 1
LESSON_VERSION = 1
NOTEBOOK_VERSION = 1  # what a student's browser keeps of the lessons
CLASS_VERSION = 3  # the SQLite file of `app --class`
TAKE_HOME_VERSION = 1  # a take-home file, and the page that a student hands in from it
ANSWERS_VERSION = 1  # what a student's browser keeps of a take-home file
QUIZ_VERSION = 1  # the replies that `quiz --resume` keeps


def check_version(found: object, newest: int, what: str) -> int:
    """Return a stored thing's version, or refuse one that this release cannot know."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise TokvizError(f"This {what} has no valid 'version' field. Create it again with tokviz.")
    if found > newest:
        raise TokvizError(
            f"This {what} has format version {found}, and this tokviz reads up to {newest}. "
            "Upgrade tokviz."
        )
    return found
