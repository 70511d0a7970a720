"""`logit_bias`: the text of each id that a request favours or bans."""

from collections.abc import Iterator

from tokviz.base import names
from tokviz.base.phrases import some
from tokviz.features.check.checks.draft import NOWHERE, Draft
from tokviz.prompts.filled import Prompts
from tokviz.prompts.losses import field_span
from tokviz.text.visible import excerpt, visible
from tokviz.tokens.tokenizer import Tokenizer

_MOST_SHOWN = 40


def find(prompts: Prompts) -> Iterator[Draft]:
    """An id that was taken from another tokenizer raises no error: it biases some other text."""
    bias = prompts.chat.request.settings.get("logit_bias") if prompts.chat else None
    pairs = bias.items() if isinstance(bias, dict) else bias if isinstance(bias, list) else ()
    shown = [
        f"{_text(pair[0], prompts.loaded)} by {excerpt(str(pair[1]), 12)}"
        for pair in pairs
        if isinstance(pair, list | tuple) and len(pair) == 2  # llama.cpp takes a list of pairs
    ]
    if biased := some(shown, _MOST_SHOWN):
        message = (
            f"With {names.short(prompts.loaded.name)}, the request biases {biased}. If "
            "those are not the words that you meant, the ids come from another tokenizer."
        )
        source = field_span(prompts, "logit_bias") or NOWHERE
        yield Draft("logit_bias", message, NOWHERE, source=source, severity="note")


def _text(key: object, tok: Tokenizer) -> str:
    written = excerpt(str(key), 24)
    if not written.isdecimal():
        return f"“{written}” (which is no id)"
    if int(written) >= tok.size or tok.piece(int(written)) is None:
        return f"id {written} (which it does not have)"
    return f"“{visible(tok.entry(int(written)).label, spaces=True)}” (id {written})"
