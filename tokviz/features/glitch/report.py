"""The glitch scan's results, for people."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tokviz.base import names, phrases
from tokviz.features.glitch import failures, pictures
from tokviz.features.glitch.comparison import Comparison
from tokviz.features.glitch.pictures import copies_picture
from tokviz.features.glitch.repetition import FAILS_BELOW, Attempt
from tokviz.features.glitch.suspects import (
    LONGER_SHOWN,
    Neighbours,
    Row,
    count_suspects,
    longer_tokens,
    rows_of,
    shown,
    spaced,
    worst,
)
from tokviz.features.glitch.usage import Hits, Usage
from tokviz.features.glitch.verification import FEWEST_CONTROLS, Verification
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
)
from tokviz.render.tokenview.view import Mark, view_of
from tokviz.weights.categories import CATEGORIES, LISTED
from tokviz.weights.reference import format_ids
from tokviz.weights.scan import Scan

METHOD = """
A model has an **output row** for each token: a list of numbers that scores it as the next one. A
token that is never the right answer is only ever pushed down, so the rows of all such tokens end up
pointing the same way. The scan takes a **reference set** of tokens known to be unused. A token's
**untrained score** is the cosine of its row to their direction: 1 for the same way, 0 for unrelated
(`glitch_score`; Land and Bartolo, "Fishing for Magikarp", 2024). Its **strength as an input** is
the length of its input row. In the plots, points that would hide each other are drawn once. On your
own computer, the model may also be the path of a GGUF file, or `ollama:NAME`.

A token over the threshold is a **suspect**. To verify it, three prompts call for the token again,
and the best one counts. The token fails if its probability is under 1%. The same is asked of
ordinary tokens drawn at random. If over 15% of those fail too, the test is inconclusive; otherwise
a suspect that fails is a **glitch token**. What the model writes instead is its likeliest answer to
the prompt that asks for a copy. Intervals are Wilson's, at 95%.
"""
IN_A_MODEL = (
    "A token is glitchy in a model, not in a tokenizer. It breaks a model whose training text "
    "hardly ever held it, and another model with the same token may have met it often enough."
)
_FAMOUS = "SolidGoldMagikarp is famous for breaking GPT-3."
_SCORE = "Untrained score"
_FORMATS = {_SCORE: "%.3f", "Chance of repeating it": "%.2g"}
_SHOWN_FAILURES = 4


def token_table(
    result: Scan, ids: Sequence[int], name: str, columns: Mapping[str, Sequence[Any]] | None = None
) -> Table:
    """A row for each id: the token, then `columns`, then its scores."""
    rows = [
        {
            "Token": shown(result, row.id),
            "Id": row.id,
            **{heading: values[index] for heading, values in (columns or {}).items()},
            "Suspect": row.suspect,
            "Kind": row.category,
            _SCORE: round(row.cosine, 6),
            "Place, worst first": row.rank,
        }
        for index, row in enumerate(rows_of(result, ids))
    ]
    return Table(name, rows, _FORMATS)


def failure_report(result: Scan, checked: Verification) -> Report:
    """A token that really fails, and what the model wrote instead."""
    if not (failed := failures.failures(checked)):
        return Report(f"No glitch token was confirmed. {verification_headline(checked)}")
    why = (
        "A glitch token is in a model's vocabulary, but hardly ever came up in its training, so "
        f"the model never learned it. {verification_headline(checked)}"
    )
    blocks = [
        copies_picture(checked, failed[:_SHOWN_FAILURES]),
        Sentence(why),
        *_ask_link(result, failed[0].id, checked.server),
    ]
    return Report(story(checked, failed[0]), blocks)


def scan_headline(result: Scan) -> str:
    """A scan in one sentence."""
    counts = count_suspects(result)
    number = sum(counts[category] for category in LISTED)
    model = names.short(result.model)
    if not number and result.reference.sound:
        return f"{model} has no suspect: none of its ordinary tokens looks untrained."
    examples = [f"“{spaced(row.label, 24)}”" for row in worst(result, 2, ["text"]) if row.suspect]
    such_as = f", such as {phrases.listed(examples)}" if examples else ""
    if not result.reference.sound:
        # The threshold is then a percentile, which some tokens pass in any model.
        return (
            f"The scan cannot tell whether {model} has untrained tokens, as none is known to be "
            f"unused. A weaker indicator picks {phrases.count(number, 'suspect')} to test{such_as}."
        )
    like = "a token that looks" if number == 1 else "tokens that look"
    return f"{model} has {phrases.count(number, 'suspect')}: {like} untrained{such_as}."


def scan_report(result: Scan, ids: Sequence[int]) -> Report:
    """The scan, with these ids listed."""
    notes = [Note(note, "info") for note in result.notes]
    if not result.reference.sound:
        weak = "With no never-used tokens to compare with, this score is a weaker indicator."
        notes.append(
            Note(f"{weak} Verify the suspects, or give the ids of unused tokens.", "warning")
        )
    return Report(scan_headline(result), [*notes, token_table(result, ids, "rows")])


def scores_report(result: Scan) -> Report:
    """What makes a suspect in this scan, beside what is usual."""
    labels = "  ".join(shown(result, i, 24) for i in result.reference.ids[:14])
    charts = [
        Chart("histogram", lambda: pictures.histogram(result), "How many tokens have each score"),
        Chart(
            "cosine-and-norm",
            lambda: pictures.cosine_and_norm(result),
            "Each token's score against its strength as an input",
        ),
    ]
    blocks: list[Block] = [
        Sentence(
            "Inside a model, tokens that training never used end up alike. A token's untrained "
            "score says how like them it is, where 1 is identical. A typical token scores "
            f"{result.median:.3f}, and a suspect {result.threshold:.3f} or more."
        ),
        Beside(charts),
        Note(f"Suspects, by kind: {counted(count_suspects(result))}."),
        Note(tying(result)),
        Note(result.reference.summary),
        Note(f"Reference ids: {format_ids(result.reference.ids)}. The first are {labels}"),
    ]
    return Report(blocks=blocks, title="How the suspects were found")


def tying(result: Scan) -> str:
    """What the strength of an input row can tell of this model."""
    if result.tied:
        return (
            "This model reads and writes a token with the same numbers (its embeddings are tied), "
            "and training changes them all at every step. So a token's strength as an input says "
            "little here."
        )
    return (
        "This model keeps separate numbers for reading a token (its embeddings are not tied). "
        "Those of a token that is never read stay small, so a weak input is a second sign."
    )


def verification_headline(checked: Verification) -> str:
    """The result as a sentence."""
    tested, controls = checked.suspects, checked.controls
    said = (
        f"The model failed to repeat {tested.failures} of "
        f"{phrases.count(len(tested), checked.noun)}, against {controls.failures} of "
        f"{phrases.count(len(controls), 'ordinary token')}."
    )
    if checked.conclusive and tested.failures and tested.rate.value <= controls.rate.value:
        return f"{said} So they fail no more often than any token does."
    if checked.conclusive:
        return said
    if len(controls) < FEWEST_CONTROLS:
        return f"{said} With fewer than {FEWEST_CONTROLS} of those, the test is inconclusive."
    return f"{said} It cannot repeat ordinary tokens reliably, so the test is inconclusive."


def story(checked: Verification, attempt: Attempt) -> str:
    """The outcome for one token, as a sentence."""
    model, token = names.short(checked.asked), spaced(attempt.label, 40)
    if not attempt.failed:
        right = min(round(100 * attempt.probability), 99)
        how_often = f"Asked 100 times, it would get it right about {phrases.count(right, 'time')}"
        return f"{model} can repeat “{token}”. {how_often}; a glitch token, not even once."
    said = f"Asked to copy “{token}”, {model} {_instead(checked, attempt)}."
    if checked.conclusive:
        return said
    return f"{said} That is inconclusive: it has not shown that it can copy ordinary tokens."


def _instead(checked: Verification, attempt: Attempt) -> str:
    if checked.wrote_nothing(attempt):
        return "writes nothing at all"
    if attempt.said == attempt.label:
        return "has to spell it out in other tokens"
    return f"writes “{spaced(attempt.said or '', 40)}” instead"


def verification_report(result: Scan, checked: Verification) -> Report:
    """What the model wrote, and both failure rates."""

    def table(name: str, attempts: Sequence[Attempt], verdicts: Sequence[str]) -> Table:
        columns: dict[str, Sequence[object]] = {
            "Verdict": verdicts,
            "Wrote instead": [a.said and spaced(a.said) for a in attempts],
            "Chance of repeating it": [a.probability for a in attempts],
            "Best prompt": [a.prompt for a in attempts],
        }
        return token_table(result, [a.id for a in attempts], name, columns)

    tested = checked.suspects.attempts
    controls = sorted(checked.controls.attempts, key=lambda attempt: attempt.probability)
    outcomes = ["failed" if attempt.failed else "repeated" for attempt in controls]
    charts = [
        Chart(
            "failure-rates", lambda: pictures.failure_rates(checked), verification_headline(checked)
        ),
        Chart(
            "probabilities",
            lambda: pictures.probabilities(result, checked),
            "Each token's chance of being repeated",
        ),
    ]
    blocks: list[Block] = [
        table("verified", tested, [checked.verdict(attempt) for attempt in tested]),
        Beside(charts),
        Note(
            f"Suspects: {checked.suspects.summary}. Ordinary tokens: {checked.controls.summary}. "
            f"A token fails when the best of three prompts gives it under {FAILS_BELOW:.0%}."
        ),
        *_server_note(checked),
        Details("The ordinary tokens", [table("controls", controls, outcomes)]),
    ]
    return Report(verification_headline(checked), blocks)


def _server_note(checked: Verification) -> list[Block]:
    if not checked.server:
        return []
    said = (
        f"The answers are from {names.short(checked.server)} in llama.cpp. Its vocabulary is that "
        f"of {names.short(checked.model)}, which was scanned; their weights were not compared."
    )
    return [Note(said)]


def standing(result: Scan, row: Row) -> str:
    """Where one token stands, as a sentence."""
    token, model = spaced(row.label, 60), names.short(result.model)
    if not row.suspect:
        return f"“{token}” is not a suspect in {model}: it looks trained."
    if not result.reference.sound:
        return f"“{token}” is a suspect in {model}, but only on a weaker indicator."
    as_bad = np.count_nonzero(result.cosines >= row.cosine)  # with those that tie
    place = "the least trained" if as_bad == 1 else f"one of the {as_bad:,} least trained"
    return f"“{token}” is a suspect in {model}: it looks like {place} of {len(result):,} tokens."


def token_report(result: Scan, row: Row, checked: Verification | None = None) -> Report:
    """Whether the model can repeat one token, if it was asked to, and how trained that looks."""
    stands = standing(result, row)
    attempt = checked.attempt(row.id) if checked else None
    if not checked or not attempt:
        return Report(stands, _ask_link(result, row.id))
    controls = checked.controls
    said = f"{stands} Of {len(controls)} ordinary tokens, {controls.failures} fail the same test."
    blocks: list[Block] = [Sentence(said), *_ask_link(result, row.id, checked.server)]
    if checked.verified(attempt):
        blocks.insert(0, copies_picture(checked, [attempt]))
    return Report(story(checked, attempt), blocks)


def not_here(result: Scan, query: str, tried: Verification | None = None) -> str:
    """For a token that is no trouble to this model: why that can be, and one that is."""
    said = f"{_FAMOUS} {IN_A_MODEL}" if "solidgold" in query.casefold() else IN_A_MODEL
    if tried and (failed := failures.failures(tried)):
        return f"{said} Here is one that does fail. {story(tried, failed[0])}"
    if others := [row for row in worst(result, 1, ["text"]) if row.suspect]:
        return f"{said} In {names.short(result.model)}, try “{spaced(others[0].label, 40)}”."
    return said


def score_report(result: Scan, row: Row) -> Report:
    """One token's score among all the others."""
    about = (
        f"Its untrained score is {row.cosine:.3f}. A typical token scores {result.median:.3f}, and "
        f"suspects start at {result.threshold:.3f}. Its id is {row.id}."
    )
    if row.category != "text":
        about += f" It is {CATEGORIES[row.category]}."
    if not result.tied and row.norm_percentile < 1:
        about += " As an input, it is also among the weakest 1% of tokens: a second sign."
    chart = Chart(
        "histogram", lambda: pictures.histogram(result, row), "This token among all the others"
    )
    return Report(blocks=[Sentence(about), chart], title="How trained it looks")


def relatives_report(result: Scan, row: Row, near: Neighbours) -> Report:
    """The tokens that swallow this one, and those that the model takes to be like it."""
    ids = longer_tokens(result, row.id)
    longer: list[Block] = [
        Note(
            f"Longer tokens that contain it: {len(ids):,}. Where text nearly always goes on to a "
            "longer token, the shorter one is hardly ever trained."
        ),
        token_table(result, ids[:LONGER_SHOWN], "longer"),
    ]
    alike: list[Block] = [
        Note(f"A similarity of 1 is identical, and a typical token has {near.typical:.2f}."),
        token_table(
            result, [r.id for r in near.rows], "neighbours", {"Similarity": near.similarities}
        ),
    ]
    titled = {"Longer tokens": longer, "The tokens that the model reads most like it": alike}
    return Report(blocks=[Report(blocks=blocks, title=title) for title, blocks in titled.items()])


def marked(hits: Hits, name: str) -> Tokens:
    """A text as tokens, with its suspects marked."""
    marks = [Mark(token.start, token.end) for token in hits.tokens]
    return Tokens(name, view_of(hits.tokenization, marks=marks))


def hits_report(result: Scan, hits: Hits) -> Report:
    """The suspects in a text."""
    counts = Counter(token.id for token in hits.tokens)
    table = token_table(result, list(counts), "hits", {"Count": list(counts.values())})
    said = _hits_in("The text", len(hits.tokens), len(hits.tokenization.tokens))
    return Report(said, [marked(hits, "text"), table])


def file_report(result: Scan, usage: Usage) -> Report:
    """The suspects in a file, and the entries that it never gives."""
    columns = {"Count": [h.count for h in usage.hits], "First line": [h.line for h in usage.hits]}
    table = token_table(result, [hit.row.id for hit in usage.hits], "file-hits", columns)
    absence = Sentence(
        f"Of the {usage.suspects.entries:,} suspects that are text, {usage.suspects.absent:,} "
        f"never come up in the file; nor do {usage.others.absent:,} of the "
        f"{usage.others.entries:,} other such tokens. Absence means little unless the file is "
        "large."
    )
    said = _hits_in(usage.name, sum(hit.count for hit in usage.hits), usage.tokens)
    return Report(said, [table, absence])


def _hits_in(subject: str, hits: int, tokens: int) -> str:
    found = phrases.count(hits, "suspect") if hits else "no suspect"
    return f"{subject} holds {found} among its {phrases.count(tokens, 'token')}."


def comparison_report(both: Comparison) -> Report:
    """The suspects of two models."""
    first, second = both.short_names
    groups = {first: both.only_first, second: both.only_second, "both": both.both}
    ids = [i for group in groups.values() for i in group]
    columns = {
        "Suspect in": [name for name, group in groups.items() for _ in group],
        f"Score in {second}": both.second.cosines[ids].tolist(),
    }
    blocks: list[Block] = [
        Chart(
            "two-models",
            lambda: pictures.two_models(both),
            "Each token's score in one model against the other",
        ),
        Note(
            f"Sort all {both.rows:,} tokens by each model's score, and the two orders agree at "
            f"{both.correlation:.2f}, where 1 is the same order and 0 is chance. Each model has "
            "its own threshold."
        ),
        token_table(both.first, ids, "both-models", columns),
    ]
    return Report(_comparison_headline(both), blocks)


def _comparison_headline(both: Comparison) -> str:
    """The result as a sentence."""
    first, second = both.short_names
    shared, own = len(both.both), (len(both.only_first), len(both.only_second))
    if not shared and not any(own):
        return f"Neither {first} nor {second} has a suspect."
    if not shared:
        said = f"{first} and {second} share no suspect."
    else:
        chance = f"{both.by_chance:,.2f}" if both.by_chance >= 0.01 else "under 0.01"
        said = (
            f"{first} and {second} share {phrases.count(shared, 'suspect')}, where luck alone "
            f"would give {chance}."
        )
    if not any(own):
        return f"{said} Neither has one of its own."
    return f"{said} {first} has {own[0]:,} of its own, and {second} has {own[1]:,}."


def counted(counts: Mapping[str, int]) -> str:
    """Numbers of rows by category, on one line."""
    return ", ".join(f"{number:,} {category}" for category, number in counts.items())


def _ask_link(result: Scan, token_id: int, server: str | None = None) -> list[Block]:
    settings = failures.copy_settings(result, token_id, server)
    label = f"Ask {names.short(server or result.model)} to copy “{shown(result, token_id, 24)}”"
    return [Link(label, "ask", settings)] if settings else []
