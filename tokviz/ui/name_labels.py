"""What a picker shows for each name. People search by it.

A picker lists the labels that hold the typed characters in order, spaces and hyphens included.
So a label spells its name a second time, with a break wherever people put one. A chosen name's
chip has no use for that, and `app.css` draws only its first line.
"""

import re
from collections.abc import Callable

from tokviz.base import catalog, familiar, names

_BEFORE_VERSION = re.compile(r"(?<=[A-Za-z]{3})(?=\d)")


def labeller(options: list[str], gap: str = " ") -> Callable[[str], str]:
    """A name as results show it, then as people write it, with any need of a licence.

    `gap` stands before each word of the second part.

    >>> list(map(labeller(["llama-3.2", "qwen3", "a/b"]), ["llama-3.2", "qwen3", "a/b"]))
    ['llama-3.2 (Meta Llama 3.2; needs a licence)', 'qwen3 (Alibaba Qwen-3)', 'b']
    """
    labels = dict(zip(options, names.short_names(options), strict=True))
    written = dict(catalog.WRITTEN_NAMES)
    for model in familiar.models():
        spaced = _BEFORE_VERSION.sub("-", model.name.replace("-", " "))
        maker = "" if spaced.startswith(model.maker.split()[0]) else f"{model.maker} "
        written[model.typed] = maker + spaced + ("; needs a licence" if model.gated else "")
    for name in labels.keys() & written.keys():
        labels[name] += f" ({written[name]})".replace(" ", gap)
    return lambda name: labels.get(name, name)
