"""The sections under a check. Each returns the words that it adds to the command."""

from dataclasses import replace

import streamlit as st

from tokviz.base import names
from tokviz.base.catalog import CHAT_MODEL, DEFAULT_MODEL
from tokviz.base.phrases import count
from tokviz.features.templates import charts, pictures
from tokviz.features.templates import report as tables
from tokviz.features.templates.answers import check_answers
from tokviz.features.templates.check import Options, filled, fix_all
from tokviz.features.templates.drift import drift
from tokviz.features.templates.page.checking import Checked
from tokviz.features.templates.search.classify import KINDS
from tokviz.features.templates.search.cost import Cost, costs
from tokviz.features.templates.template import Template
from tokviz.render import commands
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, jobs, say, state, token_view
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

_ANSWERS = "positive, negative, classify"
_MOST_VARIANTS = 4
_LEAST_CHARTED = 10  # prompts; fewer have no spread worth drawing


def budget(checked: Checked) -> list[str]:
    """Fixed tokens, the spread over values, the window and the cacheable prefix."""
    first = checked.reports[0].budget
    spread = f"{first.least:,} to {first.most:,}" if first.least < first.most else f"{first.most:,}"
    say.line(
        f"With {names.short(checked.toks[0].name)}, a prompt takes {spread} tokens. "
        f"The template itself takes {first.fixed:,}, and the first {first.prefix:,} are the same "
        "in every prompt, so a server can cache them."
    )
    window = state.bind("window", 0, within=(0, 10**8))
    st.number_input("Window in tokens (0 for none)", 0, 10**8, width=240, **window)
    if first.least < first.most and checked.reports[0].rows >= _LEAST_CHARTED:
        frame.chart(charts.lengths_chart(checked.reports), "lengths", "Prompts by their length")
    frame.table(tables.budget_rows(checked.reports), "budget")
    return []


def answers(checked: Checked) -> list[str]:
    """Whether each answer word is one token after this prompt."""
    words = _answer_words(_ANSWERS)
    reports = [
        replace(report, answers=tuple(check_answers(prompts.texts[0], words, prompts.tok)))
        for report, prompts in zip(checked.reports, checked.prompts, strict=True)
    ]
    if words:
        split = {a.answer: None for one in reports for a in one.answers if len(a.placed.ids) != 1}
        spaced = reports[0].answers[0].placed.text.startswith(" ")
        say.line(
            f"After this prompt an answer has {'a' if spaced else 'no'} leading space. "
            + (f"Not one token here: {', '.join(split)}." if split else "Each is one token.")
        )
    frame.table(tables.answer_rows(reports), "answers")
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
        draw_costs(measured, model)
    return ["-m", model, *commands.flags("--answer", words)]


def draw_costs(measured: list[Cost], model: str) -> None:
    """Each finding's cost."""
    if not measured:
        say.line(f"With its own tokenizer, {names.short(model)} has no finding to measure.")
    for number, one in enumerate(measured):
        st.subheader(one.title, anchor=False)
        left, right = st.columns([2, 3])
        with left:
            say.line(one.summary)
            say.caption(
                f"Shares are means over {count(one.rows, 'prompt')}; the chart is the first."
            )
        with right:
            frame.chart(charts.cost_chart(one), f"cost-{number}", one.summary)
    frame.table(tables.cost_rows(measured), "costs", tables.FORMATS)


def drifts(checked: Checked) -> list[str]:
    """The template, and other variants, against a reference."""
    template, rows = checked.template, checked.values.rows
    tok = choose_tokenizer(checked)
    mended = fix_all(template, [tok], rows[:20], Options(), values_too=False).template.text
    left, right = st.columns(2)
    with left:
        reference = text_box("Reference, such as the template of fine-tuning", mended, "reference")
        if reference == mended:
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
        draw_drift({"reference": template.with_text(reference), **variants}, tok, checked, "drift")
    return ["--reference", "reference.txt"]


def draw_drift(templates: dict[str, Template], tok: Tokenizer, checked: Checked, name: str) -> None:
    """Templates against the first of them: a sentence, the aligned tokens, and the measures."""
    (reference, *variants), headings = templates.values(), list(templates)
    rows = checked.values.rows
    measured = [drift(reference, variant, tok, rows) for variant in variants]
    first = measured[0]
    longer = "longer" if first.length_change >= 0 else "shorter"
    say.line(
        f"Against the {headings[0]}: {first.overlap:.0%} token overlap, {first.distance:.0%} of "
        f"places differ, and {abs(first.length_change):.1f} tokens {longer}."
        if first.distance
        else f"The tokens are the same as those of the {headings[0]}."
    )
    prompts = [filled(one, tok, rows[:1]) for one in templates.values()]
    token_view.draw(pictures.difference_view(prompts, headings), name)
    frame.table(tables.drift_rows(measured, headings[1:]), name, tables.FORMATS)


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
