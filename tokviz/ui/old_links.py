"""Links of earlier releases, as today's. The names here are those of their day: keep them fixed."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from tokviz.base import links
from tokviz.base.errors import TokvizError
from tokviz.base.links import Parameters
from tokviz.models.writing.question import ask_settings
from tokviz.prompts.templates.reading import earlier_syntax, from_file
from tokviz.ui.state import as_items
from tokviz.ui.visit import FORMER_FIRST

_MODEL = "distilbert/distilgpt2"
_GPT2 = "openai-community/gpt2"
_THREE = {"t": [_GPT2, "distilbert/distilbert-base-uncased", "FacebookAI/xlm-roberta-base"]}
_VARIANT_TEXT = "The library opens at nine in the"

# A link leaves out what is at its default. These have changed since version 1.
_DEFAULTS_1: Mapping[str, Mapping[str, object]] = {
    "compare": _THREE,
    "unicode": _THREE,
    "term": _THREE,
    "corpus": _THREE,
    "position": {"tab": "shift", "longest": 1000},
    "glitch": {"m": _MODEL},
    "lessons": {"lesson": "position"},
    "template_check": {
        "t": [_GPT2, "HuggingFaceTB/SmolLM2-135M-Instruct"],
        "template": 'Review:\u00a0"{text}"\nSentiment: ',
        "samples": "reviews",
    },
}

# A section that is gone, by its route and tab: the route and the settings that show it now.
_SECTIONS: Mapping[tuple[str, str], tuple[str, Mapping[str, object]]] = {
    ("compare", "differences"): ("compare", {"why": True}),
    ("compare", "decode"): ("compare", {"tab": "vocabulary"}),
    ("unicode", "clean"): ("unicode", {"tab": "audit", "cleaned": True}),
    ("attention", "off"): ("attention", {"tab": "heads", "off": True}),
    ("glitch", "compare"): ("glitch", {"tab": "scan", "two": True}),
    ("template_check", "answers"): ("template_check", {"tab": "cost"}),
    ("position", "models"): ("scorecard", {"tab": "models"}),
    ("position", "variant"): ("ask", {}),
}


def migrate(
    route: str, query: Parameters, allowed: Callable[[str], bool] = bool
) -> tuple[str, Parameters]:
    """Today's route and query for a link of any age. Only `allowed` tokenizers are added to it.

    >>> migrate("compare", {"v": ["2"], "tab": ["decode"]})
    ('compare', {'v': ['2'], 'tab': ['vocabulary']})
    """
    if not query:
        return route, query
    given = links.decode(query)
    given |= {name: [""] for name in links.markers(given) if name not in given}
    last = {name: items[-1] for name, items in given.items() if items}
    settings: dict[str, object] = {}
    if links.version_of(query) == 1:
        defaults = _defaults_1(route, last, allowed)
        settings = {name: value for name, value in defaults.items() if name not in given}
    # Links of today always name these pages' section. Older ones left out what was then the first.
    if route == "scorecard" and "tab" not in given and query.keys() & {"v", "rows", "own"}:
        settings["tab"] = "tokens"
    if route in FORMER_FIRST and "tab" not in given:
        settings.setdefault("tab", FORMER_FIRST[route])
    if route in ("template_check", "template_search") and "syntax" not in given:
        text = last.get("template", "")  # before syntaxes were detected, it was read with braces
        if syntax := earlier_syntax(text, last.get("name", "")):
            settings["syntax"] = syntax
    gone = {"v"}
    if section := _SECTIONS.get((route, last.get("tab", ""))):
        route, changes = section
        gone.add("tab")
        settings |= _variant(last) if route == "ask" else changes
    kept = {name: items for name, items in query.items() if name not in gone}
    return route, links.versioned(kept | {name: as_items(v) for name, v in settings.items()})


def _defaults_1(
    route: str, given: Mapping[str, str], allowed: Callable[[str], bool]
) -> dict[str, object]:
    defaults = dict(_DEFAULTS_1.get(route, {}))
    if (route, given.get("tab")) == ("position", "length"):
        defaults |= _THREE
    if tokenizers := [name for name in as_items(defaults.pop("t", [])) if name and allowed(name)]:
        defaults["t"] = tokenizers
    if "teacher" in given:  # that link has no version, and opens on the whole class
        defaults.pop("lesson", None)
    if route == "template_check":
        if given.get("tab") == "answers":
            defaults["answers"] = "positive, negative, classify"
        with suppress(TokvizError):  # the page says what is wrong with a template
            if from_file(given.get("template", ""), given.get("name", "")).is_chat:
                defaults["tab"] = "chat"
    return defaults


def _variant(given: Mapping[str, str]) -> dict[str, object]:
    """A text beside its variant is now a question to Ask a model."""
    text, model = given.get("text", _VARIANT_TEXT), given.get("m", _MODEL)
    return ask_settings(text, model=model, versus=given.get("variant", text + " "))
