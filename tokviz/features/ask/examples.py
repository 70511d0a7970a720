"""Model-written prompts to start from, as the page's settings."""

from tokviz.base import catalog, names
from tokviz.features.ask.question import MAX_NEW_TOKENS
from tokviz.render.asking import UNSET

_GPT2 = "openai-community/gpt2"
_PLAIN: dict[str, object] = {
    "m": _GPT2,
    "chat": False,
    "heal": False,
    "versus": UNSET,
    "against": UNSET,
    "split": "",
    "length": 12,
    "temperature": 0.0,
}

OPENING = _PLAIN | {
    "text": "How many r's are in the word strawberry?",
    "m": catalog.CHAT_MODEL,
    "chat": True,
    "split": "s|t|r|a|w|b|e|r|r|y",
    "length": MAX_NEW_TOKENS,
}
EXAMPLES = {
    "Letters: strawberry, whole and letter by letter": OPENING,
    "A sum, with its numbers cut in two": _PLAIN
    | {"text": "12 + 13 = 25\n21 + 14 = 35\n20 + 20 =", "split": "2|0 + 2|0", "length": 2},
    "Counting, where the cut changes": _PLAIN
    | {"text": "Count: 7667, 7668, 7669,", "versus": "Count: 5180, 5181, 5182,"},
    "A web address that ends inside a token": _PLAIN
    | {"text": "Our shop is online at https:", "versus": "Our shop is online at https"},
    "The same address, healed": _PLAIN | {"text": "Our shop is online at https:", "heal": True},
    "A space at the end": _PLAIN | {"text": "Salt and", "versus": "Salt and "},
    "A glitch token, whole and cut in two": _PLAIN
    | {
        "text": 'Copy: "ing" = "ing"\nCopy: "table" = "table"\nCopy: "quickShip" = "',
        "split": "quick|Ship",
        "length": 3,
    },
    "A blank to fill": _PLAIN
    | {"text": "Owls hunt at ___.", "m": "distilbert/distilbert-base-uncased"},
}


def allowed() -> dict[str, dict[str, object]]:
    """The examples whose models this server offers."""
    return {title: one for title, one in EXAMPLES.items() if names.allowed(str(one["m"]))}
