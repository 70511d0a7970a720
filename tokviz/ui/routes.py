"""The pages. A route is a promise: links to it keep working."""

from pathlib import Path
from typing import NamedTuple

from tokviz.base.paths import APP_ROOT


class Route(NamedTuple):
    """One page: its group in the sidebar, its title, and what it is for."""

    group: str
    title: str
    icon: str
    purpose: str


START, CLOSER, ENGINEERS = "Start here", "Look closer", "For engineers"

ROUTES = {
    "compare": Route(
        START, "Compare", "view_week", "See where tokenizers cut your text, and what it costs."
    ),
    "ask": Route(
        START, "Ask a model", "chat", "Change how a prompt is cut, and watch the answer change."
    ),
    "scorecard": Route(
        START, "Choose a model", "leaderboard", "Find the cheapest model that suits your own text."
    ),
    "template_check": Route(
        START, "Template check", "rule", "See what a prompt costs, and what goes wrong in it."
    ),
    "lessons": Route(START, "Lessons", "school", "Predict, run the experiment, and see."),
    "unicode": Route(
        CLOSER, "Unicode", "translate", "Find characters that are not what they seem."
    ),
    "inside": Route(
        CLOSER, "Inside the tokenizer", "account_tree", "Follow a word through every step."
    ),
    "position": Route(
        CLOSER, "Position and length", "straighten", "See what fits, and whether its place matters."
    ),
    "attention": Route(CLOSER, "Attention", "hub", "See where the pieces of a split word look."),
    "glitch": Route(CLOSER, "Glitch scan", "radar", "Find the tokens that a model never learned."),
    "term": Route(CLOSER, "Term report", "description", "All that happens to one term."),
    "corpus": Route(ENGINEERS, "Corpus", "dataset", "Pick a tokenizer for a whole file of text."),
    "template_search": Route(
        ENGINEERS,
        "Template search",
        "manage_search",
        "Find the layout of a prompt that gets the most answers right.",
    ),
    "inputs": Route(
        ENGINEERS, "Model inputs", "grid_on", "See the rows of numbers that a model receives."
    ),
    "versions": Route(
        ENGINEERS, "Versions", "difference", "See what changed between two tokenizers."
    ),
    "finetuning": Route(
        ENGINEERS, "Fine-tuning", "tune", "Train a copy of a model briefly, and see what changes."
    ),
}


def page_file(route: str) -> Path:
    """A page's script."""
    return APP_ROOT / "pages" / f"{route}.py"
