"""The views of a scan. Each returns the flags that give it on the command line."""

from collections.abc import Sequence

import streamlit as st

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.features.glitch import failures, payloads, report, suspects, usage
from tokviz.features.glitch.comparison import compare, require_same_tokenizer
from tokviz.features.glitch.page import verification
from tokviz.features.glitch.page.scan import (
    OPENING_MODEL,
    Scanned,
    draw,
    fetch_scan,
    open_button,
    pick,
    pick_token,
    reset,
)
from tokviz.features.glitch.server import is_gguf
from tokviz.files.tables import DataFile
from tokviz.render import commands
from tokviz.render.report import Chart, Note, Report, Table
from tokviz.render.tables import to_csv
from tokviz.ui import downloads, files, frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.report import draw_block
from tokviz.weights.categories import CATEGORIES, LISTED
from tokviz.weights.reference import format_ids
from tokviz.weights.scan import Scan

_FEWEST_ROWS, _MOST_ROWS = 100, 5_000
_OTHER_MATCHES = 6
_MOST_TESTED = 100


def overview(scanned: Scanned) -> list[str]:
    """The suspects, their verification, and how they were found."""
    result, query = scanned.result, state.get("search", "")
    _lead(result)
    over_threshold = len(scanned.listed(result.suspect_ids))
    if query:
        matches = suspects.search(result, query)
        ids = scanned.listed(matches)
        hint = (
            f"{count(len(ids), 'match', 'matches')} of these kinds, and "
            f"{len(matches) - len(ids):,} in the others."
        )
    else:
        ids = scanned.listed(result.order.tolist())[: max(over_threshold, _FEWEST_ROWS)]
        hint = (
            "The least trained come first: a score of 1 means just like a token that training "
            "never used. “Place” also counts the kinds of token that are not listed. Tick a row to "
            "look into that token."
        )
    if len(ids) > _MOST_ROWS:
        hint += f" The first {_MOST_ROWS:,} of {len(ids):,} rows are listed."

    def rows(table: Table) -> None:
        say.caption(hint)
        pick_token(result, table)
        _filters(scanned)
        if query and not any(map(result.is_suspect, matches)):
            _offer_one_that_fails(result, query)

    draw(result, report.scan_report(result, ids[:_MOST_ROWS]), {"rows": rows})
    above, tested = st.container(), 0
    _scores(scanned)
    with above, say.errors():
        tested = verification.section(scanned)
    verification.offer_block_list(scanned)
    if tested:
        return ["--top", str(tested), *scanned.category_flags, "--verify"]
    return ["--top", str(over_threshold), *scanned.category_flags, "--vocabulary"]


def _lead(result: Scan) -> None:
    """A token that really fails. Until the model has answered, the scan's own finding is shown."""
    meanwhile = st.empty()
    with say.errors():
        with meanwhile:
            say.line(report.scan_headline(result))
        try:
            tried = verification.worst_few(result.model)
        finally:
            meanwhile.empty()
        if tried:
            draw(result, report.failure_report(result, tried))


def _filters(scanned: Scanned) -> None:
    over, totals = suspects.count_suspects(scanned.result), scanned.vocabulary.counts
    st.text_input(
        "Search every token",
        placeholder="Text or id, such as SolidGoldMagikarp",
        **state.bind("search", ""),
    )
    st.pills(
        "Kinds of token to list, with how many are suspects",
        list(CATEGORIES),
        selection_mode="multi",
        format_func=lambda name: f"{name.capitalize()}: {over[name]:,} of {totals[name]:,}",
        help="\n".join(f"- **{name}**: {meaning}" for name, meaning in CATEGORIES.items()),
        wrap=True,
        **state.bind("category", list(LISTED), CATEGORIES),
    )


def _scores(scanned: Scanned) -> None:
    result = scanned.result

    def with_slider(chart: Chart) -> None:
        draw_block(chart)
        lowest = min(round(result.median, 2), result.threshold, scanned.own_threshold, 0.99)
        st.slider(
            "Threshold: the score at which suspects begin",
            lowest,
            1.0,
            step=0.001,
            format="%.3f",
            help="It starts halfway between a typical token and a never-used one.",
            **state.bind("threshold", scanned.own_threshold, within=(lowest, 1.0)),
        )

    def clickable(chart: Chart) -> None:
        clicked = frame.chart(chart.build(), chart.name, chart.alt, selectable=True)
        if clicked and 0 <= (token_id := int(clicked[0]["customdata"])) < len(result):
            open_button(result, token_id, "plot")

    instead = {"histogram": with_slider, "cosine-and-norm": clickable}
    draw(result, report.scores_report(result), instead)
    ids = format_ids(result.reference.ids)
    binding = state.bind("reference", "" if result.reference.kind == "chosen" else ids)

    def changed() -> None:
        binding["on_change"]()
        state.forget("threshold")  # a new direction gives new cosines
        if not state.get("reference", "").strip():
            reset()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Ids of never-used tokens, to compare with", key=binding["key"], on_change=changed
        )
        untouched = len(scanned.flags) == 2 and state.get("reference", ids) in ("", ids)
        st.button("Reset ids and threshold", on_click=reset, disabled=untouched)


def one_token(scanned: Scanned) -> list[str]:
    """Whether the model can repeat a token, how trained it looks, and its relatives."""
    result = scanned.result
    query = st.text_input(
        "Token", placeholder="Text or id, such as SolidGoldMagikarp", **state.bind("token", "")
    )
    worst = [*scanned.listed(result.order.tolist()), 0]
    try:
        row = suspects.look_up(result, query or str(worst[0]))
    except TokvizError as error:
        say.error(str(error))
        _offer_one_that_fails(result, query)
        return []
    if others := (suspects.search(result, query) if query else worst)[1 : 1 + _OTHER_MATCHES]:
        with frame.buttons():
            st.caption("Also:", width="content")
            for i in others:
                label = say.literal(suspects.shown(result, i, 24))
                st.button(label, state.key(f"other-{i}"), on_click=state.put, args=("token", i))
    verdict, checked = st.container(), None
    with say.errors():
        checked = verification.few(result.model, [row.id])
    with verdict:
        draw(result, report.token_report(result, row, checked))
    fails = checked.suspects.failures > 0 if checked else row.suspect
    if not fails:
        _offer_one_that_fails(result, query)
    draw(result, report.score_report(result, row))
    near = jobs.run(jobs.Work(suspects.neighbours, result, row.id))
    draw(result, report.relatives_report(result, row, near))
    verify = verification.QUICK_FLAGS if checked or not is_gguf(result.model) else []
    return ["--top", "0", "--token", str(row.id), *verify]


def _offer_one_that_fails(result: Scan, query: str) -> None:
    """For a visitor whose token is harmless here, or is no token at all."""
    explanation, tried = st.container(), None
    with say.errors():
        tried = verification.worst_few(result.model)
    with explanation:
        draw(result, Report(blocks=[Note(report.not_here(result, query, tried), "info")]))
        if tried and (failed := failures.failures(tried)):
            open_button(result, failed[0].id, "failing")


def own_text(scanned: Scanned) -> list[str]:
    """The visitor's own text or file, checked against the suspects."""
    result, words = scanned.result, ["--top", "0"]
    shown: list[int] = []
    with st.container(), say.errors():
        text = text_box("Text", usage.example_text(result))
        hits = usage.find_hits(result, text)
        draw(result, report.hits_report(result, hits))
        given = commands.text_argument(text)
        words += ["--text", *given] if len(given) == 1 else given
        shown += [token.id for token in hits.tokens]
    st.subheader("A whole file", anchor=False)
    verification.offer_block_list(scanned, shown)  # a file that cannot be read ends the page
    with files.asking("corpus"):
        if file := files.upload("Training data, logs or prompts", "corpus", folders=True):
            words = ["--top", "0", "--file", file.name, *files.command_flags("corpus")]
            shown += _file(result, file)
    if shown:
        with say.errors():
            _verify(result, list(dict.fromkeys(shown)))
    verification.offer_block_list(scanned, shown)
    return words


def _file(result: Scan, file: DataFile) -> list[int]:
    """Draws a file's suspects, and returns their ids."""
    used = jobs.run(jobs.Work(usage.check_file, result, file))
    files.say_detected("corpus", used.name, used.detected)
    draw(result, report.file_report(result, used))
    if used.examples:
        number = st.selectbox(
            f"The first {count(len(used.examples), 'document')} with a suspect",
            range(len(used.examples)),
            format_func=lambda index: f"Line {used.examples[index].line:,}",
            width=360,
        )
        draw_block(report.marked(usage.find_hits(result, used.examples[number].text), "file_hits"))
    title = "Tokens absent from the file"
    downloads.offer(title, "absent.csv", lambda: to_csv(payloads.absent_rows(result, used)))
    return [hit.row.id for hit in used.hits]


def _verify(result: Scan, ids: Sequence[int]) -> None:
    st.subheader("Can the model repeat your suspects?", anchor=False)
    if len(ids) > _MOST_TESTED:
        say.caption(f"Only the {_MOST_TESTED} least trained of the {len(ids):,} are tested.")
    worst = sorted(ids, key=lambda i: result.ranks[i])[:_MOST_TESTED]
    if checked := verification.few(result.model, worst):
        draw(result, report.failure_report(result, checked))


def two_models(scanned: Scanned) -> list[str]:
    """Two models that share a tokenizer."""
    result = scanned.result
    pair = (catalog.DEFAULT_MODEL, OPENING_MODEL)  # a distilled model and its teacher
    default = pair[names.short(result.model) != names.short(pair[1])]
    other = pick("Compare with", "other", default)
    if other is None:
        return []
    require_same_tokenizer(result.model, other)
    if second := fetch_scan(other):
        both = jobs.run(jobs.Work(compare, result, second[0], scanned.categories))
        draw(result, report.comparison_report(both))
    return ["--top", "0", *scanned.category_flags, "--compare", other]
