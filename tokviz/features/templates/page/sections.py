"""The sections under a check. Each returns the words that it adds to the command."""

from dataclasses import replace

import streamlit as st

from tokviz.base import names
from tokviz.base.catalog import CHAT_MODEL, DEFAULT_MODEL
from tokviz.features.templates import pictures
from tokviz.features.templates.answers import check_answers
from tokviz.features.templates.check import Options, filled, fix_all
from tokviz.features.templates.page.checking import Checked
from tokviz.features.templates.report import answers_report, budget_report, cost_report, diff_report
from tokviz.features.templates.search.classify import KINDS
from tokviz.features.templates.search.cost import costs
from tokviz.features.templates.template import Template
from tokviz.features.templates.token_diff import token_diff
from tokviz.render import commands
from tokviz.render.report import Tokens
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import jobs, report, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

_ANSWERS = "positive, negative, classify"
_MOST_VARIANTS = 4


def budget(checked: Checked) -> list[str]:
    """Fixed tokens, the spread over values, the window and the cacheable prefix."""
    window = state.bind("window", 0, within=(0, 10**8))
    st.number_input("Window in tokens (0 for none)", 0, 10**8, width=240, **window)
    report.draw(budget_report(checked.checks))
    return []


def answers(checked: Checked) -> list[str]:
    """Whether each answer word is one token after this prompt."""
    words = _answer_words(_ANSWERS)
    if words:
        checks = [
            replace(check, answers=tuple(check_answers(prompts.texts[0], words, prompts.tok)))
            for check, prompts in zip(checked.checks, checked.prompts, strict=True)
        ]
        report.draw(answers_report(checks))
    return commands.flags("--answer", words)


def cost(checked: Checked) -> list[str]:
    """What each finding does to a model's next token."""
    left, right = st.columns(2)
    with left:
        model = pick_model(KINDS, CHAT_MODEL if checked.template.is_chat else DEFAULT_MODEL)
    with right:
        words = _answer_words("", "Answer words to watch (optional)")
    if model is None:
        return []
    work = jobs.Work(costs, model, checked.template, checked.values.rows, Options(answers=words))
    measured = jobs.run_when_asked(work, "Measure the cost (about 10 s)")
    if measured is not None:
        report.draw(cost_report(measured))
    return ["-m", model, *commands.flags("--answer", words)]


def differences(checked: Checked) -> list[str]:
    """The template, and other variants, against a reference."""
    template, rows = checked.template, checked.values.rows
    tok = choose_tokenizer(checked)
    fixed = fix_all(template, [tok], rows[:20], Options(), values_too=False).template.text
    left, right = st.columns(2)
    with left:
        reference = text_box("Reference, such as the template of fine-tuning", fixed, "reference")
        if reference == fixed:
            st.caption("Until you paste one, the reference is your template with its fixes.")
    variants = {"your template": template}
    with right:
        for number in range(1, _MOST_VARIANTS + 1):
            text = text_box("Another variant (optional)", "", f"variant{number}", lines=2)
            if text:
                variants[f"variant {number}"] = template.with_text(text)
            elif not any(state.get(f"variant{n}", "") for n in range(number, _MOST_VARIANTS + 1)):
                break
    if reference:
        draw_diff({"reference": template.with_text(reference), **variants}, tok, checked, "drift")
    return ["--reference", "reference.txt"]


def draw_diff(templates: dict[str, Template], tok: Tokenizer, checked: Checked, name: str) -> None:
    """Templates against the first of them: a sentence, the aligned tokens, and the measures."""
    (reference, *variants), headings = templates.values(), list(templates)
    rows = checked.values.rows
    measured = [token_diff(reference, variant, tok, rows) for variant in variants]
    prompts = [filled(one, tok, rows[:1]) for one in templates.values()]
    picture = Tokens(name, pictures.difference_view(prompts, headings))
    report.draw(diff_report(measured, headings[1:], headings[0], picture))


def choose_tokenizer(checked: Checked) -> Tokenizer:
    """One of the tokenizers in use."""
    shorts = names.short_names([tok.name for tok in checked.toks])
    if len(shorts) == 1:
        return checked.toks[0]
    bound = state.bind("under", shorts[0], shorts)
    return checked.toks[shorts.index(st.selectbox("Tokenizer", shorts, width=280, **bound))]


def _answer_words(default: str, label: str = "Answer words, with commas between") -> list[str]:
    typed = st.text_input(label, **state.bind("answers", default))
    return [word.strip() for word in typed.split(",") if word.strip()]
