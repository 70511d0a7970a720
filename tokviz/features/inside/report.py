"""Each result of the Inside page and of `tokviz trace` as a Report."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from tokviz.base import names
from tokviz.base.errors import LimitError
from tokviz.base.phrases import count, listed
from tokviz.features.inside import pictures, steps
from tokviz.features.inside.bpe import Merges
from tokviz.features.inside.charts import splits_chart, study_chart
from tokviz.features.inside.splits import Splits
from tokviz.features.inside.stages import Item, Stage, Stages
from tokviz.features.inside.steps import percent
from tokviz.features.inside.study import Study
from tokviz.features.inside.trace import ChunkTrace, Trace
from tokviz.features.inside.unigram import Lattice
from tokviz.features.inside.wordpiece import Matches
from tokviz.render.report import Block, Chart, Details, Note, Picture, Report, Table
from tokviz.text.visible import excerpt
from tokviz.tokens.spelling import shown, spelled

_STEPS = """
The libraries give only the result, so tokviz runs each algorithm again from the tokenizer's own
file, and shows the steps only if they end in the library's ids. A `·` is a space, and `⟨F0⟩` is
one byte of a character.

- **BPE** joins the two neighbours with the lowest **rank**, again and again. Rank 0 is the first
  merge that training learned. The order is frozen, so it can miss a shorter split.
- **WordPiece** takes the longest entry that the rest of the word begins with, and never goes back.
- **Unigram** gives every entry a **score**, the log of its probability. Of all the ways to spell
  the word, it takes the one whose scores sum highest.

Each is a few lines to read in `tokviz/features/inside`: `merge`, `longest_first` and `viterbi`.
"""
_STAGES = """
Each row is what the tokenizer's own library hands to its next stage. Added tokens, such as `[SEP]`,
are cut out first and pass through whole. The decoder is given the model stage's ids, without the
start and end tokens. A `·` is a space, which a vocabulary may write as `Ġ` or `▁`.
"""
_SPLITS = """
In use, a tokenizer always gives the **usual** split. Some models are trained on others too:

- **BPE dropout** (Provilkov and others, 2020): each merge that comes up is skipped with the given
  chance, and merging stops when all are skipped. tokviz follows the tokenizers library, which
  retries skipped merges more often than the paper does.
- **Unigram sampling** (Kudo, 2018): a split is drawn in proportion to its probability to the power
  α. Its **exact** chance can be computed, and is the figure in the headline.

Bars carry 95% intervals, and the same seed gives the same draws. This shows what a sampler would
give, not whether a model was trained with one.
"""
_TRAINING = """
Your text is cut into sentences, and every fifth distinct one is **held out**. The tokenizers
library trains each algorithm on the rest, at up to six sizes. The one that you take away is the
largest of those. A trainer that runs out of things to learn stops below the size asked for.

The three recipes differ in more than the algorithm: this WordPiece ignores case, and only this BPE
never meets an unknown character. A low count is not good news when tokens are unknown.
"""
_STEPPER = """<div class="stepper"><div class="controls" hidden>
<button data-move="-Infinity" aria-label="First step">Start</button>
<button data-move="-1">Back</button><button data-move="1">Next</button>
<input type="range" min="0" aria-label="Step"></div><p aria-live="polite"></p>
<div class="picture" tabindex="0" role="img" aria-label="{alt}">{svg}</div></div>"""
_HOW_TO_READ = {
    Merges: "The tokenizer has a list of rules, each for joining one pair. A rule's rank is its "
    "place in that list, and the lowest rank goes first. Under each final token is its id.",
    Matches: "An entry is a piece in the tokenizer's vocabulary. It tries all that is left of the "
    "word, then one letter less, until it finds an entry.",
    Lattice: "A path is one way to spell the word from the tokenizer's pieces. Each piece has a "
    "score, and the path whose scores add up highest wins.",
}
_JOBS = {
    "normalizer": "tidies characters",
    "pre-tokenizer": "cuts chunks that no token may cross",
    "model": "splits each chunk into tokens",
    "post-processor": "adds start and end tokens",
    "decoder": "turns the ids back into text",
}


def stepper(result: Trace, chunk: ChunkTrace, name: str) -> Block:
    """One chunk's picture, with buttons that walk through it; or why it is too large to draw."""
    try:
        svg = pictures.picture(chunk, result.label)
    except LimitError as error:
        return Note(str(error), "error")
    told = steps.narration(steps.steps(chunk, result.label))
    html = _STEPPER.format(alt=escape(steps.headline(result, chunk)), svg=svg)
    data = {"steps": told, "first": 0 if isinstance(chunk, Lattice) else len(told) - 1}
    return Picture(name, html, _beside("stepper.css"), _beside("stepper.js"), data)


def steps_report(result: Trace, chunks: Sequence[ChunkTrace], command: Sequence[str]) -> Report:
    """How each of some chunks became tokens."""
    sections = []
    for at, chunk in enumerate(chunks):
        name, told = f"steps-{at + 1}" if at else "steps", steps.steps(chunk, result.label)
        filled = [
            n for n in ("rank", "score", "id") if any(getattr(s, n) is not None for s in told)
        ]
        rows = [
            {"step": number, "split": spelled(step.labels)}
            | {column: getattr(step, column) for column in filled}
            | {"what happens": step.said}
            for number, step in enumerate(told, 0 if told[0].kind == "letters" else 1)
        ]
        table = Details("Every step", [Table(name, rows, {"score": "%.2f"})], printed=True)
        key = [Note(words) for kind, words in _HOW_TO_READ.items() if isinstance(chunk, kind)]
        blocks = [stepper(result, chunk, f"{name}-picture"), *([] if at else key), table]
        sections.append(Report(steps.headline(result, chunk), blocks))
    return Report(blocks=sections, method=_STEPS, command=command)


def stages_report(result: Stages, command: Sequence[str], pieces: bool = False) -> Report:
    """The text after each stage. `pieces` shows it as the vocabulary writes it."""
    rows = [
        {
            "stage": stage.name,
            "made of": ", ".join(stage.components) or "nothing",
            "did": stage.did,
            "result": spelled(item.label for item in stage.items),
        }
        for stage in result.stages
    ]
    picture = Picture("stages-picture", pipeline_html(result, pieces), _beside("pipeline.css"))
    table = Details("Every stage", [Table("stages", rows)], printed=True)
    return Report(_stages_headline(result), [picture, table], method=_STAGES, command=command)


def _stages_headline(result: Stages) -> str:
    """What the model receives, and whether the text survives."""
    back = "exactly the same text" if result.returns else "a different text"
    return (
        f"{names.short(result.tokenizer)} gives the model "
        f"{count(len(result.stages[3].items), 'token')}, and they turn back into {back}."
    )


def splits_report(result: Splits, command: Sequence[str] = (), name: str = "splits") -> Report:
    """The splits that were drawn, most frequent first."""

    rows = [
        {
            "split": spelled(split.labels),
            "usual": split.ids == result.usual.ids,
            "draws": split.count,
            "share %": round(100 * split.share.value, 2),
            "low %": round(100 * split.share.low, 2),
            "high %": round(100 * split.share.high, 2),
            **({} if split.exact is None else {"exact %": round(100 * split.exact, 3)}),
            "ids": " ".join(map(str, split.ids)),
        }
        for split in result.splits
    ]
    chart = Chart(f"{name}-chart", lambda: splits_chart(result), "How often each split was drawn")
    table = Table(name, rows, dict.fromkeys(("share %", "low %", "high %"), "%.2f"), printed=20)
    return Report(_splits_headline(result), [chart, table], method=_SPLITS, command=command)


def _splits_headline(result: Splits) -> str:
    """How often the usual split is drawn, and how many others there are."""
    usual = result.usual
    share = usual.share.value if usual.exact is None else usual.exact
    at = (
        f"If it skips {percent(result.strength)} of its merges at random"
        if result.setting == "dropout"
        else f"If it picks a split at random (α = {result.strength:g})"
    )
    kept = "whole" if len(usual.ids) == 1 else f"in its usual {count(len(usual.ids), 'token')}"
    word = excerpt(result.text.strip() or result.text)
    if not usual.ids:
        return f"{names.short(result.tokenizer)} drops “{word}”, so there is nothing to split."
    others = len(result.splits) - bool(usual.count)
    return (
        f"{at}, {names.short(result.tokenizer)} keeps “{word}” {kept} {percent(share)} of the "
        f"time. {count(result.draws, 'draw')} gave "
        f"{count(others, 'other split') if others else 'no other split'}."
    )


def study_report(result: Study) -> Report:
    """Tokens per word against vocabulary size, and every training run."""
    rows = [
        {
            "algorithm": trained.title,
            "asked": point.asked,
            "entries": point.size,
            "held-out tokens per word": round(point.held_out, 3),
            "training tokens per word": round(point.training, 3),
            "unknown tokens": point.unknown,
        }
        for trained in result.trained
        for point in trained.points
    ]
    chart = Chart("rates", lambda: study_chart(result), "Tokens per word against vocabulary size")
    key = Note(
        f"Solid lines: {result.held_out_words:,} words that it never saw. Dotted lines: the "
        f"{result.training_words:,} words that it was trained on. Trust the solid lines."
    )
    return Report(_study_headline(result), [chart, key, Table("sizes", rows)], method=_TRAINING)


def _study_headline(result: Study) -> str:
    """The best result on held-out text, beside the same tokenizer on the text that it saw."""
    # Unknown tokens make a count low by losing text. BPE here never has any.
    sound = [t for t in result.trained if t.points[-1].unknown <= result.held_out_words / 100]
    rates = {one.title: f"{one.points[-1].held_out:.2f}" for one in sound}
    fewest = min(rates.values(), key=float)
    best = [one for one in sound if rates[one.title] == fewest]
    titles, last = listed(one.title for one in best), best[0].points[-1]
    if len(best) == 1:
        said = (
            f"{titles} needs the fewest tokens on unseen text: {fewest} per word with "
            f"{last.size:,} entries, against {last.training:.2f} on its training text."
        )
    else:
        tie = "need the same number of" if len(best) == len(sound) else "tie for the fewest"
        said = f"{titles} {tie} tokens on unseen text: {fewest} per word."
    if any(one.algorithm == "wordpiece" for one in best):
        said += " But this WordPiece loses capitals and accents."
    lossy = [one.title for one in result.trained if one not in sound]
    return f"{said} Left out, as unknown tokens lose text: {listed(lossy)}." if lossy else said


def _beside(filename: str) -> str:
    return Path(__file__).with_name(filename).read_text(encoding="utf-8")


def pipeline_html(result: Stages, pieces: bool = False) -> str:
    """The stages from top to bottom. `pieces` shows text as the library holds it."""
    return f'<ol class="stages">{"".join(_stage(stage, pieces) for stage in result.stages)}</ol>'


def _stage(stage: Stage, pieces: bool) -> str:
    made_of = ", ".join(stage.components) or "This tokenizer has none"
    items = "".join(_item(item, pieces) for item in stage.items)
    return (
        f"<li><p><b>{stage.name.capitalize()}</b> <i>{_JOBS[stage.name]}</i></p>"
        f"<div>{items}</div><p><i>{escape(made_of)}:</i> {stage.did}.</p></li>"
    )


def _item(item: Item, pieces: bool) -> str:
    looks = {"token": item.id is not None, "special": item.special, "unknown": item.unknown}
    kinds = [look for look, applies in looks.items() if applies]
    number = "" if item.id is None else f"<small>{item.id}</small>"
    text = escape(shown(item.piece if pieces else item.label))
    return f'<span class="{" ".join(kinds)}"><bdi>{text}</bdi>{number}</span>'
