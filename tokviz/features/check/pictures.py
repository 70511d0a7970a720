"""A check's pictures: prompts and findings as tokens, their lengths, and a finding's effect."""

from collections.abc import Mapping, Sequence

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.features.check.check import Check, alerts
from tokviz.features.check.effects import Cost
from tokviz.features.check.findings import TITLES, Finding
from tokviz.prompts.filled import Prompts
from tokviz.render import chips, colours
from tokviz.render.charts import PATTERNS, Figure, chart_text, figure
from tokviz.render.document import text
from tokviz.render.report import Picture
from tokviz.render.tokenview import Mark, View
from tokviz.tokens.alignment import align

_LONGEST_TICK = 12


def prompt_view(filled: Sequence[Prompts], row: int) -> View:
    """One row's prompt under each tokenizer, with its values and its warnings marked."""
    marks = {}
    for index, prompts in enumerate(filled):
        # A seam has no width: it lies inside the token that the next character is in.
        found = [Mark(start, max(end, start + 1)) for start, end in alerts(prompts.only(row))]
        marks[index] = [*(Mark(*span, "value") for span in prompts.spans(row)), *found]
    headings = names.short_names([prompts.tok.name for prompts in filled])
    return View(align([prompts.tokenization(row) for prompts in filled]), headings, marks=marks)


def difference_view(filled: Sequence[Prompts], headings: Sequence[str]) -> View:
    """The first prompt of several templates under one tokenizer, aligned by their ids."""
    marks = {i: [Mark(*span, "value") for span in one.spans(0)] for i, one in enumerate(filled)}
    rows = [prompts.tokenization(0) for prompts in filled]
    return View(align(rows, by_ids=True), headings, marks=marks)


def finding_card(name: str, group: Mapping[str, Finding], rows: int, tokenizers: int) -> Picture:
    """One finding, as each tokenizer in `group` sees it, with its tokens now and once fixed."""
    finding = next(iter(group.values()))
    where = f"{finding.place} ({_reach(group, rows, tokenizers)})"
    # Text that never arrives has no tokens, and a few tokens cannot show a line that moves.
    has_tokens = (finding.before.ids or finding.after) and finding.kind != "short_prefix"
    tokens = chips.chips(finding.before, finding.after, ("Now", "Fixed")) if has_tokens else ""
    html = (
        f'<div class="card"><p><span class="{finding.severity}">{finding.severity}</span> '
        f"<b>{TITLES[finding.kind]}</b> · {text(finding.message)}</p>"
        f"<div>{tokens}<small>At {text(where)}</small></div></div>"
    )
    lines = [f"{finding.severity} {finding.kind} at {where}", f"  {finding.message}"]
    if has_tokens and finding.before.ids:
        lines.append(f"  now    {finding.before.line}")
    if finding.fix and finding.after:
        lines += [f"  fixed  {finding.after.line}"] if has_tokens else []
        lines.append(f"  Fix: {finding.fix.description}.")
    return Picture(name, html, chips.CSS, lines=lines)


def _reach(group: Mapping[str, Finding], rows: int, tokenizers: int) -> str:
    """How many prompts a finding is in, and under which tokenizers if they differ."""
    shares = {}
    for tokenizer, finding in group.items():
        first = f", first in row {finding.rows[0] + 1}" if finding.affected < rows else ""
        shares[names.short(tokenizer)] = f"{finding.affected:,} of {count(rows, 'prompt')}{first}"
    if len(group) == tokenizers and len(set(shares.values())) == 1:
        return shares.popitem()[1]
    return "; ".join(f"{tokenizer}: {share}" for tokenizer, share in shares.items())


def lengths(checks: Sequence[Check]) -> Figure:
    """How many prompts take each number of tokens, with the window."""
    chart = figure("Tokens in a prompt", "Prompts", 260, barmode="group", showlegend=True)
    headings = names.short_names([check.tokenizer for check in checks])
    least = min(check.budget.least for check in checks)
    size = 1 + (max(check.budget.most for check in checks) - least) // 40
    for index, (heading, check) in enumerate(zip(headings, checks, strict=True)):
        chart.add_histogram(
            x=list(check.budget.lengths),
            y=list(check.budget.lengths.values()),
            histfunc="sum",
            xbins={"start": least - 0.5, "size": size},
            name=chart_text(heading),
            marker={"color": colours.series(index), "pattern": {"shape": PATTERNS[index]}},
        )
    if (window := checks[0].budget.window) is not None:
        line = {"color": colours.ALERT, "dash": "dash"}
        chart.add_vline(window + 0.5, line=line, annotation_text="window")
    return chart


def next_tokens(cost: Cost) -> Figure:
    """The likeliest next tokens as written, above those of the control: the fixed prompt."""
    chart = figure("Probability of the next token", height=300)
    sides = [("as written", cost.written, colours.ALERT), ("fixed", cost.fixed, colours.CONTROL)]
    ticks: dict[int, str] = {}
    for index, (name, side, colour) in enumerate(sides):
        places = [index * (len(side.top) + 1) + rank for rank in range(len(side.top))]
        labels = [
            chart_text(label if len(label) <= _LONGEST_TICK else label[:_LONGEST_TICK] + "…", True)
            for _, label, _ in side.top
        ]
        ticks |= dict(zip(places, labels, strict=True))
        chart.add_bar(
            x=[guess.probability for guess in side.top],
            y=places,
            orientation="h",
            name=name,
            marker={"color": colour, "pattern": {"shape": PATTERNS[index]}},
            texttemplate="%{x:.2f}",
            textposition="outside",
            hovertemplate="%{x:.4f}",
        )
    tallest = max(side.top[0].probability for _, side, _ in sides)
    chart.update_xaxes(range=[0, 1.2 * tallest])
    return chart.update_yaxes(
        tickvals=list(ticks), ticktext=list(ticks.values()), autorange="reversed"
    )
