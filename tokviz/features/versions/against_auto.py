"""A published `tokenizer.json` beside the tokenizer that `AutoTokenizer` builds from it."""

from dataclasses import replace

from tokviz.base.progress import Progress, part, silent
from tokviz.features.versions.diff import Diff, diff_loaded
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.rebuilt import load_rebuilt

# The repository's settings belong to both sides, and transformers pads call by call.
_SHARED = ("roles", "chat_template", "settings", "lengths")


def diff_auto(name: str, progress: Progress = silent) -> Diff:
    """Compare the two. This takes seconds, so a page runs it as a job."""
    progress(0.0, "Building the tokenizer with transformers")
    built = load_rebuilt(name)
    titles = ("tokenizer.json", "AutoTokenizer")
    found = diff_loaded(load_tokenizer(name), built, titles, part(progress, 0.5, 1))
    return replace(found.ignoring(_SHARED), not_compared=())
