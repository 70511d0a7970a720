"""A measurement beside its control as a Report, laid out alike in every lesson and section."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tokviz.base.phrases import NAT, listed
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bars
from tokviz.render.report import (
    Beside,
    Block,
    Chart,
    Details,
    Link,
    Note,
    Report,
    Sentence,
    Table,
    Tokens,
    walk,
)
from tokviz.render.tables import Rows
from tokviz.render.tokenview import view_of
from tokviz.tokens.record import Tokenization
from tokviz.tokens.spelling import spelled
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui.routes import ROUTES

COSINE = (
    "A model holds each token as a row of numbers. Likeness (the cosine) compares two rows: 1 "
    "means the same direction, and 0 means nothing in common."
)
LOSS = f"The loss in this table is in nats. {NAT}"
BETS = (
    "A model does not pick one next token: it spreads its bets, 100% in all, over every token that "
    "it knows."
)
HEAD = (
    "An attention head is a part of the model that chooses which other tokens to read. Each layer "
    "has several."
)


def evidence(
    headline: str,
    bars: Bars | None = None,
    *,
    tokens: Mapping[str, Tokenization] | None = None,
    more: Sequence[Block] = (),
    notes: Sequence[str] = (),
    rows: Rows = (),
    key: str = "",
    link: Link | None = None,
) -> Report:
    """The pictures first, then the notes, then the numbers.

    `tokens` are keyed by heading. `key` explains the `rows`, and is folded away with them.
    """
    blocks: list[Block] = []
    if bars:
        blocks.append(Chart("bars", bars, headline))
    if tokens:
        blocks.append(Tokens("tokens", view_of(list(tokens.values()), headings=list(tokens))))
    if bars and tokens:
        blocks = [Beside(blocks)]
    blocks += [*map(Note, notes), *more]
    table: list[Block] = [Sentence(key)] if key else []
    table.append(Table("rows", rows, printed=20))
    blocks += [Details("The numbers", [bars.table(), *table], printed=True)] if bars else table
    return Report(headline, [*blocks, link] if link else blocks)


def worded(check: verdicts.Check, *, holds: str, partly: str, fails: str, unsure: str) -> str:
    """The words that fit a check's verdict, so that a headline says no more than was shown."""
    words = {verdicts.HOLDS: holds, verdicts.PARTLY: partly, verdicts.FAILS: fails}
    return words.get(check.verdict, unsure)


def quoted(texts: Iterable[str]) -> str:
    """A list of words for a sentence.

    >>> quoted(["tea", "milk"])
    '“tea” and “milk”'
    """
    return listed(f"“{text}”" for text in texts)


def bars_of(report: Report) -> Bars | None:
    """The figures that a report's bar chart draws."""
    charts = (block.build for block in walk(report) if isinstance(block, Chart))
    return next((chart for chart in charts if isinstance(chart, Bars)), None)


def evidence_json(report: Report) -> dict[str, Any]:
    """The promised keys of a report that `evidence` made."""
    blocks, bars = list(walk(report)), bars_of(report)
    return {
        "finding": report.headline,
        "unit": bars.unit if bars else None,
        "figures": [
            {"label": label, "value": e.value, "low": e.low, "high": e.high, "control": control}
            for label, e, control in (bars.bars if bars else ())
        ],
        "rows": next((b.rows for b in blocks if isinstance(b, Table) and b.name == "rows"), []),
        "notes": [block.text for block in blocks if isinstance(block, Note)],
    }


def link_to(route: str, **settings: object) -> Link:
    """A link to the page that shows more."""
    return Link(f"Open in {ROUTES[route].title}", route, settings)


def split_of(ids: Sequence[int], tok: Tokenizer) -> str:
    """Ids as one line of labels, for a table."""
    return spelled(tok.entry(token_id).label for token_id in ids)
