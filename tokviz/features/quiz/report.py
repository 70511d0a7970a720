"""A quiz in words: what each change did, and the questions that flipped."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.base import stats
from tokviz.base.phrases import count, listed, some
from tokviz.features.quiz import pictures
from tokviz.features.quiz.changes import CHANGES, NONE
from tokviz.features.quiz.judging import RULE, holds
from tokviz.features.quiz.questions import Questions
from tokviz.features.quiz.replies import Plan
from tokviz.features.quiz.results import MATTERS, TOO_HARD, VERDICTS, Pair, Score
from tokviz.models.writing.question import ask_settings
from tokviz.prompts.request import written_path
from tokviz.render.report import Block, Details, Link, Note, Report, Sentence, Table
from tokviz.text.visible import excerpt

Scores = Sequence[Score]

_PRINTED_FLIPS = 5
_SAVED_FLIPS = 500
_MOST_UNREAD = 40

METHOD = f"""\
Each question is asked as written, and again with each change, so that only the change differs. The
model always takes its likeliest token. A question that a change does not alter is not asked again.
The cuts alter only the question, never the chat template around it.

**Marking.** {RULE} So 1250 matches 1,250, and neither 250 nor 1250.5 does. Accents count. What a
model thinks aloud before its reply does not. Outside a chat, the reply is the first line that
the model writes.

**The difference** is the share right with the change minus the share right as written, on the
questions where both replies could be marked. Only questions that flip tell the two apart. The 95%
interval is built from Wilson's intervals for the flips each way, each widened by half a question
so that it holds for a small quiz too. It holds zero unless an exact sign test finds the flips too
one-sided for chance, which takes six or more.

A change **hurts** or **helps** if its interval leaves out zero, and its flips outnumber those that
may have gone the other way, had a reply been finished. It makes **no difference** if the interval
for the questions that it altered lies within {100 * MATTERS:.0f} points of zero. Otherwise there
are **too few questions to tell**. The number that would do assumes that more questions would flip
as often as these did.
"""


def quiz_report(plan: Plan, scores: Scores, command: Sequence[str] = ()) -> Report:
    """The whole result, for a terminal or a file."""
    top, end, flips = summary(plan, scores), closing(plan, scores), flipped(scores)
    blocks = list(top.blocks)
    if flips:
        cards = [
            flip_blocks(plan, *flip, at < _PRINTED_FLIPS)
            for at, flip in enumerate(flips[:_SAVED_FLIPS])
        ]
        said = flips_sentence(flips)
        if len(flips) > _PRINTED_FLIPS:
            said += f" A terminal shows {_PRINTED_FLIPS}, and an HTML file up to {_SAVED_FLIPS}."
        listing: list[Block] = [Note(said), *(block for card in cards for block in card)]
        blocks.append(Report(title="The questions that flipped", blocks=listing))
    return Report(top.headline, [*blocks, *end.blocks], "A quiz", METHOD, command)


def summary(plan: Plan, scores: Scores) -> Report:
    """The headline, the picture, and what else must be known to read them."""
    titles = plan.titles
    tried = sum(bool(score.altered) for score in scores)
    leads, rest = [], []
    for model in dict.fromkeys(score.model for score in scores):
        usual, *others = (score for score in scores if score.model == model)
        others.sort(key=_rank)
        said = [_sentence(score, titles[model], tried) for score in others]
        # With nothing right to begin with, no change can be seen to hurt.
        hopeless = usual.count("wrong") >= TOO_HARD and not usual.count("right")
        if hopeless and others and others[0].verdict == "too_few":
            hard = f"These questions are too hard for {titles[model]}"
            said.insert(0, f"{hard}: as written, it gets none right. Try a larger model.")
        leads.append(said[0] if said else _as_written(usual, titles[model]))
        rest += said[1:]
    blocks: list[Block] = [pictures.scores_picture(scores, titles)]
    blocks += map(Sentence, dict.fromkeys([*rest, *_two_models(scores, titles)]))
    headline = [*_limits(plan, scores), *dict.fromkeys(leads)]
    return Report(" ".join(headline), [*blocks, *_notes(plan, scores), Note(RULE)])


def unread_warning(asked: Questions) -> str:
    """What of the user's file the model is not given, and what to do. Empty if there is none."""
    if not asked.unread:
        return ""
    return (
        f"The model is given only the question, and not {_unread(asked, _MOST_UNREAD)}. If it "
        "needs a passage, choices or an instruction, put them in the question's own cell. If not, "
        "delete the column."
    )


def closing(plan: Plan, scores: Scores) -> Report:
    """The figures, and every reply."""
    titles = plan.titles
    rows = [
        {
            "Model": titles[score.model],
            "Change": score.change,
            "Questions": len(score.pairs),
            "Altered": len(score.altered),
            "Right": score.count("right"),
            "Unfinished": score.count("unfinished"),
            "Lost": score.lost,
            "Gained": score.gained,
            "Difference": pictures.points(score.difference)
            if score.difference and score.altered
            else None,
        }
        for score in scores
    ]
    every = Details("Every answer", [Table("answers", answer_rows(plan, scores))])
    return Report(blocks=[Table("quiz", rows), every], method=METHOD)


def answer_rows(plan: Plan, scores: Scores) -> list[dict[str, Any]]:
    """A row for each model, change and question, also for those that are not asked yet."""
    pairs = {(one.model, one.change, pair.number): pair for one in scores for pair in one.pairs}
    unread = ", ".join(written_path(one.path) for one in plan.questions.unread)
    return [
        {
            "model": model,
            "change": change,
            "number": number,
            "question": item.question,
            "answer": " | ".join(item.answers),
            **_reply_cells(pairs.get((model, change, number))),
            "unread": unread,
        }
        for model in plan.models
        for change in (NONE, *plan.changes)
        for number, item in enumerate(plan.questions.items, 1)
    ]


def _reply_cells(pair: Pair | None) -> dict[str, Any]:
    return {
        "asked": pair and pair.after.text,
        "altered": pair and pair.altered,
        "reply": pair and pair.after.reply.said,
        "mark": pair.after.mark if pair else "not asked",
        "flipped": pair and pair.finished and pair.before.mark != pair.after.mark,
        "tokens": pair and "|".join(pair.after.reply.labels),
        "reasoning": pair and pair.after.reply.thought,
    }


def flipped(scores: Scores) -> list[tuple[Score, Pair]]:
    """The questions that are right on one side only, those with an unfinished reply last."""
    flips = [(score, pair) for score in scores for pair in score.flips]
    return sorted(flips, key=lambda flip: (not flip[1].finished, _rank(flip[0])))


def flips_sentence(flips: Sequence[tuple[Score, Pair]]) -> str:
    """How many there are, of each kind."""
    true = sum(pair.finished for _, pair in flips)
    said = f"{count(true, 'answer')} flipped between right and wrong"
    return (
        f"{said}, and {len(flips) - true:,} between right and unfinished."
        if true < len(flips)
        else f"{said}."
    )


def flip_blocks(plan: Plan, score: Score, pair: Pair, printed: bool = False) -> list[Block]:
    """One flipped question, and the link that opens both of its wordings in Ask."""
    name = f"flip-{plan.models.index(score.model)}-{score.change}-{pair.number}"
    model = f", for {plan.titles[score.model]}" if len(plan.models) > 1 else ""
    heading = f"Question {pair.number}{model}. The answer is “{' or '.join(pair.item.answers)}”."
    settings = ask_settings(
        pair.before.text,
        score.model,
        chat=pair.before.reply.chat,
        versus=pair.after.text if pair.after.text != pair.before.text else None,
        split=pair.after.reply.split,
        max_new_tokens=plan.max_new_tokens,
    )
    return [
        pictures.flip_picture(name, heading, score.change, pair, printed),
        Link(f"Open question {pair.number} in Ask", "ask", settings),
    ]


def _rank(score: Score) -> tuple[int, float]:
    """The surest effect comes first."""
    return VERDICTS.index(score.verdict), score.chance


def _limits(plan: Plan, scores: Scores) -> Iterator[str]:
    """What the figures do not stand for. It comes before them, so that nobody misses it."""
    answered, total = _answered(plan, scores), len(plan.questions.items)
    if min(answered.values()) < total:
        first, *others = (
            f"{plan.titles[model]} has answered {n:,}" for model, n in answered.items()
        )
        so_far = listed([f"{first} of {count(total, 'question')}", *others])
        yield f"The quiz is not finished, so this may change: {so_far}."
    if plan.questions.unread:
        yield f"The questions were asked without {_unread(plan.questions, 5)}."


def _answered(plan: Plan, scores: Scores) -> dict[str, int]:
    """For each model, the questions that have all their replies."""
    return dict.fromkeys(plan.models, 0) | {score.model: len(score.pairs) for score in scores}


def _unread(asked: Questions, most: int) -> str:
    names = [f"“{excerpt(written_path(one.path), 80)}”" for one in asked.unread]
    return f"the column{'s' if names[1:] else ''} {some(names, most)}"


def _as_written(score: Score, model: str) -> str:
    said = f"{model} gets {score.count('right'):,} of {count(len(score.pairs), 'question')} right"
    unfinished = score.count("unfinished")
    return f"{said}, and leaves {unfinished:,} unfinished." if unfinished else f"{said}."


def _sentence(score: Score, model: str, tried: int) -> str:
    """What one change did. `tried` counts the comparisons, any of which might look real."""
    change = CHANGES[score.change]
    whether = f"whether {change[0].lower()}{change[1:]} affects {model}"
    before, after = (sum(pair.marks[side] == "right" for pair in score.compared) for side in (0, 1))
    figures = f"{after:,} of {len(score.compared):,} right, against {before:,} as written"
    if left_out := len(score.distinct) - len(score.compared):
        figures += f" (leaving out {left_out:,} with an unfinished answer)"
    match score.verdict:
        case "hurts" | "helps" if score.chance * tried > stats.CHANCE:
            return (
                f"{change} seems to {score.verdict[:-1]} {model}: {figures}. Among {tried} "
                "comparisons, that could still be chance."
            )
        case "hurts" | "helps":
            return f"{change} {score.verdict} {model}: {figures}."
        case "too_few":
            return (
                f"Too few questions to tell {whether}: {figures}. About {score.needed:,} would do."
            )
        case "no_difference":
            return f"{change} makes no difference that matters to {model}: {figures}."
        case "unable":
            return (
                f"The quiz cannot tell {whether}: with the change and without, it gets none of "
                f"the {count(len(score.altered), 'altered question')} right. Try easier questions, "
                "or a larger model."
            )
        case "unfinished":
            waiting = sum(not pair.finished for pair in score.altered)
            was, now = (
                sum(pair.marks[side] == "right" for pair in score.altered) for side in (0, 1)
            )
            return (
                f"Too many answers are unfinished to tell {whether}: it ran out of tokens on "
                f"{waiting:,} of {count(len(score.altered), 'altered question')}, and got {now:,} "
                f"right, against {was:,} as written."
            )
    return f"{change} changed nothing: it altered no question for {model}."


def _two_models(scores: Scores, titles: dict[str, str]) -> Iterator[str]:
    """Which does better on the questions as written. That is a paired comparison too."""
    usual = [score for score in scores if score.change == NONE]
    if len(usual) < 2:
        return
    first, second = (
        {pair.number: pair.after.mark == "right" for pair in one.compared} for one in usual
    )
    both = sorted(first.keys() & second.keys())
    if len(both) < 2:
        return
    found = stats.paired([first[n] for n in both], [second[n] for n in both])
    one, other = (titles[score.model] for score in usual)
    said = "That could be chance." if found.low <= 0 <= found.high else "That is more than chance."
    yield (
        f"Of the {len(both):,} questions that both finished as written, {one} gets "
        f"{sum(first[n] for n in both):,} right, and {other} "
        f"{sum(second[n] for n in both):,}. {said}"
    )


def _notes(plan: Plan, scores: Scores) -> Iterator[Note]:
    items, titles = plan.questions.items, plan.titles
    usual = {score.model: score for score in scores if score.change == NONE}
    if warning := unread_warning(plan.questions):
        yield Note(warning, "warning")
    cut_off = [pair.after for score in scores for pair in score.pairs if not pair.finished]
    room = count(plan.max_new_tokens, "token")
    if any(one.reply.thought and one.mark == "unfinished" for one in cut_off):
        yield Note(
            f"The model thinks aloud before it replies, and its {room} ran out. Thinking is not "
            "marked, and often takes hundreds of tokens, so allow longer answers.",
            "info",
        )
    elif cut_off:
        yield Note(
            f"Some answers ran out of their {room}. Allow longer answers, or ask in each question "
            "for the answer alone.",
            "info",
        )
    if given_away := [n for n, item in enumerate(items, 1) if holds(item.question, item.answers)]:
        yield Note(
            f"The answer stands in the question itself in {len(given_away):,} of {len(items):,}, "
            f"first in question {given_away[0]}. A model that only repeats such a question is "
            "marked right, so read those replies.",
            "warning",
        )
    if repeats := len(items) - len({item.question for item in items}):
        yield Note(f"The comparisons leave out {count(repeats, 'repeat')} of a question.", "info")
    if not plan.changes:
        yield Note("No change was chosen. Choose one, such as typos, to see whether it matters.")
    for model, score in usual.items():
        reply = score.pairs[0].before.reply
        if not reply.chat:
            yield Note(f"{titles[model]} was not asked in a chat, so its first line is its reply.")
        if not reply.ids:
            yield Note(f"The server of {titles[model]} does not tell a question's tokens.")
    yield from map(Note, plan.questions.notes)
