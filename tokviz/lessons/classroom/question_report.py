"""A teacher's own question in words, as a picture, and as rows."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import median, multimode

from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count, listed
from tokviz.lessons.classroom import join_link, numbers
from tokviz.lessons.classroom.questions import Question, put_to_class
from tokviz.render.colours import series
from tokviz.render.document import text
from tokviz.render.report import Picture, Report
from tokviz.render.tables import Row

HIDDEN = "(hidden until the tally is shown)"

_MOST_NAMED = 3  # numbers that tie; any more are counted instead

# Plain HTML, so that a long option wraps, and a room of phones need not load a chart library.
_STYLE = f"""
.vote {{ font: 17px/1.3 var(--st-font, system-ui), sans-serif; color: var(--st-text-color); }}
.vote table {{ width: 100%; border-collapse: collapse; }}
.vote th, .vote td {{ padding: 4px 0; border: 0; font: inherit; }}
.vote th {{ padding-right: 12px; text-align: right; }}
.vote th span {{ display: inline-block; width: max-content; max-width: min(18em, 38vw); }}
.vote th span, .vote li {{ white-space: pre-wrap; overflow-wrap: anywhere; }}
.vote td {{ width: 100%; white-space: nowrap; }}
.vote i {{ display: inline-block; min-width: 1px; height: 24px; margin-right: 8px;
  vertical-align: middle; border-radius: 0 4px 4px 0; background: {series(0)}; }}
.vote ul {{ margin: 0 0 12px; padding: 0; list-style: none; }}
.vote li {{ margin: 6px 0; padding: 6px 12px; border: 1px solid #8888; border-radius: 8px; }}
.vote p {{ margin: 0 0 8px; }}
.waiting {{ display: flex; gap: 24px; align-items: center; }}
.waiting div {{ flex: 1; min-width: 0; }}
/* The page has a QR code of its own. On the projector, this picture is all that the room sees. */
.waiting aside {{ display: none; width: 190px; font-size: 11px; overflow-wrap: anywhere; }}
#on-stage ~ div .waiting aside, div:has(~ #on-stage) .waiting aside {{ display: block; }}
"""


def question_report(question: Question, join_address: str = "") -> Report:
    """The question with its tally, or, while the vote is open, with how many have voted."""
    name = f"question-{question.number}"
    if question.stage != "shown":
        return Report(question.text, [Picture(name, _waiting(question, join_address), _STYLE)])
    asked = question.text + (":" if question.text[-1].isalnum() else "")
    blocks = [Picture(name, _bars(question), _STYLE)] if question.answers else []
    return Report(f"{asked} {outcome(question)}", blocks)


def outcome(question: Question) -> str:
    """How the class voted. It does not say who was right, which only the teacher knows."""
    answers = question.answers
    if not answers:
        return "Nobody voted."
    total, most = len(answers), max(Counter(answers).values())
    if most == total:
        votes = {1: "The only vote is", 2: "Both votes are"}.get(total, f"All {total:,} votes are")
        answer = f"“{answers[0]}”" if question.options else written(question, answers[0])
        return f"{votes} for {answer}."
    if not question.options:
        return _spread(sorted(map(Decimal, answers)), most)
    first = [f"“{option}”" for option in question.options if answers.count(option) == most]
    if len(first) == 1:
        return f"{first[0]} got the most votes: {most:,} of {total:,}."
    return f"{listed(first)} tie for first, each with {most:,} of {total:,} votes."


def written(question: Question, answer: str) -> str:
    """One stored answer, for people to read."""
    return answer if question.options else numbers.shown(Decimal(answer))


def bars_of(question: Question) -> list[tuple[str, int]]:
    """The tally: each option, number or range of numbers, with its votes."""
    if question.options:
        return [(option, question.answers.count(option)) for option in question.options]
    return numbers.counted([Decimal(answer) for answer in question.answers])


def vote_rows(questions: Sequence[Question]) -> list[Row]:
    """A row for each vote, in the order of the answers, which tells nothing of who gave them."""
    return [
        {"Question no.": question.number, "Question": question.text, "Answer": answer}
        for question in put_to_class(questions)
        for answer in _cells(question)
    ]


def _cells(question: Question) -> Sequence[str | float]:
    if question.stage != "shown":
        return [HIDDEN] * question.voters
    if question.options:
        return sorted(question.answers, key=question.options.index)
    return sorted(float(one) if "." in one else int(one) for one in question.answers)


def _spread(given: Sequence[Decimal], most: int) -> str:
    low, middle, high = map(numbers.shown, (given[0], median(given), given[-1]))
    said = f"The {len(given):,} answers run from {low} to {high}, with a median of {middle}."
    commonest = [numbers.shown(number) for number in multimode(given)]
    if most == 1:
        return said
    if len(commonest) == 1:
        return f"{said} The most common is {commonest[0]}, with {most:,} votes."
    tied = listed(commonest) if len(commonest) <= _MOST_NAMED else f"{len(commonest)} numbers"
    return f"{said} There is a tie for most common: {tied}, with {most:,} votes each."


def _waiting(question: Question, join_address: str) -> str:
    items = "".join(f'<li dir="auto">{text(option)}</li>' for option in question.options)
    asked = f"<ul>{items}</ul>" if items else "<p>Answer with a number.</p>"
    voted = f"{count(question.voters, 'vote')} so far" if question.voters else "No votes yet"
    code = ""
    with suppress(TokvizError):  # the page says what is wrong with an address, beside its box
        if join_address:
            code = f"<aside>{join_link.qr_code(join_address).html}{text(join_address)}</aside>"
    return f'<div class="vote waiting"><div>{asked}<p><b>{voted}.</b></p></div>{code}</div>'


def _bars(question: Question) -> str:
    bars = bars_of(question)
    most = max(votes for _, votes in bars)
    rows = "".join(
        f'<tr><th scope="row"><span dir="auto">{text(label)}</span></th>'
        f'<td><i style="width: calc((100% - 5.5em) * {votes / most:.3f})"></i>'
        f"{count(votes, 'vote')}</td></tr>"
        for label, votes in bars
    )
    return f'<div class="vote"><table>{rows}</table></div>'
