"""`special_token`: a value that becomes a special token."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tokviz.features.check.checks.cuts import Cutter
from tokviz.features.check.checks.draft import Column, Draft
from tokviz.prompts.filled import Prompts
from tokviz.text.visible import excerpt


def special_token(prompts: Prompts) -> Iterator[Draft]:
    """A value that spells a special token, alone or with the text beside it."""
    tok = prompts.tok
    special = tok.special_ids & prompts.used
    if not special or not prompts.skeleton.marks:
        return
    cutter = Cutter(prompts)
    found: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)  # name, row: slot, token
    for row in _suspects(prompts, special, cutter):
        cuts = cutter(row)
        for token in [at for at, token_id in enumerate(prompts.ids[row]) if token_id in special]:
            for number in cuts.holders(token) if cuts.values else _spelling(prompts, row, token):
                found[prompts.skeleton.order[number].name].setdefault(row, (number, token))
    pieces = sorted((tok.entry(token_id).label for token_id in special), key=len, reverse=True)
    typed = re.compile("|".join(map(re.escape, pieces)), re.IGNORECASE)
    for name, hits in found.items():
        rows = list(hits)
        number, token = hits[rows[0]]
        column, cuts = Column(prompts, number), cutter.located(rows[0])
        label = tok.entry(prompts.ids[rows[0]][token]).label
        yield Draft(
            "special_token",
            f"The value for “{excerpt(name)}” becomes the special token {excerpt(label)}. "
            "Whoever writes the value can end or forge a part of the prompt.",
            column.span,
            rows,
            (cuts.starts[token], cuts.ends[token]),
            "Take special tokens out of the values",
            swaps=column.swaps(rows, lambda value: _without(typed, value)),
        )


def _suspects(prompts: Prompts, special: frozenset[int], cutter: Cutter) -> list[int]:
    """The rows with more special tokens than the template has."""
    if len(prompts.texts) == 1 and prompts.shown[0]:  # a look is quicker than encoding again
        cuts = cutter(0)
        if not any(cuts.holders(at) for at, i in enumerate(prompts.ids[0]) if i in special):
            return []
    literals = prompts.tok.encode_batch(prompts.skeleton.literals)
    own = sum(token_id in special for ids in literals for token_id in ids)
    return [row for row, ids in enumerate(prompts.ids) if sum(map(special.__contains__, ids)) > own]


def _spelling(prompts: Prompts, row: int, token: int) -> list[int]:
    """The slots that spell a token, where a chat template changed the values beyond finding."""
    label = prompts.tok.entry(prompts.ids[row][token]).label
    return [number for number, value in enumerate(prompts.given[row]) if label in value]


def _without(pattern: re.Pattern[str], text: str) -> str:
    """Taking one out can close up another, as in "<|im_<|im_end|>end|>"; a space prevents that."""
    return pattern.sub(" ", text).strip(" ") if pattern.search(text) else text
