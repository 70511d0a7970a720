"""The effect of another spelling, as a Report and as JSON."""

from tokviz.base.phrases import count, how_likely
from tokviz.models.facts import model_json
from tokviz.models.variant import Change, VariantEffect
from tokviz.render.charts import Figure
from tokviz.render.curves import bars
from tokviz.render.report import (
    Beside,
    Block,
    Chart,
    Details,
    Note,
    Report,
    Sentence,
    Table,
    Tokens,
)
from tokviz.render.tables import Row
from tokviz.render.tokenview import view_of
from tokviz.text.visible import visible

METHOD = """
Spellings are compared by the **probability of the whole text**, since an average would flatter the
one with more, and easier, tokens. The tables give its natural logarithm. A token added at the end
can only lower it, so there the next token says more. How much the guess at the next token
**changes** is the share of probability that goes to other tokens (total variation distance).

The **control** shows how far the same figures move for a change that means nothing. It leaves the
spelling alone, and puts the text after a paragraph of unrelated prose: once after the last 16
tokens and once after the last 32, for each of four paragraphs.
"""
_ROUNDING = 1e-4  # of probability: what float32 moves between two passes over one input


def variant_report(
    effect: VariantEffect, headings: tuple[str, str] = ("Original", "Variant")
) -> Report:
    """The change in tokens, beside the change in predictions."""
    blocks: list[Block] = [Note(caution, "warning") for caution in effect.cautions]
    if effect.model.kind != "causal":
        blocks.append(Note(effect.measure.meaning))
    view = view_of([passage.tokenization for passage in effect.passages], headings=list(headings))
    chart = Chart("variant", lambda: _chart(effect, headings), "Likely next tokens after each")
    likely = [{**t._asdict(), "label": visible(t.label, spaces=True)} for t in effect.next_tokens]
    figures = [
        Table("variant-totals", _total_rows(effect, headings), {"next_token_moved": "percent"}),
        Table("next-tokens", likely),
    ]
    blocks += [
        Beside([Tokens("variant", view), chart]),
        Sentence(next_token_sentence(effect)),
        Details("The figures", figures, printed=True),
        Details("Where in the text it changes", [Table("stretches", _stretch_rows(effect))]),
        Note(effect.model.summary),
    ]
    return Report(variant_headline(effect), blocks, method=METHOD)


def variant_headline(effect: VariantEffect) -> str:
    """The result in one line."""
    original, variant = (passage.ids for passage in effect.passages)
    if original == variant:
        return f"Both versions give the same tokens: {effect.model.short} sees no difference."
    tokens = f"takes {count(len(variant), 'token')} instead of {len(original):,}"
    if len(original) == len(variant):
        tokens = f"also takes {count(len(variant), 'token')}"
    return (
        f"The second version {tokens}, and {effect.model.short} finds it "
        f"{how_likely(-effect.change.log_probability)}."
    )


def next_token_sentence(effect: VariantEffect) -> str:
    """How far the next token's probabilities move, beside the control."""
    if (change := _share(effect.change.moved)) == "0%":
        return "The model's guess at the next token does not change."
    said = f"The model's guess at the next token changes by {change}."
    if not effect.controls:
        return said
    moved = sorted(control.moved for control in effect.controls)
    span = " to ".join(dict.fromkeys(map(_share, (moved[0], moved[-1]))))
    said += f" For comparison, a little more unrelated prose in front changes it by {span}."
    if effect.change.moved <= moved[-1]:
        said += " So this change does not stand out."
    return said


def _share(moved: float) -> str:
    return "under 1%" if _ROUNDING < moved < 0.01 else f"{moved:.0%}"


def variant_json(effect: VariantEffect) -> Row:
    """The effect of a variant, with its controls."""
    original, variant = (
        {"ids": passage.ids, "log_probability": total}
        for passage, total in zip(effect.passages, effect.log_probabilities, strict=True)
    )
    return {
        **model_json(effect.model),
        "measure": effect.measure.name,
        "original": original,
        "variant": variant,
        "change": effect.change,
        "controls": effect.controls,
        "next_tokens": effect.next_tokens,
    }


def _chart(effect: VariantEffect, headings: tuple[str, str]) -> Figure:
    _, labels, *heights = zip(*effect.next_tokens, strict=True)
    made = bars(labels, "Chance of coming next", list(zip(headings, heights, strict=True)), ".2%")
    return made.update_yaxes(tickformat=".0%")


def _total_rows(effect: VariantEffect, headings: tuple[str, str]) -> list[Row]:
    before, after = (len(passage.ids) for passage in effect.passages)
    totals = effect.log_probabilities
    changes: list[tuple[str, int, float | None, Change]] = [
        (headings[0], before, totals[0], Change(0, 0, 0)),
        (headings[1], after, totals[1], effect.change),
    ]
    for number, control in enumerate(effect.controls, 1):
        changes.append((f"More unrelated prose in front ({number})", before, None, control))
    return [
        {
            "text": name,
            "tokens": tokens,
            "log_probability": total,
            "change": float(change.log_probability),
            "next_token_moved": float(change.moved),
        }
        for name, tokens, total, change in changes
    ]


def _stretch_rows(effect: VariantEffect) -> list[Row]:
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
