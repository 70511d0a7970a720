"""The heat map of tokens, whose cells open in Compare."""

from dataclasses import replace
from typing import Any

from tokviz.base import catalog
from tokviz.features.scorecard.api import Scores
from tokviz.features.scorecard.counting import count_samples
from tokviz.features.scorecard.page.rows import command, pick_rows
from tokviz.features.scorecard.report import of_scorecard
from tokviz.features.scorecard.samples import samples
from tokviz.render.report import Picture
from tokviz.render.tables import to_json
from tokviz.ui import downloads, report, say, state
from tokviz.ui.tokenizer_picker import pick_tokenizers

_AT_FIRST = (
    catalog.CURRENT_TOKENIZER,
    catalog.CHAT_MODEL,
    "FacebookAI/xlm-roberta-base",
    "openai-community/gpt2",
)


def tokens_section() -> None:
    """Who needs the fewest tokens for what the visitor ticked."""
    toks, chosen = pick_tokenizers(_AT_FIRST), pick_rows()
    everything = {**samples(), **{sample.name: sample for sample in chosen}}
    whole = state.remember(
        "scorecard",
        (*toks, *everything.values()),
        lambda: count_samples(toks, list(everything.values())),
    )
    rows = {row.sample: row for row in whole.rows}
    card = replace(whole, rows=tuple(rows.pop(sample) for sample in chosen))
    others = replace(whole, rows=tuple(rows.values())) if rows else None

    def open_in_compare(cell: Any) -> None:
        name, column = cell
        first = sorted(card.tokenizers, key=lambda tok: tok != card.tokenizers[column])
        state.go("compare", text=everything[name].text, t=first)

    def clickable(picture: Picture) -> None:
        report.picture(replace(picture, data=True), open_in_compare)
        say.caption("Click a cell to see its tokens in Compare.")

    made = replace(of_scorecard(card, others), command=command(chosen, "-t", card.tokenizers))
    report.draw(made, instead={"scorecard": clickable, "others": clickable})
    downloads.offer("All figures", "scores.json", lambda: to_json(Scores(card).payload()))
