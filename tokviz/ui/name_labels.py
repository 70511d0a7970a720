"""What a picker shows for each name. People search by it."""

from collections.abc import Callable

from tokviz.base import familiar, names


def labeller(options: list[str]) -> Callable[[str], str]:
    """A name as results show it and, for the catalogue's, its maker and any need of a licence.

    >>> list(map(labeller(["llama-3.2", "a/gpt2"]), ["llama-3.2", "a/gpt2"]))
    ['llama-3.2 (Meta; needs a licence)', 'gpt2']
    """
    labels = dict(zip(options, names.short_names(options), strict=True))
    for model in familiar.models():
        if model.typed in labels:
            licence = "; needs a licence" if model.gated else ""
            labels[model.typed] += f" ({model.maker}{licence})"
    return lambda name: labels.get(name, name)
