"""A word emerging layer by layer: a table of its nearest words, and charts against the layer."""

from collections.abc import Sequence
from pathlib import Path

from tokviz.features.attention.assembly.cuts import Cut
from tokviz.features.attention.assembly.word import Assembly, Neighbours, Parting, Survey
from tokviz.render.charts import Figure, chart_text, figure
from tokviz.render.colours import CONTROL, series
from tokviz.render.document import text
from tokviz.render.report import Picture, Table
from tokviz.render.terminal import table_lines

_CSS = Path(__file__).with_name("ladder.css").read_text(encoding="utf-8")
_SHOWN = 4  # of the nearest words
_LADDER_ROWS = 13


def ladder(assembly: Assembly) -> Picture:
    """The whole word is marked wherever it is among the nearest."""
    sides = list(zip(assembly.layers, assembly.control_layers, strict=True))
    rows = "".join(
        f'<tr><th scope="row">{layer or "input"}</th>'
        f"{''.join(_cell(side, assembly.word) for side in sides[layer])}</tr>"
        for layer in _drawn_layers(assembly)
    )
    html = (
        "<table><caption>The whole words that the last piece is most like, the closest first"
        f"</caption><tr><th>Layer</th><th>{_pieces(assembly.cut)}</th>"
        f'<th class="control">Wrong first piece: {_pieces(assembly.control)}</th></tr>'
        f"{rows}</table>"
    )
    printed = [
        {
            "layer": layer,
            "rank": own.rank,
            f"{assembly.cut} is most like": own.nearest[:3],
            "rank with the wrong first piece": control.rank,
            f"{assembly.control} is most like": control.nearest[:3],
        }
        for layer, (own, control) in enumerate(sides)
    ]
    filled = [{key: value for key, value in row.items() if value is not None} for row in printed]
    return Picture("ladder", html, _CSS, lines=table_lines(Table("ladder", filled)))


def _drawn_layers(assembly: Assembly) -> list[int]:
    """Evenly spaced layers of a deep model, and the one that the headline names."""
    last = len(assembly.layers) - 1
    even = {round(last * row / (_LADDER_ROWS - 1)) for row in range(_LADDER_ROWS)}
    return sorted(even | {assembly.key_layer or 0})


def _pieces(cut: Cut) -> str:
    return "".join(f'<bdi class="piece">{text(piece)}</bdi>' for piece in cut.pieces)


def _cell(neighbours: Neighbours, word: str) -> str:
    shown = (
        f"<{'mark' if near == word else 'span'} title='cosine {cosine:.2f}'>{text(near)}"
        f"</{'mark' if near == word else 'span'}>"
        for near, cosine in zip(neighbours.nearest[:_SHOWN], neighbours.cosines, strict=False)
    )
    return f"<td>{' '.join(shown)}</td>"


def rank_chart(assembly: Assembly) -> Figure:
    """First place is at the top, so a word that arrives rises."""
    own, control = ([n.rank for n in side] for side in (assembly.layers, assembly.control_layers))
    names = chart_text(str(assembly.cut)), f"Wrong first piece: {chart_text(str(assembly.control))}"
    made = _by_layer(
        f"Rank of “{chart_text(assembly.word[:20])}” (1 is closest)", own, control, names
    )
    return made.update_yaxes(type="log", autorange="reversed", tickvals=[1, 3, 10, 30, 100, 1000])


def parting_chart(cut: Cut, parting: Parting) -> Figure:
    """The controls are a band. A word that parts from them drops out of it."""
    made = figure("Layer (0 is the input)", "Likeness to the made-up words", hovermode="x unified")
    edge = {"mode": "lines", "line": {"color": CONTROL, "dash": "dash"}}
    made.add_scatter(y=parting.controls.max(axis=1), name="Highest", showlegend=False, **edge)
    made.add_scatter(
        y=parting.controls.min(axis=1),
        name="Made-up words: the wrong first piece",
        fill="tonexty",
        fillcolor="rgba(138,143,152,0.2)",
        **edge,
    )
    name = chart_text(str(cut))
    made.add_scatter(y=parting.word, name=name, mode="lines+markers", line_color=series(0))
    if apart := parting.layers:
        made.add_vline(apart.start, line={"color": series(0), "dash": "dot"})
    made.update_yaxes(hoverformat=".3f")
    return made.update_xaxes(dtick=1 + len(parting.word) // 14, zeroline=False)


def survey_chart(survey: Survey) -> Figure:
    """The share of words recognised."""
    names = "Cut in two", "With the wrong first piece"
    made = _by_layer("Words recognised", survey.found.tolist(), survey.control.tolist(), names)
    return made.update_yaxes(range=[0, 1.03], tickformat=".0%")


def _by_layer(
    title: str, own: Sequence[object], control: Sequence[object], names: tuple[str, str]
) -> Figure:
    made = figure("Layer (0 is the input)", title, hovermode="x unified")
    made.add_scatter(y=own, name=names[0], mode="lines+markers", line_color=series(0))
    made.add_scatter(y=control, name=names[1], mode="lines", line_color=CONTROL, line_dash="dash")
    return made.update_xaxes(dtick=1 + len(own) // 14, zeroline=False)
