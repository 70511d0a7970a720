"""One word's assembly, and the survey, as Reports and as JSON."""

import math
from functools import partial

from tokviz.base import phrases
from tokviz.features.attention.assembly import pictures
from tokviz.features.attention.assembly.cuts import CONTEXT, LONG
from tokviz.features.attention.assembly.pictures import ladder
from tokviz.features.attention.assembly.word import CONTROLS, Assembly, Parting, Survey, best_share
from tokviz.models.facts import model_json
from tokviz.render.report import Block, Chart, Details, Note, Report, Table
from tokviz.render.tables import Row

_STATES = f"""
At each layer, a model holds a list of numbers for each token: its **state**. Layer 0 is the
embeddings, where a piece knows nothing of its neighbours. Every word here, whole or split, follows
“{CONTEXT}”, and a split word's state is that of its last piece.

Likeness is the **cosine** of the angle between two states of the same layer. Both are centred
first: whole words by their mean, and split words by the mean of common words cut in two. That
takes away what all words share, such as their position.

The **control** keeps the later pieces, and takes its first piece from another word at random. It
shows what the last piece gives away by itself. A likeness does not prove that the model uses it.
"""
_WORD = f"""
The whole words are common English words that are one token in this model, and the word itself if it
is one. The control that is shown is one draw, so it is partly luck.

A word with no token of its own has no whole form to arrive at. It gets up to {CONTROLS} controls,
and each state's mean cosine to all the others is taken. The word is **read differently** where
its own is lower than any of theirs, and stays so for a third of the layers. That shows that its
first piece matters more than just any would; it does not show that the model knows the word. If the
later pieces give the word away, as “opotamus” can, the controls are read as the word too.
"""
_SURVEY = f"""
The survey takes the commonest single-token words of {LONG} letters or more, then shorter ones if it
needs them, and cuts each as near its middle as the vocabulary allows. A word is **recognised** if,
of all the surveyed words, its own whole form is the most alike. That is easier with fewer words,
and with longer ones.
"""
_KEY = "“Control” is the same measurement with the wrong first piece."
_MEANINGS = {
    key: f"Wrong first piece ({key.replace('_', ' ')})"
    for key in (
        "control",
        "control_rank",
        "control_nearest",
        "control_likeness_low",
        "control_likeness_high",
    )
}


def word_headline(assembly: Assembly) -> str:
    """Where the word is put together, if the control lets us say so."""
    if assembly.parting:
        return _parting_headline(assembly, assembly.parting)
    name, cut, word = assembly.model.short, assembly.cut, assembly.word
    layer, among = assembly.key_layer or 0, f"of {assembly.pool:,} whole words"
    rank, control = assembly.layers[layer].rank, assembly.control_layers[layer].rank
    if rank != 1:
        said = (
            f"{name} never quite puts “{cut}” back together: “{word}” comes closest at layer "
            f"{layer}, as number {rank:,} {among}."
        )
    elif control == 1:
        return (
            f"{name} does not need the first piece of “{cut}”. At layer {layer}, its last piece is "
            f"most like “{word}”, and so is that of “{assembly.control}”."
        )
    else:
        said = (
            f"By layer {layer}, {name} has put “{cut}” back together: {among}, its last piece is "
            f"now most like “{word}”."
        )
    return f"{said} With the wrong first piece (“{assembly.control}”), it is number {control:,}."


def _parting_headline(assembly: Assembly, parting: Parting) -> str:
    opening = f"{assembly.model.short} has no single token for “{assembly.word}”"
    controls = phrases.count(parting.controls.shape[1], "made-up word")
    controls += f" with the wrong first piece, such as “{assembly.control}”"
    if not (apart := parting.layers):
        return (
            f"{opening}, and no layer can be named at which it puts the word together: "
            f"it reads “{assembly.cut}” much like {controls}."
        )
    return (
        f"{opening}. At layer {apart.start}, it starts to read “{assembly.cut}” differently from "
        f"{controls}. That lasts through layer {apart[-1]}."
    )


def survey_headline(survey: Survey) -> str:
    """The best layer beside the control's own best, so that both had the same choice."""
    size, name, best = len(survey.cuts), survey.model.short, survey.best_layer
    found, control = map(best_share, (survey.hits, survey.control_hits))
    later = f"{found.value:.0%} by layer {best}" if best else "never more"
    said = (
        f"Of {size:,} words cut in two, {name} recognises {survey.found[0]:.0%} from the last "
        f"piece alone, and {later}. With the wrong first piece, it is {control.value:.0%} at most."
    )
    chance = math.hypot(found.value - found.low, control.high - control.value)  # Newcombe's way
    if found.value - control.value > chance:
        return said
    return f"There is no clear sign that the model puts words back together. {said}"


def parting_blocks(assembly: Assembly) -> list[Block]:
    """The chart behind the headline of a word with no token of its own; nothing for another."""
    if not (parting := assembly.parting):
        return []
    alt = "How like the made-up words it is at each layer, beside how alike they are"
    key = (
        "The grey band shows how alike the made-up words are. A word is read differently where it "
        f"drops below the band, and stays there for {parting.lasting} layers or more."
    )
    return [
        Chart("parting", partial(pictures.parting_chart, assembly.cut, parting), alt),
        Note(key),
    ]


def assembly_report(assembly: Assembly) -> Report:
    """The nearest words at each layer, with the chart that the headline is read from."""
    blocks = [*parting_blocks(assembly), ladder(assembly)]
    if assembly.cut.whole is not None:
        alt = "The whole word's place at each layer, and with the wrong first piece"
        blocks.append(Chart("assembly", partial(pictures.rank_chart, assembly), alt))
    rows = [
        {key: value for key, value in row.items() if value is not None}
        for row in assembly_json(assembly)["layers"]
    ]
    blocks.append(Details("The figures", [Note(_KEY), Table("assembly", rows, meanings=_MEANINGS)]))
    return Report(word_headline(assembly), blocks, method=_STATES + _WORD)


def assembly_json(assembly: Assembly) -> Row:
    """Each layer's nearest words, for the cut and for its control."""
    pairs = enumerate(zip(assembly.layers, assembly.control_layers, strict=True))
    return {
        **model_json(assembly.model),
        "word": assembly.word,
        "pieces": assembly.cut.pieces,
        "ids": assembly.cut.ids,
        "control_pieces": assembly.control.pieces,
        "control_ids": assembly.control.ids,
        "pool": assembly.pool,
        "parts_at": assembly.key_layer if assembly.parting else None,
        "layers": [
            {
                "layer": layer,
                "rank": own.rank,
                "nearest": own.nearest,
                "cosines": [round(cosine, 4) for cosine in own.cosines],
                "control_rank": control.rank,
                "control_nearest": control.nearest,
                **_likeness(assembly.parting, layer),
            }
            for layer, (own, control) in pairs
        ],
    }


def _likeness(parting: Parting | None, layer: int) -> Row:
    keys = ("likeness", "control_likeness_low", "control_likeness_high")
    if not parting:
        return dict.fromkeys(keys)
    values = parting.word[layer], parting.controls[layer].min(), parting.controls[layer].max()
    return {key: round(float(value), 4) for key, value in zip(keys, values, strict=True)}


def survey_report(survey: Survey) -> Report:
    """The share of words recognised at each layer, beside the control."""
    shares = Table(
        "survey",
        survey_json(survey)["layers"],
        dict.fromkeys(("found", "control"), "percent"),
        meanings=_MEANINGS,
    )
    words = [
        {"word": str(cut), "first_recognised_at_layer": int(hits.argmax()) if hits.any() else None}
        for cut, hits in zip(survey.cuts, survey.hits.T, strict=True)
    ]
    headline = survey_headline(survey)
    blocks: list[Block] = [
        Chart("survey", partial(pictures.survey_chart, survey), headline),
        Note(f"The words are cut like this: {', '.join(map(str, survey.cuts[:4]))}."),
        Details("The figures", [Note(_KEY), shares], printed=True),
        Details("Every word", [Table("survey-words", words)]),
    ]
    return Report(headline, blocks, method=_STATES + _SURVEY)


def survey_json(survey: Survey) -> Row:
    """The shares at each layer, and the cuts."""
    shares = enumerate(zip(survey.found.tolist(), survey.control.tolist(), strict=True))
    return {
        **model_json(survey.model),
        "words": list(map(str, survey.cuts)),
        "layers": [{"layer": n, "found": found, "control": other} for n, (found, other) in shares],
    }
