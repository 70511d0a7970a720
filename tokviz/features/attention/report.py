"""One head among all, a respelled word and a head switched off, as Reports and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from tokviz.base.phrases import NAT, SLIGHT, count, how_likely, listed
from tokviz.features.attention import charts
from tokviz.features.attention.ablation import Ablation
from tokviz.features.attention.pictures import lines_picture, overview_picture, thumbnails
from tokviz.features.attention.ranking import HeadScore, Ranking
from tokviz.features.attention.respelling import HeadChange, Respelling
from tokviz.features.attention.weights import Attention, Axis, Heads, Level, Matrix
from tokviz.models.facts import model_json
from tokviz.models.heads import Head
from tokviz.render.report import Beside, Block, Chart, Details, Note, Report, Sentence, Table
from tokviz.render.tables import Row
from tokviz.text.visible import excerpt

_HEADS = """
A head's row says where one token looks, and sums to 1. At **word** level, weights are summed over
the pieces looked at and averaged over those looking, so rows still sum to 1. Heads with nothing to
do rest on the start token, and the end token if there is one. These are called the **sink**.

**within** is the share of a later piece's attention that goes to earlier pieces of its own word.
A head that always looks one token back would win on that alone, so the **control** is the same
head's mean weight at the same distances across word boundaries. **score** is the difference, and
**low** and **high** are its 95% interval from resampling the words. The best of many heads always
looks good, so it is named only if it beats every head in 95% of tries with the split words put in
random places. With few words, the winner can still change with the text. Attention is not proof of
cause: switch the head off to test it.

**P** and **I** do not depend on your text. The model reads random tokens, then the same again. A
previous-token head gives at least two thirds of its attention to the token just before. An
induction head gives as much to the token that followed this one the first time, which lets a model
copy a name that it has seen.
"""
_SPLIT = """
The text runs once with each spelling. **change** is the share of word-level attention that moves
(total variation), averaged over the words that can see the respelled one. Any other word would
move attention too, so the **control** swaps in the single-token words whose embeddings are nearest
to the whole spelling's. **score** is the difference. A head is named only if its score beats the
best that any head gets for one control word against the others. A new spelling can also change the
meaning, and a head that only looks one token back changes too, as its target now lies inside the
word.
"""
_OFF = """
The head's attention weights are set to zero, so it writes nothing, and the text is scored again.
**change** is the rise in the mean of minus the natural logarithm of each token's probability: above
0, the model predicts the text worse without the head. The **control** does the same to every other
head, one at a time, or to a fixed random sample when the text is long. Other heads can make up for
a missing one, so a small change does not prove that it is idle.
"""
_HEADS_KEY = (
    "“Within” is the share of attention that stays inside a split word, and “control” the share "
    "that other words get when they are as near. “Score” is the difference, likely to lie between "
    "“low” and “high”."
)
_SPLIT_KEY = (
    "“Change” is the share of attention that the spelling moves, and “control” the share that a "
    "similar word moves. “Score” is the difference."
)
_OFF_KEY = f"“Change” is the rise in surprise per token, in nats. {NAT}"
_HEADS_PRINTED = 5
_AROUND = 8  # tokens drawn on either side of a respelled word
_SAME_LOSS = 1e-5  # nats: two passes of one text can differ by this much


@dataclass(frozen=True)
class HeadView:
    """One head of one part of a model, and how it is drawn."""

    attention: Attention
    heads: Heads
    ranking: Ranking
    head: Head
    level: Level = "word"
    hide_sink: bool = False
    window: range | None = None

    @cached_property
    def matrix(self) -> Matrix:
        """The weights that are drawn."""
        return self.heads.matrix(self.head, self.level, self.hide_sink, self.window)


def heat_map(matrix: Matrix, name: str = "heat-map", beside: Matrix | None = None) -> Chart:
    """One head's weights, with the number on hover."""
    return Chart(name, partial(charts.heat_map, matrix, beside), "Where each row looks")


def heads_report(view: HeadView, pictures: dict[str, Any] | None = None) -> Report:
    """Every head, one in detail, and the ranking. A page keeps its `thumbnails` as `pictures`."""
    heads, head, ranking = view.heads, view.head, view.ranking
    pictures = pictures or thumbnails(heads, view.level, view.hide_sink)
    one: list[Block] = [Sentence(str(head).capitalize()), heat_map(view.matrix)]
    if view.window:
        outside = heads.share_outside(head, view.level, view.window)
        one.append(Note(f"These rows give {outside:.0%} of their attention to text not drawn."))
    blocks: list[Block] = [
        Beside([overview_picture(pictures, heads, ranking, head), Report(blocks=one)]),
        lines_picture(view.matrix, heads.part == "cross"),
        Note(sink_sentence(heads, head)),
    ]
    if ranking.heads:
        blocks.append(_ranking(ranking))
    blocks.append(Note(view.attention.model.summary))
    return Report(ranking_headline(ranking), blocks, method=_HEADS)


def _ranking(ranking: Ranking) -> Report:
    """The best heads beside their controls, and the head that the control unseats."""
    drawn, rivals = list(ranking.heads[: charts.HEADS_DRAWN]), ranking.uncontrolled
    if rivals[0] not in drawn:
        drawn.append(rivals[0])
    alt = ranking_headline(ranking)
    blocks: list[Block] = [Chart("heads", partial(charts.ranking_chart, drawn), alt)]
    if ranking.heads[0] not in rivals:
        blocks.append(Note(_no_control_sentence(ranking)))
    blocks.append(_figures("heads", [head._asdict() for head in ranking.heads], _HEADS_KEY))
    return Report(blocks=blocks, title="Which heads join split words")


def respelling_report(respelling: Respelling, head: Head, level: Level, hide_sink: bool) -> Report:
    """One head over both spellings on one colour scale, then the heads that change most."""
    spellings = (respelling.whole, respelling.split)
    matrices = []
    for one in spellings:
        window = range(one.word.tokens[0] - _AROUND, one.word.tokens[-1] + _AROUND + 1)
        matrices.append(one.heads.matrix(head, level, hide_sink, window))
    sides = []
    for side, (name, one) in enumerate(zip(("whole", "split"), spellings, strict=True)):
        pieces = " | ".join(one.heads.rows.labels[i].strip() for i in one.word.tokens[:12])
        chart = heat_map(matrices[side], name, matrices[1 - side])
        cut = f"is cut into {pieces}" if len(one.word.tokens) > 1 else "is one token"
        sides.append(Report(blocks=[Sentence(f"“{one.word.text[:40]}” {cut}"), chart]))
    changes = partial(charts.change_chart, respelling.heads[: charts.HEADS_DRAWN])
    headline = respelling_headline(respelling)
    blocks: list[Block] = [Beside(sides), Chart("changes", changes, headline)]
    if respelling.controls:
        blocks.append(Note(f"The similar words are {listed(respelling.controls)}."))
    blocks.append(_figures("changes", respelling_json(respelling)["heads"], _SPLIT_KEY))
    return Report(headline, blocks, method=_SPLIT)


def ablation_report(ablation: Ablation) -> Report:
    """The change with one head off, among that for other heads."""
    headline = ablation_headline(ablation)
    blocks: list[Block] = [Chart("off", partial(charts.ablation_chart, ablation), headline)]
    if later_pieces := _later_pieces_sentence(ablation):
        blocks.append(Sentence(later_pieces))
    if ablation.model.kind != "causal":
        blocks.append(Note(ablation.measure.meaning))
    blocks.append(_figures("off", _ablation_rows(ablation), _OFF_KEY))
    return Report(headline, blocks, method=_OFF)


def _figures(name: str, rows: list[Row], key: str) -> Details:
    """The columns have the names that JSON gives them, so `key` says what they mean."""
    table = Table(name, rows, printed=_HEADS_PRINTED, meanings={"control": "Other words (control)"})
    return Details("The figures", [Note(key), table], printed=True)


def matrix_rows(matrix: Matrix) -> list[Row]:
    """A row for each attending token or word. Headings are numbered, as names can repeat."""
    columns = zip(matrix.columns.indexes, matrix.columns.names, strict=True)
    headings = [f"{index} {name}" for index, name in columns]
    rows = zip(matrix.rows.indexes, matrix.rows.names, matrix.values.tolist(), strict=True)
    return [
        {"from": f"{index} {name}", **dict(zip(headings, values, strict=True))}
        for index, name, values in rows
    ]


def _ablation_rows(ablation: Ablation) -> list[Row]:
    """A row for each head switched off, the chosen one first, then by the size of the change."""
    pieces = ablation.piece_changes
    chosen, *others = [
        {
            **head._asdict(),
            "change": float(change),
            "change_later_pieces": None if pieces is None else float(pieces[index]),
        }
        for index, (head, change) in enumerate(zip(ablation.heads, ablation.changes, strict=True))
    ]
    return [chosen, *sorted(others, key=lambda row: -abs(row["change"] or 0))]


def attention_json(view: HeadView) -> Row:
    """One head's matrix, and the ranking. Cross attention names its rows under `decoder`."""
    heads, head = view.heads, view.head
    at, learned = heads.place(head), heads.learned_sink_share()
    payload = {
        **model_json(view.attention.model),
        "part": heads.part,
        **head._asdict(),
        **_axis_json(heads.columns),
        "matrix": heads.matrix(head).values,
        "sink_share": float(heads.sink_share()[at]),
        "learned_sink_share": None if learned is None else float(learned[at]),
        "layers": heads.layers,
        "previous_token_heads": _habit_rows(heads, "previous_token"),
        "induction_heads": _habit_rows(heads, "induction"),
        "shipped_words": view.ranking.shipped_words,
        "heads": view.ranking.heads,
        "not_ranked": view.ranking.reason,
    }
    if heads.part == "cross":
        payload["decoder"] = _axis_json(heads.rows)
    if view.level == "token":
        payload["token_matrix"] = heads.weights[at]
    return payload


def ablation_json(ablation: Ablation) -> Row:
    """The loss with all heads on, and its change with each one off."""
    chosen, *others = _ablation_rows(ablation)
    baseline = float(ablation.baseline.mean())
    return {"measure": ablation.measure.name, "loss": baseline, **chosen, "others": others}


def respelling_json(respelling: Respelling) -> Row:
    """The two spellings, and the heads that change most."""
    return {
        "whole": respelling.whole.word.text,
        "split": respelling.split.word.text,
        "controls": respelling.controls,
        "heads": [head._asdict() for head in respelling.heads],
    }


def _habit_rows(heads: Heads, habit: str) -> list[Row]:
    return [{**head._asdict(), "share": share} for head, share in heads.with_habit(habit).items()]


def _axis_json(axis: Axis) -> Row:
    return {"ids": axis.ids, "word_ids": axis.word_ids, "words": axis.names("word")}


def ranking_headline(ranking: Ranking) -> str:
    """The heads that join split words, if chance could not have picked them."""
    if ranking.reason:
        return ranking.reason
    shown = ranking.winners or ranking.heads[:1]
    figures = (
        f"a word's later pieces give {_shares(head.within for head in shown)} of their attention "
        f"to its earlier ones, against {_shares(head.control for head in shown)} between "
        "neighbouring words"
    )
    if ranking.winners:
        does = "does" if len(shown) == 1 else "do"
        said = f"{_named(shown).capitalize()} {does} most to join split words: {figures}."
    else:
        said = f"No head clearly joins split words here. At best, and it may be chance, {figures}."
    if not ranking.shipped_words:
        return said
    return (
        f"{said} This text has only {count(ranking.words, 'split word')}, so "
        f"{ranking.shipped_words} more from sample sentences were counted too."
    )


def _no_control_sentence(ranking: Ranking) -> str:
    """The heads that the control unseats."""
    rivals = ranking.uncontrolled
    return (
        f"Counting only attention inside words, {_named(rivals)} would win with "
        f"{rivals[0].within:.0%}. But {'it gives' if len(rivals) == 1 else 'they give'} "
        f"{_shares(head.control for head in rivals)} to other words that are as near."
    )


def sink_sentence(heads: Heads, head: Head) -> str:
    """The sinks' shares, in a line or two."""
    shares, at = heads.sink_share(), heads.place(head)
    labels = listed(heads.columns.labels[index] for index in heads.columns.sinks)
    said = (
        f"A head with nothing to do rests its attention on {labels}, which is called the “sink”. "
        f"That takes {shares[at]:.0%} of this head's attention, and {shares.mean():.0%} over all."
    )
    if (learned := heads.learned_sink_share()) is None:
        return said
    return (
        f"{said} This model also has a learned sink, which is no token, so its rows sum to "
        f"less than 1. That takes {learned[at]:.0%} of this head's attention, and "
        f"{learned.mean():.0%} over all."
    )


def ablation_headline(ablation: Ablation) -> str:
    """What the text loses without the head, and where that stands among the other heads."""
    changes = ablation.changes
    effect = f"{ablation.model.short} finds the average token {how_likely(float(changes[0]))}"
    if abs(changes[0]) < SLIGHT:
        effect = "almost nothing changes"
    said = f"With {ablation.heads[0]} off, {effect}."
    if len(changes) == 1:
        return said
    drawn = "" if len(changes) == ablation.total else " drawn at random"
    return f"{said} Of {count(len(changes) - 1, 'other head')}{drawn}, {_rivals(changes)}."


def _later_pieces_sentence(ablation: Ablation) -> str | None:
    """The same for the later pieces of split words alone, if there are any."""
    if (changes := ablation.piece_changes) is None or len(changes) < 2:
        return None
    return (
        f"Counting only the later pieces of split words, each is {how_likely(changes[0])}. "
        f"Of the other heads, {_rivals(changes)}."
    )


def respelling_headline(respelling: Respelling) -> str:
    """The heads that the spelling moves, if they move more than for just another word."""
    whole, split = (
        f"“{excerpt(one.word.text)}” ({count(len(one.word.tokens), 'token')})"
        for one in (respelling.whole, respelling.split)
    )
    opening, top = f"When {whole} is written {split}", respelling.winners
    if not top:
        beside = " more than it does for a similar word" if respelling.controls else ""
        return f"{opening}, no head clearly changes{beside}."
    moves, its = ("moves", "its") if len(top) == 1 else ("move", "their")
    said = f"{opening}, {_named(top)} {moves} {_shares(h.change for h in top)} of {its} attention"
    if not respelling.controls:
        return f"{said}. No similar word of one token was found to compare that with."
    control = _shares(head.control or 0 for head in top)
    return f"{said}, against {control} for a similar word of one token."


def _named(heads: Sequence[HeadScore | HeadChange]) -> str:
    """A head's name has a comma in it, so a longer list is parted by "and" throughout."""
    return " and ".join(str(head.which) for head in heads)


def _shares(shares: Iterable[float]) -> str:
    """One figure for heads that agree, or else each head's own."""
    written = [f"{share:.0%}" for share in shares]
    return written[0] if len(set(written)) == 1 else listed(written)


def _rivals(changes: np.ndarray) -> str:
    """How many of the other heads change the loss more than the first, and how many as much."""
    beyond = np.abs(changes[1:]) - abs(changes[0])
    more, same = int((beyond > _SAME_LOSS).sum()), int((np.abs(beyond) <= _SAME_LOSS).sum())
    said = f"{more or 'none'} made a bigger difference"
    return f"{said}, and {same} made the same" if same else said
