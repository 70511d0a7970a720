"""Run a model once, and keep the weights of every head."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.base.progress import Progress, part, silent
from tokviz.features.attention.habits import habits_of
from tokviz.features.attention.ranking import FEWEST_WORDS
from tokviz.features.attention.weights import Attention, Axis, Heads
from tokviz.models.heads import Part
from tokviz.models.info import describe
from tokviz.models.passage import Passage, read_passage

if TYPE_CHECKING:
    from tokviz.models.loaded import LoadedModel

ANSWER_TOKENS = 24


def attend(
    text: str, model: str, answer: str | None = None, progress: Progress = silent
) -> Attention:
    """All attention weights for a text.

    An encoder-decoder's decoder reads `answer`, or else the start of the model's own greedy one;
    if the model writes nothing, it reads the text.
    """
    kind = describe(model).kind
    if answer and kind != "encoder-decoder":
        raise TokvizError(
            f"{names.short(model)} is a {kind} model, with no decoder to read an answer. "
            "Leave the answer out."
        )
    passage = _within_limit(text, model, "The text")

    from tokviz.models.attention_passes import greedy_answer
    from tokviz.models.loading import load_model

    loaded = load_model(model, part(progress, 0, 0.4))
    progress(0.4, f"Running {loaded.facts.short}")
    written = None
    if kind == "encoder-decoder":
        answer = answer or greedy_answer(loaded, input_axis(loaded, passage).ids, ANSWER_TOKENS)
        written = _within_limit(answer or text, model, "The answer")
    attention = capture(loaded, passage, written)
    progress(0.7, f"Running {loaded.facts.short}")
    parts = {name: _helped(loaded, heads) for name, heads in attention.parts.items()}
    reading = attention.heads().part
    parts[reading] = replace(parts[reading], habits=habits_of(loaded))
    return replace(attention, parts=parts)


def capture(model: "LoadedModel", passage: Passage, answer: Passage | None = None) -> Attention:
    """One pass. Without an answer, an encoder-decoder gives its encoder's weights alone."""
    from tokviz.models import attention_passes as passes
    from tokviz.models.rows import decoder_start

    read = written = input_axis(model, passage)
    if answer is not None:
        written = Axis.around(answer, model.tokenizer, decoder_start(model), ())
        model.facts.require_fit(len(written.ids), "The answer")
        model.require_known(written.ids)
    decoder_ids = written.ids if answer else ()
    axes = {"decoder": (written, written), "cross": (written, read)}
    eager = model.shell(eager=True)
    size = passes.weight_bytes(passes.head_counts(eager), len(read.ids), len(decoder_ids))
    with passes.room_for_weights(model, size, len(read.ids)):
        parts = {
            name: Heads(
                name,
                *axes.get(name, (read, read)),
                layers=passes.layer_numbers(model, len(layers)),
                weights=passes.as_array(layers),
            )
            for name, layers in passes.layer_weights(eager, read.ids, decoder_ids).items()
            if answer or name not in axes
        }
    text = passage.tokenization.text
    return Attention(model.facts, text, parts, answer.tokenization.text if answer else None)


def input_axis(model: "LoadedModel", passage: Passage) -> Axis:
    """The tokens that the model receives for a passage, which must fit it."""
    axis = Axis.around(passage, model.tokenizer, model.start_ids, model.end_ids)
    model.facts.require_fit(len(axis.ids))
    model.require_known(axis.ids)
    return axis


def _helped(model: "LoadedModel", heads: Heads) -> Heads:
    """Add the shipped sentences' weights, where a text has split words but too few to rank by."""
    if heads.part == "cross" or not 0 < len(heads.rows.fragmented) < FEWEST_WORDS:
        return heads
    return replace(heads, helpers=shipped_heads(model, heads.part))


def shipped_heads(model: "LoadedModel", part: Part | None = None) -> tuple[Heads, ...]:
    """One part's weights for each of the shipped sentences, which are full of split words."""
    lines = asset_text("samples/split_words.txt").splitlines()
    passages = [read_passage(line, model.tokenizer) for line in lines]
    return tuple(
        capture(model, one, one if part == "decoder" else None).heads(part)
        for one in passages
        if len(one.ids) + len(model.start_ids) + len(model.end_ids) <= model.context
    )


def _within_limit(text: str, model: str, subject: str) -> Passage:
    passage = read_passage(text, model, subject)
    limits.ATTENTION_TOKENS.check(len(passage.ids), subject)
    return passage
