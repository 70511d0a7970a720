"""A student's results, and a term report, each as one page that loads nothing."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokviz.base import names
from tokviz.base.phrases import count
from tokviz.lessons.exhibit import Bars, Exhibit
from tokviz.lessons.running import Attempt
from tokviz.lessons.term.record import WEIGHTS, Request, Section, by_weight
from tokviz.render.document import html_document, html_table, text
from tokviz.render.tokenview import View, markup, view_of

_CSS = Path(__file__).with_name("documents.css").read_text(encoding="utf-8")


def token_view(exhibit: Exhibit) -> View:
    """An exhibit's tokenizations, aligned."""
    return view_of(list(exhibit.tokens.values()), headings=list(exhibit.tokens))


def attempt_rows(attempts: Sequence[Attempt]) -> list[dict[str, object]]:
    """Each prediction beside its verdict."""
    return [
        {
            "Lesson": attempt.lesson.title,
            "Prediction": attempt.prediction or "none",
            "Verdict": attempt.outcome.verdict,
            "Run on": names.short(attempt.lesson.subject),
            "Input": next(iter(attempt.lesson.inputs.values())).replace("\n", ", "),
        }
        for attempt in attempts
    ]


def score(attempts: Sequence[Attempt]) -> str:
    """How the predictions fared."""
    made = [attempt for attempt in attempts if attempt.prediction]
    right = sum(attempt.prediction == attempt.outcome.verdict for attempt in made)
    ran = f"{count(len(attempts), 'experiment')} run"
    return f"{ran}; {right} of {count(len(made), 'prediction')} came true." if made else f"{ran}."


def results_page(attempts: Sequence[Attempt], student: str = "") -> str:
    """Predictions and results, in the order that they were made."""
    body = [_paragraph(score(attempts), "finding"), html_table(attempt_rows(attempts))]
    for attempt in attempts:
        lesson, outcome = attempt.lesson, attempt.outcome
        given = {lesson.test.needs: names.short(lesson.subject), **lesson.inputs}
        body += [
            f"<section><h2>{text(lesson.claim)}</h2>",
            _paragraph(f"Verdict: {outcome.verdict}. {attempt.comment}", "verdict"),
            _list(f"{c.statement}: {c.verdict}. {c.evidence}" for c in outcome.checks),
            _exhibit(outcome.exhibit),
            _paragraph(lesson.test.plan, "method"),
            _paragraph("; ".join(f"{k}: {v}" for k, v in given.items() if v), "method"),
            "</section>",
        ]
    title = f"Lessons: {student.strip()}" if student.strip() else "Lessons"
    return html_document(title, "".join(body), _CSS)


def report_page(request: Request, sections: Sequence[Section]) -> str:
    """A summary, then the sections, with what matters most first."""
    ranked = by_weight(sections)
    model = names.short(request.model) or "none"
    tokenizers = ", ".join(names.short_names(request.tokenizers))
    summary = "".join(
        f'<li><b>{WEIGHTS[s.weight]}</b> · <a href="#{s.name}">{text(s.title)}</a>: '
        f"{text(s.exhibit.headline)}</li>"
        for s in ranked
    )
    body = [
        _paragraph(f"Model: {model}. Tokenizers: {tokenizers}.", "method"),
        f"<ul>{summary}</ul>",
        *(
            f'<section id="{s.name}"><h2>{text(s.title)}</h2>{_exhibit(s.exhibit)}'
            f"{_paragraph(s.method, 'method')}</section>"
            for s in ranked
        ),
    ]
    return html_document(f"Term report: {request.term}", "".join(body), _CSS)


def _exhibit(exhibit: Exhibit) -> str:
    rows = [{key: _cell(value) for key, value in row.items()} for row in exhibit.rows]
    return "".join(
        [
            _paragraph(exhibit.headline, "finding"),
            _bars(exhibit.bars) if exhibit.bars else "",
            markup.to_html(token_view(exhibit)) if exhibit.tokens else "",
            html_table(rows),
            _list(exhibit.notes),
        ]
    )


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _bars(chart: Bars) -> str:
    values = [bar.estimate.value for bar in chart.bars]
    drawn = [value if math.isfinite(value) else 0.0 for value in values]
    lowest = min(0, *drawn)
    span = (max(0, *drawn) - lowest) or 1
    rows = "".join(
        f"<span>{text(bar.label)}{' (control)' * bar.control}</span>"
        f'<span><i class="{"control" * bar.control}" style="width:{abs(value) / span:.1%};'
        f'margin-left:{(min(value, 0) - lowest) / span:.1%}"></i></span>'
        f"<span>{text(chart.written(bar.estimate))}</span>"
        for bar, value in zip(chart.bars, drawn, strict=True)
    )
    caption = f"<figcaption>{text(chart.unit)}</figcaption>"
    return f'<figure>{caption}<div class="bars">{rows}</div></figure>'


def _paragraph(words: str, kind: str) -> str:
    return f'<p class="{kind}">{text(words)}</p>'


def _list(items: Iterable[str]) -> str:
    listed = "".join(f"<li>{text(item)}</li>" for item in items)
    return f"<ul>{listed}</ul>" if listed else ""
