"""One split word as a sentence, a picture and JSON."""

from collections.abc import Sequence
from pathlib import Path

from tokviz.base.phrases import count
from tokviz.features.attention.split_word import AROUND, CLEARLY_MORE, TRIES, Shares, SplitWord
from tokviz.render.colours import CONTROL, series
from tokviz.render.document import text
from tokviz.render.report import Block, Details, Link, Note, Picture, Report, Sentence, Table
from tokviz.render.tables import Row
from tokviz.render.terminal import table_lines
from tokviz.text.visible import excerpt

_METHOD = f"""
To read a token, a model mixes in what it knows of other tokens. The share that each one gets is its
**attention**. A model does this many times over, in its **heads**, and each head has its own
habits.

The head shown here is the one that does most to join the split words of two sample sentences. Your
text has no part in that choice, since among so many heads one would suit any word by chance.

Any token looks at its neighbours. So the text runs {TRIES} more times, with a whole word from
sample prose in the place of each piece, and all else the same. The last piece is said to look back
at its word only if it does so more than in all {TRIES} tries, and by {100 * CLEARLY_MORE:.0f}
points more than their average. Many split words do not pass, because whole words that belong
together, such as “late summer”, are joined as well.

The model reads up to {AROUND} tokens on either side of the word. Where a head looks does not prove
that the model needs it. To test that, switch the head off under **Every head**.
"""
_CSS = Path(__file__).with_name("split_word.css").read_text(encoding="utf-8")
_COLUMNS = {
    "start": "to start and end tokens",
    "before": "to the text before",
    "rest": "to the rest of the word",
    "itself": "to itself",
    "after": "to the text after",
}
_WIDTHS = {"rest": 1.9, "itself": 1.5}  # of a box, beside 1 for the others
_MOST_CHIPS = 4
_FAINTEST = 0.005  # a share that would be written as 0% gets no arrow


def split_word_report(result: SplitWord) -> Report:
    """The sentence and its picture, then what they leave out."""
    rows = [
        {"piece": piece, **{_COLUMNS[place]: share for place, share in looks._asdict().items()}}
        for piece, looks in zip(result.pieces, result.looks, strict=True)
    ]
    blocks: list[Block] = [_picture(result), Sentence(_which_head(result))]
    if len(result.read) < result.tokens:
        blocks.append(
            Note(
                f"The model read the {len(result.read):,} tokens around this word, of the text's "
                f"{result.tokens:,}."
            )
        )
    else:
        settings = {"tab": "heads", "text": result.text, **result.head._asdict()}
        blocks.append(Link("See this head among all the others", "attention", settings))
    table = Table("pieces", rows, dict.fromkeys(_COLUMNS.values(), "percent"))
    blocks.append(Details("Where each piece looks", [table], printed=True))
    return Report(split_word_headline(result), blocks, method=_METHOD)


def split_word_headline(result: SplitWord) -> str:
    """Where the last piece looks. It is put down to the split only if no whole words do as much."""
    piece = f"In one head, the last piece of “{excerpt(result.word.text)}”"
    share = f"{result.last.rest:.0%} of its attention"
    if result.stands_out:
        return (
            f"{piece} looks back at the rest of its word: {share} goes there, against "
            f"{result.usual.rest:.0%} when whole words stand in its place."
        )
    said = f"{piece} gives {share} to the rest of its word"
    if not result.stand_ins:
        return f"{said}. This model has too few whole words to compare that with."
    usual = f"{result.usual.rest:.0%}"
    if result.last.rest < result.usual.rest + CLEARLY_MORE:
        same = result.last.rest > result.usual.rest - CLEARLY_MORE
        compared = "about as much as" if same else "less than"
        return f"{said}. That is {compared} whole words give in its place: {usual}."
    return (
        f"{said}. Whole words in its place give {usual} on average, but as much in "
        f"{result.matched} of {len(result.stand_ins)} tries, so the split may not be the reason."
    )


def _which_head(result: SplitWord) -> str:
    """One head is not the model, so the average of all stands beside it."""
    why = "the best at joining split words in other sentences" if result.ranked else "the first"
    said = (
        f"This is {result.head}: of {result.model.short}'s {count(result.heads, 'head')}, {why}. "
        f"Over all heads, the last piece gives {result.every_head:.0%} to the rest of its word"
    )
    if result.stand_ins:
        usual = sum(one.every_head for one in result.stand_ins) / len(result.stand_ins)
        said += f", against {usual:.0%} for whole words"
    if result.word.tokens[0] == 0 and result.model.kind == "causal":
        said += ". This word comes first, so it has no other word to look back at"
    return f"{said}."


def _picture(result: SplitWord) -> Picture:
    """The word, and beside it the whole words. Both have the same boxes in the same places."""
    sides = [("The split word", result.pieces, result.last, "rest of the word", series(0))]
    if result.stand_ins:
        title = f"Whole words in its place (average of {len(result.stand_ins)} tries)"
        # A word of one or two letters could pass for a piece.
        example = max(result.stand_ins, key=lambda one: min(4, *map(len, one.words)))
        sides.append((title, example.words, result.usual, "just before", CONTROL))
    html = "".join(_side(result, *side) for side in sides)
    printed: list[Row] = [
        {"": title, **{_COLUMNS[place]: share for place, share in looks._asdict().items()}}
        for title, _, looks, _, _ in sides
    ]
    lines = table_lines(Table("", printed, dict.fromkeys(_COLUMNS.values(), "percent")))
    return Picture("split-word", f'<div class="split-word">{html}</div>', _CSS, lines=lines)


def _side(
    result: SplitWord, title: str, pieces: Sequence[str], looks: Shares, rest: str, colour: str
) -> str:
    """A box for each place that the last piece can look, and an arrow as wide as its share."""
    word, looks_ahead = result.word, result.model.kind != "causal"
    earlier = list(pieces[:-1])
    if len(earlier) > _MOST_CHIPS:
        earlier[1 : 2 - _MOST_CHIPS] = ["…"]
    before, after = result.text[: word.start].split(), result.text[word.end :].split()
    # Each box is its place, what it shows, and what is written under its share.
    boxes = [("start", "", "start and end tokens" if looks_ahead else "start token")]
    if word.tokens[0] > 0:
        boxes.append(("before", "… " + text("".join(before[-1:])[-10:]), "text before"))
    boxes += [("rest", _chips(earlier), rest), ("itself", _chips(pieces[-1:]), "itself")]
    if looks_ahead and word.tokens[-1] + 1 < result.tokens:
        boxes.append(("after", text("".join(after[:1])[:10]) + " …", "text after"))
    source = [place for place, _, _ in boxes].index("itself")
    drawn = []
    for column, (place, shown, meaning) in enumerate(boxes):
        share = getattr(looks, place)
        if column != source and share >= _FAINTEST:
            drawn.append(_arrow(source, column, share))
        drawn.append(
            f'<div class="{place}" style="grid-column:{2 * column + 1} / span 2">'
            f"<p>{shown or '▶'}</p><b>{share:.0%}</b><small>{meaning}</small></div>"
        )
    # Two tracks a box, so that an arrow can run from the middle of one to the middle of another.
    tracks = " ".join(f"repeat(2, {_WIDTHS.get(place, 1)}fr)" for place, _, _ in boxes)
    return (
        f'<figure style="--ink:{colour}"><figcaption>{title}</figcaption>'
        f'<div class="boxes" style="grid-template-columns:{tracks}">{"".join(drawn)}</div></figure>'
    )


def _arrow(source: int, target: int, share: float) -> str:
    left, right = sorted((source, target))
    return (
        f'<i class="{"back" if target < source else "ahead"}" style="grid-column:{2 * left + 2} / '
        f"{2 * right + 2};--width:{1 + 9 * share:.1f}px;height:{20 + 16 * (right - left)}px;"
        f'opacity:{0.35 + 0.65 * share:.2f}"></i>'
    )


def _chips(pieces: Sequence[str]) -> str:
    return "".join(f"<bdi>{text(excerpt(piece, 14))}</bdi>" for piece in pieces)


def split_word_json(result: SplitWord) -> Row:
    """Where each piece looks, and the same for each try with whole words."""
    pieces = zip(result.pieces, result.looks, strict=True)
    return {
        "word": result.word.text,
        **result.head._asdict(),
        "stands_out": result.stands_out,
        "pieces": [{"label": label, **looks._asdict()} for label, looks in pieces],
        "controls": [{"words": one.words, **one.shares._asdict()} for one in result.stand_ins],
    }
