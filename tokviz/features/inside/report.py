"""Each result of the Inside page and of `tokviz trace` as a Report."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from tokviz.base.errors import LimitError
from tokviz.features.inside import pictures, pipeline, steps
from tokviz.features.inside.sampling import Splits
from tokviz.features.inside.stages import Stages
from tokviz.features.inside.study import Study
from tokviz.features.inside.trace import ChunkTrace, Trace
from tokviz.features.inside.unigram import Lattice
from tokviz.render.report import Block, Chart, Details, Note, Picture, Report, Table
from tokviz.tokens.spelling import spelled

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
        blocks = [stepper(result, chunk, f"{name}-picture"), table]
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
    picture = Picture("stages-picture", pipeline.to_html(result, pieces), _beside("pipeline.css"))
    table = Details("Every stage", [Table("stages", rows)], printed=True)
    return Report(result.headline, [picture, table], method=_STAGES, command=command)


def splits_report(result: Splits, command: Sequence[str] = (), name: str = "splits") -> Report:
    """The splits that were drawn, most frequent first."""

    def build() -> object:
        from tokviz.features.inside.charts import splits_chart

        return splits_chart(result)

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
    chart = Chart(f"{name}-chart", build, "How often each split was drawn")
    table = Table(name, rows, dict.fromkeys(("share %", "low %", "high %"), "%.2f"), printed=20)
    return Report(result.headline, [chart, table], method=_SPLITS, command=command)


def study_report(result: Study) -> Report:
    """Tokens per word against vocabulary size, and every training run."""
    from tokviz.features.inside.charts import study_chart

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
    return Report(result.headline, [chart, key, Table("sizes", rows)], method=_TRAINING)


def _beside(filename: str) -> str:
    return Path(__file__).with_name(filename).read_text(encoding="utf-8")
