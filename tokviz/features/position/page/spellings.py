"""The Effect of a variant section."""

from dataclasses import replace

from tokviz.features.position.page import examples
from tokviz.models import variant
from tokviz.models.passage import scorable_passage
from tokviz.render import commands
from tokviz.render.variant import variant_report
from tokviz.ui import jobs, report, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_jobs import run_timed, scoring_tokens, seconds_for


def effect_of_variant(text: str, model: str) -> None:
    """Until the visitor writes a variant, it is the text with a trailing space."""
    spaced = state.get("variant", text + " ") == text + " "
    label = "Variant: the same text with a trailing space" if spaced else "Variant"
    other = text_box(label, text + " ", "variant", lines=2)
    examples.variant_buttons(text)
    passages = (scorable_passage(text, model), scorable_passage(other, model, "The variant"))
    tokens = sum(scoring_tokens(model, passage) for passage in passages)
    tokens += variant.CONTROL_FILLERS * scoring_tokens(model, passages[0], variant.CONTROL_TOKENS)
    work = jobs.Work(variant.variant_effect, text, other, model)
    if effect := run_timed(work, "Measure both", seconds_for(model, tokens)):
        plain = commands.text_argument(other) == [other]
        flags = [f"--variant={other}"] if plain else ["--variant-file", "variant.txt"]
        command = ["position", *commands.text_argument(text), "-m", model, *flags]
        report.draw(replace(variant_report(effect), command=command))
