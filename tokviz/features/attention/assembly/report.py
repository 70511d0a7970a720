"""One word's assembly, and the survey, as Reports and as JSON."""

from functools import partial

from tokviz.features.attention.assembly import charts
from tokviz.features.attention.assembly.cuts import CONTEXT, LONG
from tokviz.features.attention.assembly.ladder import ladder
from tokviz.features.attention.assembly.surveying import Survey
from tokviz.features.attention.assembly.word import Assembly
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
_WORD = """
The whole words are common English words that are one token in this model, and the word itself if it
is one. A word with no token of its own can only be near others, and one control is partly luck.
"""
_SURVEY = f"""
The survey takes the commonest single-token words of {LONG} letters or more, then shorter ones if it
needs them, and cuts each as near its middle as the vocabulary allows. A word is **recognised** if,
of all the surveyed words, its own whole form is the most alike. That is easier with fewer words,
and with longer ones.
"""


def assembly_report(assembly: Assembly) -> Report:
    """The nearest words at each layer, then the whole word's place among them."""
    blocks: list[Block] = [ladder(assembly)]
    if assembly.cut.whole is not None:
        alt = "The whole word's place at each layer, beside the control's"
        blocks.append(Chart("assembly", partial(charts.rank_chart, assembly), alt))
    blocks.append(Details("The figures", [Table("assembly", assembly_json(assembly)["layers"])]))
    return Report(assembly.headline, blocks, method=_STATES + _WORD)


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
        "layers": [
            {
                "layer": layer,
                "rank": own.rank,
                "nearest": own.nearest,
                "cosines": [round(cosine, 4) for cosine in own.cosines],
                "control_rank": control.rank,
                "control_nearest": control.nearest,
            }
            for layer, (own, control) in pairs
        ],
    }


def survey_report(survey: Survey) -> Report:
    """The share of words recognised at each layer, beside the control."""
    shares = Table(
        "survey", survey_json(survey)["layers"], dict.fromkeys(("found", "control"), "percent")
    )
    words = [
        {"word": str(cut), "first_recognised_at_layer": int(hits.argmax()) if hits.any() else None}
        for cut, hits in zip(survey.cuts, survey.hits.T, strict=True)
    ]
    blocks: list[Block] = [
        Chart("survey", partial(charts.survey_chart, survey), survey.headline),
        Note(f"The words are cut like this: {', '.join(map(str, survey.cuts[:4]))}."),
        Details("The figures", [shares], printed=True),
        Details("Every word", [Table("survey-words", words)]),
    ]
    return Report(survey.headline, blocks, method=_STATES + _SURVEY)


def survey_json(survey: Survey) -> Row:
    """The shares at each layer, and the cuts."""
    shares = enumerate(zip(survey.found.tolist(), survey.control.tolist(), strict=True))
    return {
        **model_json(survey.model),
        "words": list(map(str, survey.cuts)),
        "layers": [{"layer": n, "found": found, "control": other} for n, (found, other) in shares],
    }
