"""Rows for tables, and the object that `tokviz attention --json` prints."""

from collections.abc import Sequence

from tokviz.features.attention.ablation import Ablation
from tokviz.features.attention.ranking import HeadScore, Ranking
from tokviz.features.attention.record import Attention, Axis, Heads, Matrix
from tokviz.features.attention.respelling import HeadChange, Respelling
from tokviz.models.facts import model_json
from tokviz.models.heads import Head
from tokviz.render.tables import Row


def matrix_rows(matrix: Matrix) -> list[Row]:
    """A row for each attending token or word. Headings are numbered, as names can repeat."""
    columns = zip(matrix.columns.indexes, matrix.columns.names, strict=True)
    headings = [f"{index} {name}" for index, name in columns]
    rows = zip(matrix.rows.indexes, matrix.rows.names, matrix.values.tolist(), strict=True)
    return [
        {"from": f"{index} {name}", **dict(zip(headings, values, strict=True))}
        for index, name, values in rows
    ]


def head_rows(heads: Sequence[HeadScore] | Sequence[HeadChange]) -> list[Row]:
    """A row for each ranked head."""
    return [head._asdict() for head in heads]


def ablation_rows(ablation: Ablation) -> list[Row]:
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


def attention_json(
    attention: Attention, heads: Heads, head: Head, ranking: Ranking, tokens: bool = False
) -> Row:
    """One head's matrix, and the ranking. Cross attention names its rows under `decoder`."""
    payload = {
        **model_json(attention.model),
        "part": heads.part,
        **head._asdict(),
        **_axis_json(heads.columns),
        "matrix": heads.matrix(head).values,
        "sink_share": float(heads.sink_share()[head]),
        "heads": head_rows(ranking.heads),
        "not_ranked": ranking.reason,
    }
    if heads.part == "cross":
        payload["decoder"] = _axis_json(heads.rows)
    if tokens:
        payload["token_matrix"] = heads.weights[head]
    return payload


def ablation_json(ablation: Ablation) -> Row:
    """The loss with all heads on, and its change with each one off."""
    chosen, *others = ablation_rows(ablation)
    baseline = float(ablation.baseline.mean())
    return {"measure": ablation.measure.name, "loss": baseline, **chosen, "others": others}


def respelling_json(respelling: Respelling) -> Row:
    """The two spellings, and the heads that change most."""
    return {
        "whole": respelling.whole.word.text,
        "split": respelling.split.word.text,
        "controls": respelling.controls,
        "heads": head_rows(respelling.heads),
    }


def _axis_json(axis: Axis) -> Row:
    return {"ids": axis.ids, "word_ids": axis.word_ids, "words": axis.names("word")}
