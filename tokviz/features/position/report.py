"""Rows for tables, and the objects that `tokviz position --json` prints."""

from tokviz.features.position.cost import Cost
from tokviz.features.position.cuts import Cuts
from tokviz.models.facts import model_json
from tokviz.models.sweep.curves import Sweep
from tokviz.models.two_models import TwoModels
from tokviz.models.variant import Change, VariantEffect
from tokviz.render.tables import Row
from tokviz.text.visible import excerpt, visible
from tokviz.tokens.words import Word

SPELLINGS = ("original", "variant")


def point_rows(sweep: Sweep, word: Word | None = None) -> list[Row]:
    """A row for each offset, for the whole text or one word."""
    loss = sweep.curve("loss", word)
    columns = {"loss": loss.mean}
    if sweep.mode == "filler":
        columns |= {"loss_low": loss.low, "loss_high": loss.high}
    if word is None and sweep.together is not None:
        columns["loss_together"] = sweep.together
    if word is not None:
        columns["change"] = sweep.change("loss", [word]).mean
        if controls := sweep.controls(word):
            columns["control_change"] = sweep.change("loss", controls).mean
    columns |= {name: sweep.curve(name, word).mean for name in ("divergence", "drift")}
    return [
        {"offset": offset, **{name: float(values[point]) for name, values in columns.items()}}
        for point, offset in enumerate(sweep.offsets)
    ]


def prediction_rows(sweep: Sweep, word: Word | None = None) -> list[Row]:
    """The likeliest tokens in place of a word, or after the text, at each offset."""
    return [
        {"offset": offset, "rank": rank, **prediction._asdict()}
        for point, offset in enumerate(sweep.offsets)
        for rank, prediction in enumerate(sweep.predictions(point, word), 1)
    ]


def sweep_json(sweep: Sweep, word: Word | None = None) -> Row:
    """A sweep, with one word's curve if a word is given."""

    def points(chosen: Word | None) -> list[Row]:
        rows = enumerate(point_rows(sweep, chosen))
        return [{**row, "top": sweep.predictions(point, chosen)} for point, row in rows]

    payload = {
        **model_json(sweep.model),
        "mode": sweep.mode,
        "measure": sweep.measure.name,
        "ids": sweep.passage.ids,
        "points": points(None),
    }
    if word is not None:
        controls = [control.text for control in sweep.controls(word)]
        payload["word"] = {"text": word.text, "controls": controls, "points": points(word)}
    return payload


def surprisal_rows(pair: TwoModels) -> list[Row]:
    """A row for each word, with each model's bits and tokens."""
    return [
        {
            "word": word.text,
            **{f"bits, {name}": bits for name, bits in zip(pair.names, word.bits, strict=True)},
            **{f"tokens, {name}": n for name, n in zip(pair.names, word.tokens, strict=True)},
        }
        for word in pair.words
    ]


def two_models_json(pair: TwoModels) -> Row:
    """The first model's sweep, with the second's under `against`."""
    first, second = (
        {**sweep_json(sweep), "bits_per_byte": total}
        for sweep, total in zip(pair.sweeps, pair.bits_per_byte, strict=True)
    )
    words = [{"text": word.text, "bits": word.bits, "tokens": word.tokens} for word in pair.words]
    return {**first, "against": second, "words": words}


def effect_rows(effect: VariantEffect) -> list[Row]:
    """The original, the variant, and each control: totals, and how far the next token moves."""
    before, after = (len(passage.ids) for passage in effect.passages)
    changes = [("Original", before, Change(0, 0, 0)), ("Variant", after, effect.change)]
    changes += [
        (f"Control: after filler {n}", before, one) for n, one in enumerate(effect.controls, 1)
    ]
    return [
        {
            "text": name,
            "tokens": tokens,
            "log_probability": effect.log_probabilities[0] + change.log_probability,
            "next_token_moved": float(change.moved),
        }
        for name, tokens, change in changes
    ]


def stretch_rows(effect: VariantEffect) -> list[Row]:
    """Each aligned stretch of the two spellings, and the change in its log-probability."""
    return [
        {
            "original": visible(stretch.texts[0], spaces=True),
            "variant": visible(stretch.texts[1], spaces=True),
            "tokens_before": stretch.tokens[0],
            "tokens_after": stretch.tokens[1],
            "log_probability_before": stretch.log_probabilities[0],
            "log_probability_after": stretch.log_probabilities[1],
            "change": stretch.log_probabilities[1] - stretch.log_probabilities[0],
        }
        for stretch in effect.stretches
    ]


def variant_json(effect: VariantEffect) -> Row:
    """The effect of a variant, with its controls."""
    spellings = {
        name: {"ids": passage.ids, "log_probability": total}
        for name, passage, total in zip(
            SPELLINGS, effect.passages, effect.log_probabilities, strict=True
        )
    }
    return {
        **model_json(effect.model),
        "measure": effect.measure.name,
        **spellings,
        "change": effect.change,
        "controls": effect.controls,
        "next_tokens": effect.next_tokens,
    }


def cut_rows(cuts: Cuts) -> list[Row]:
    """A row for each tokenizer, with the start of what it loses."""
    return [
        {
            "tokenizer": name,
            "tokens": cut.tokens,
            "lost_tokens": cut.lost_tokens,
            "lost_words": cut.lost_words,
            "cut_at": cut.at,
            "cut_inside": cut.inside,
            "lost": excerpt(cuts.text[cut.at :]),
        }
        for name, cut in zip(cuts.names, cuts.cuts, strict=True)
    ]


def cuts_json(cuts: Cuts) -> Row:
    """Each tokenizer's cut, with all that it loses."""
    rows = [
        {**row, "tokenizer": cut.tokenizer, "lost": cuts.text[cut.at :]}
        for row, cut in zip(cut_rows(cuts), cuts.cuts, strict=True)
    ]
    return {"window": cuts.window, "cuts": rows}


def cost_rows(cost: Cost) -> list[Row]:
    """A row for each length."""
    return [point._asdict() for point in cost.points]


def cost_json(cost: Cost) -> Row:
    """Time and memory by length."""
    return {**model_json(cost.model), "device": cost.model.device, "lengths": cost_rows(cost)}
