"""Model-written prompts to start from, as the page's settings."""

from functools import partial

from tokviz.base import catalog, names
from tokviz.models.writing.question import Question, ask_settings

_brief = partial(ask_settings, model="openai-community/gpt2", max_new_tokens=12)

OPENING = ask_settings(
    "How many r's are in the word strawberry?",
    catalog.CHAT_MODEL,
    chat=True,
    split="s|t|r|a|w|b|e|r|r|y",
    max_new_tokens=Question.max_new_tokens,
)
EXAMPLES = {
    "Letters: strawberry, whole and letter by letter": OPENING,
    "A sum, with its numbers cut in two": _brief(
        "12 + 13 = 25\n21 + 14 = 35\n20 + 20 =", split="2|0 + 2|0", max_new_tokens=2
    ),
    "Counting, where the cut changes": _brief(
        "Count: 7667, 7668, 7669,", versus="Count: 5180, 5181, 5182,"
    ),
    "A web address that ends inside a token": _brief(
        "Our shop is online at https:", versus="Our shop is online at https"
    ),
    "The same, and the model finishes the token": _brief("Our shop is online at https:", heal=True),
    "A space at the end": _brief("Salt and", versus="Salt and "),
    "A glitch token, whole and cut in two": _brief(
        'Copy: "ing" = "ing"\nCopy: "table" = "table"\nCopy: "quickShip" = "',
        split="quick|Ship",
        max_new_tokens=3,
    ),
    "A blank to fill": _brief("Owls hunt at ___.", model="distilbert/distilbert-base-uncased"),
}


def allowed() -> dict[str, dict[str, object]]:
    """The examples whose models this server offers."""
    return {title: one for title, one in EXAMPLES.items() if names.allowed(str(one["m"]))}
