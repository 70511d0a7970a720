"""What a search is given: the labelled rows, and how many formats and rows to use."""

from collections import Counter

import streamlit as st

from tokviz.base import limits, phrases
from tokviz.features.search.search import LEAST_ROWS, Plan, duration, require_searchable
from tokviz.files.columns import is_number
from tokviz.files.tables import Table
from tokviz.prompts.labelled_rows import (
    Examples,
    examples_from,
    parse_labels,
    sample_examples,
    sample_table,
)
from tokviz.prompts.templates.template import Template
from tokviz.prompts.values import listed
from tokviz.render import commands
from tokviz.ui import files, frame, say, state, template_editor
from tokviz.ui.editor import text_box

_FORMATS, _ROWS = 12, 200
_MOST_OWN = 8
_MARGIN = 0.8  # of the time limit, as the estimate is rough


def pick_examples(template: Template | None) -> tuple[Examples | None, list[str]]:
    """The uploaded rows, or else the example set, with their words in a command."""
    expected = template.names if template else ()
    table = files.upload_table("Your labelled rows (optional)", "data", expected)
    if template:
        template_editor.use_columns(template, lambda: tuple(table.columns) if table else ())
    with st.container(horizontal=True):
        labels = st.text_input(
            "Answer for each label",
            placeholder="0=negative, 1=positive" if table else "negative=bad, positive=good",
            help="The word that the model should say for each label. Empty: the label itself.",
            **state.bind("labels", ""),
        )
        column = _label_column(table) if table else ""
    if template is None:
        return None, []
    words = ["--data", table.name, *files.command_flags("data")] if table else []
    if labels:
        words += ["--labels", labels]
    if column:
        words += ["--label-column", column]
    with say.errors():
        answers = parse_labels(labels)
        if table is None and not _suit_the_sample(template, answers):
            return None, []
        examples = examples_from(table or sample_table(template), template, answers, column or None)
        _describe(examples, uploaded=table is not None)
        return examples, words
    return None, []


def pick_plan(template: Template | None, examples: Examples | None) -> tuple[Plan, list[str]]:
    """The size of the search and the visitor's own formats, with their words in a command."""
    most_formats, most_rows = limits.SEARCH_FORMATS.value, limits.SEARCH_ROWS.value
    with st.expander("Formats, rows and your own variants", icon=":material/tune:"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            formats = _number("Formats", "formats", _FORMATS, 2, most_formats)
            rows = _number("Rows, at most", "rows", _ROWS, LEAST_ROWS, most_rows)
            seed = _number("Seed", "seed", 0, 0, 10**6)
            drop = st.toggle("Drop clear losers early", **state.bind("drop", True))
        texts = []
        for number in range(1, _MOST_OWN + 1):
            texts.append(text_box("A format of your own (optional)", "", f"own{number}", lines=2))
            if not any(state.get(f"own{n}", "") for n in range(number, _MOST_OWN + 1)):
                break
        if examples:
            pairs = zip(examples.rows, examples.truth, strict=True)
            frame.table([{**row, "right answer": examples.answers[i]} for row, i in pairs], "rows")
    own = tuple(template.with_text(text) for text in texts if text) if template else ()
    words = ["--formats", str(formats), "--rows", str(rows), "--seed", str(seed)]
    words += commands.flags("--also", [f"format{n}.txt" for n in range(1, len(own) + 1)])
    return Plan(formats, own, rows, seed, drop), words if drop else [*words, "--keep-all"]


def button_label(model: str, template: Template, examples: Examples, plan: Plan) -> str | None:
    """The size of a search and a rough time, or None once it is said that it cannot finish."""
    rows = len(require_searchable(template, examples, plan).rows)
    needed = duration(model, template, examples, max(plan.formats, 1 + len(plan.own)))
    time, allowed = phrases.duration(round(needed.seconds(rows), -1)), limits.JOB_TIME.value
    if needed.seconds(rows) <= allowed:
        return f"Score up to {plan.formats} formats on {phrases.count(rows, 'row')} (about {time})"
    say.error(
        f"This search would take about {time}, and work here is stopped after "
        f"{phrases.duration(allowed)}. Use fewer rows or formats, a smaller model, or the command "
        "line, which has no time limit."
    )
    if (fewer := needed.rows_within(allowed * _MARGIN)) >= LEAST_ROWS:
        st.button(f"Use {fewer:,} rows", on_click=state.put, args=("rows", fewer), type="primary")
    return None


def _suit_the_sample(template: Template, answers: dict[str, str]) -> bool:
    """Whether the example reviews can stand in. If not, the visitor is asked for their own rows."""
    labels = sample_examples().labels
    if len(template.names) > 1:
        say.info("The example reviews fill only one slot. Upload rows with a column for each slot.")
    elif answers and not set(labels) <= {label.casefold() for label in answers}:
        say.info(
            f"The example reviews are labelled {listed(labels)}. "
            "Upload the rows that your labels are for, or clear the labels."
        )
    else:
        return True
    return False


def _label_column(table: Table) -> str:
    options = ["", *table.columns]
    return st.selectbox(
        "Label column",
        options,
        format_func=lambda column: column or "Detect",
        width=150,
        **state.bind("label_column", "", options),
    )


def _describe(examples: Examples, uploaded: bool) -> None:
    counts = Counter(examples.answers[right] for right in examples.truth)
    shares = ", ".join(f"{rows:,} “{answer}”" for answer, rows in sorted(counts.items())[:6])
    what = "rows" if uploaded else "model-written, model-labelled example reviews"
    say.caption(" ".join([f"Using {len(examples.rows):,} {what}: {shares}.", *examples.notes[:6]]))
    if all(map(is_number, examples.answers)):
        say.warning(
            "The model would have to answer with these numbers. Give a word for each above."
        )


def _number(label: str, name: str, default: int, least: int, most: int) -> int:
    bound = state.bind(name, default, within=(least, most))
    return int(st.number_input(label, least, most, width=150, **bound))
