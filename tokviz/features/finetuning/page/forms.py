"""The three experiments: their inputs, the button that starts each, and its result."""

import streamlit as st

from tokviz.base import limits
from tokviz.base.phrases import count
from tokviz.features.finetuning import jobs as experiments
from tokviz.features.finetuning import report, savings, sentences
from tokviz.features.finetuning.record import BRIEF, CONTROL_START, STARTS, Schedule, check_starts
from tokviz.models.info import describe
from tokviz.tokens.spelling import spelled
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw

_RATES = (1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3)
_STEP_SECONDS = 0.7 / 82e6  # for each parameter, on two cores
_OVERHEAD_STEPS = 10  # copying the model and measuring it take about as long as these


def gradient(model: str) -> None:
    """A term as pieces against one added token."""
    term = text_box("Term", "COVID-19", "term", lines=1)
    with st.expander("Settings"):
        start = st.selectbox(
            "The added token's numbers start as",
            list(STARTS),
            format_func=lambda start: STARTS[start].capitalize(),
            **state.bind("start", CONTROL_START, STARTS),
        )
        schedule, frames = _training()
    _show_pieces(term, model, frames)
    _promise(
        "You will see how fast the model learns the term in these pieces, beside the same term "
        "as one new token, and how hard training pushes on each piece."
    )
    work = jobs.Work(experiments.gradients, term.strip(), model, schedule, frames, start)
    if result := jobs.run_when_asked(work, _label(model, schedule, runs=2)):
        draw(report.of_gradients(result))


def drift(model: str) -> None:
    """Other uses of a term's pieces, after training on the term."""
    term = text_box("Term", "$AAPL", "term", lines=1)
    with st.expander("Settings"):
        hint = "Optional: one a line, such as “A coffee costs $3.”"
        others = text_box("Your own sentences with other uses", "", "others", lines=2, hint=hint)
        schedule, frames = _training()
    _show_pieces(term, model, frames)
    _promise(
        "Does training on this term harm other text that uses its pieces? You will see, piece by "
        "piece, how much less likely that text becomes, beside unrelated text."
    )
    tok = sentences.tunable_tokenizer(model)
    sentences.read_others(others, sentences.read_term(term, tok, frames), tok)
    work = jobs.Work(experiments.drift, term.strip(), model, schedule, frames, others)
    if result := jobs.run_when_asked(work, _label(model, schedule, runs=1.5)):
        draw(report.of_drift(result))


def adding(model: str) -> None:
    """New tokens: what they save, how their rows start, and how the glitch scan sees them."""
    left, right = st.columns(2)
    with left:
        listed = text_box("Terms to add, one a line", "\n".join(savings.TERMS), "terms", lines=2)
    with right:
        rare = text_box("One more, which training will see once", savings.RARE, "rare", lines=1)
    text = text_box("Text to count", savings.sample_text(), "counted", lines=2)
    with st.expander("Settings"):
        starts = st.pills(
            "How the new tokens' numbers start",
            list(STARTS),
            selection_mode="multi",
            help="; ".join(f"**{start}**: {meaning}" for start, meaning in STARTS.items()) + ".",
            **state.bind("starts", ["random", "mean"], STARTS),
        )
        schedule, frames = _training()
    terms, tok = sentences.split_lines(listed), sentences.tunable_tokenizer(model)
    given = savings.all_terms(terms, rare)
    counted = (model, *given, text)
    saved = state.remember("savings", counted, lambda: savings.count_savings(given, text, tok))
    draw(report.of_savings(saved))
    check_starts(starts)
    for term in given:
        sentences.read_term(term, tok, frames)
    _promise(
        "What do the new tokens cost? You will see how much they disturb unrelated text, how fast "
        "they are learned, and whether one that is seen only once becomes a glitch token."
    )
    work = jobs.Work(experiments.adding, terms, given[-1], model, schedule, frames, starts)
    if result := jobs.run_when_asked(work, _label(model, schedule, runs=len(starts))):
        draw(report.of_adding(result))


def _training() -> tuple[Schedule, str | None]:
    """The schedule, and the training sentences unless they are the sample ones."""
    most = limits.TUNING_STEPS.value
    with frame.buttons():
        steps = st.number_input(
            "Steps", 0, most, **state.bind("steps", BRIEF.steps, None, (0, most))
        )
        rate = st.selectbox(
            "Learning rate",
            _RATES,
            format_func=lambda rate: f"{rate:.5f}".rstrip("0"),
            **state.bind("rate", BRIEF.rate, _RATES),
        )
        seed = st.number_input("Seed", 0, 2**31, **state.bind("seed", 0, None, (0, 2**31)))
    sample = sentences.sample_frames().strip()
    frames = text_box("Training sentences, one a line, with {term}", sample, "sentences")
    return Schedule(steps, rate, seed), None if frames == sample else frames


def _show_pieces(term: str, model: str, frames: str | None) -> None:
    """Show what will be trained. Reading the term also refuses bad input before any wait."""
    tok = sentences.tunable_tokenizer(model)
    pieces = [tok.entry(i).label for i in sentences.read_term(term, tok, frames).pieces]
    hint = "" if len(pieces) > 1 else " A term that is split shows more."
    say.line(f"In a sentence, this is {count(len(pieces), 'token')}: {spelled(pieces)}.{hint}")


def _promise(answer: str) -> None:
    """What the button will tell."""
    say.info(f"{answer} A copy of the model is trained, and then thrown away.")


def _label(model: str, schedule: Schedule, runs: float) -> str:
    seconds = runs * (schedule.steps + _OVERHEAD_STEPS) * _STEP_SECONDS * describe(model).parameters
    return f"Train a private copy (about {5 * max(round(seconds / 5), 1)} s)"
