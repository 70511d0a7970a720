"""The quiz on a page: its questions and changes, Start, Stop and Go on, and the result."""

from dataclasses import dataclass, field, replace
from math import ceil

import streamlit as st

from tokviz.base import catalog, limits, names
from tokviz.base.phrases import count, duration, listed
from tokviz.features.quiz import questions, report
from tokviz.features.quiz.api import Quiz
from tokviz.features.quiz.changes import CHANGES, CUTS
from tokviz.features.quiz.pictures import scores_picture
from tokviz.features.quiz.replies import WRITERS, Plan, Replies, cost_warnings, take
from tokviz.features.quiz.results import scores_of
from tokviz.models.writing.any_model import takes_ids
from tokviz.render import commands
from tokviz.render.tables import to_json
from tokviz.ui import downloads, files, frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.example_menu import example_menu
from tokviz.ui.model_picker import pick_model
from tokviz.ui.report import draw_block

_UPLOAD = "quiz"
_LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Each shipped set with its title, and the changes that suit it. The page opens on the first.
_EXAMPLES = {
    "letters": ("Letters: the first letter of a word", ["spelled"]),
    "facts": ("Facts, in capitals", ["capitals"]),
    "sums": ("Sums of long numbers: for a larger model than ours", ["digit_groups"]),
}
_OPENING = "letters"
_FLIPS_A_PAGE = 5
_TOKENS_AN_ANSWER = 400  # a token written costs as much as some twenty that are read


@dataclass
class _Sitting:
    """A visitor's replies, and the work that is adding to them."""

    replies: Replies = field(default_factory=dict)
    plan: Plan | None = None
    work: jobs.Work[Replies] | None = None

    def start(self) -> None:
        """The work gets the replies as they are now, so that it stays the same work."""
        if plan := self.plan:
            known = {call: self.replies[call] for call in plan.missing({}) if call in self.replies}
            served = any(map(names.is_served, plan.models))
            self.work = jobs.Work(take, plan, known).in_thread(served)

    def stop(self) -> None:
        self.work = None
        jobs.stop()


def section() -> None:
    """The controls, the work that they ask for, and the result so far."""
    if not (chosen := _controls()):
        return
    plan, source = chosen
    sitting = state.held(state.key("sitting"), _Sitting)
    if sitting.plan != plan:
        sitting.plan, sitting.work = plan, None
        if plan == _opening():
            sitting.start()
    with st.container(), say.errors():  # what has arrived stays below a server's failure
        _take(plan, sitting)
    if scores := scores_of(plan, sitting.replies):
        with st.container():
            _show(Quiz(plan, scores), _command(plan, source))
        downloads.hand_on("Your conclusion", "What the reader should do about it")


def _opening() -> Plan:
    changes = tuple(_EXAMPLES[_OPENING][1])
    return Plan(questions.shipped(_OPENING), (catalog.CHAT_MODEL,), changes)


def _controls() -> tuple[Plan, list[str]] | None:
    """The visitor's quiz, and the words that name its file; None until its models are ready."""
    left, right = st.columns([3, 2], gap="medium")
    with right:
        models = [pick_model(WRITERS, catalog.CHAT_MODEL, also=[_LARGER], served=True)]
        if st.toggle("A second model", **state.bind("two", False)):
            other = _LARGER if models[0] == catalog.CHAT_MODEL else catalog.CHAT_MODEL
            models.append(pick_model(WRITERS, other, "Second model", "second", served=True))
        changes = st.multiselect(
            "Changes to try",
            list(CHANGES),
            format_func=CHANGES.__getitem__,
            help="The two kinds of cutting keep the text, and change only its tokens.",
            **state.bind("changes", _EXAMPLES[_OPENING][1], CHANGES),
        )
        row = frame.buttons()
    with row:
        example_menu(_examples(), from_file=None)
        length, chat, seed = _settings()
    with left:
        asked, source = _questions()
    ready = tuple(model for model in models if model)
    if len(ready) < len(models):
        return None
    cuts = [change for change in changes if change in CUTS]
    if cuts and (text_only := [model for model in ready if not takes_ids(model)]):
        changes = [change for change in changes if change not in cuts]
        say.info(
            f"The server of {names.short(text_only[0])} takes only text, and not token ids. So "
            f"this quiz leaves out {listed(CHANGES[change].lower() for change in cuts)}."
        )
    return Plan(asked, ready, tuple(changes), length, chat, seed), source


def _examples() -> dict[str, dict[str, object]]:
    return {
        title: {"questions": questions.as_typed(questions.shipped(name)), "changes": changes}
        for name, (title, changes) in _EXAMPLES.items()
    }


def _settings() -> tuple[int, bool, int]:
    most = limits.ANSWER_TOKENS.value
    with st.popover("Length and more", icon=":material/tune:"):
        bound = state.bind("longest", Plan.max_new_tokens, within=(1, most))
        length = st.number_input("Longest answer, in tokens", 1, most, step=16, **bound)
        chat = st.toggle(
            "Chat",
            help="Send each question as a chat message, if the model has a template. Off, the "
            "model continues the text, and its first line is its answer.",
            **state.bind("as_chat", True),
        )
        seed = st.number_input("Seed of typos and random cuts", step=1, **state.bind("dice", 0))
    return length, chat, seed


def _questions() -> tuple[questions.Questions, list[str]]:
    """An upload goes ahead of the box."""
    box = st.container()
    table = files.upload_table("Or a file of question and answer", _UPLOAD, questions.COLUMNS)
    if table:
        return questions.from_table(table), [table.name, *files.command_flags(_UPLOAD)]
    with box:
        opening = questions.as_typed(questions.shipped(_OPENING))
        label = "Questions: one a line, with | before the answer"
        typed = text_box(label, opening, "questions", lines=6, hint="What is 2 + 5? | 7 | seven")
    asked = questions.from_typed(typed)
    for name in questions.SETS:
        if (example := questions.shipped(name)).items == asked.items and not asked.unread:
            return example, [questions.EXAMPLE + name]
    # A pasted table is saved whole, so that the command names the same columns as unread.
    saved = typed if asked.unread else questions.as_csv(asked)
    downloads.offer("Your questions", "questions.csv", lambda: saved)
    return asked, [f"{downloads.PREFIX}questions.csv"]


def _take(plan: Plan, sitting: _Sitting) -> None:
    """Wait for the work, or offer the button that starts it."""
    if not plan.missing(sitting.replies):
        return
    controls = st.empty()
    try:
        if work := sitting.work:
            controls.button(
                "Stop", state.key("stop"), on_click=sitting.stop, icon=":material/stop:"
            )
            sitting.replies |= jobs.run(work, lambda so_far: _sketch(plan, sitting, so_far), 0.5)
            controls.empty()
    except Exception:
        sitting.work = None
        with controls.container():
            _offer(plan, sitting)
        raise
    if not work:
        with controls.container():
            _offer(plan, sitting)


def _offer(plan: Plan, sitting: _Sitting) -> None:
    missing = plan.missing(sitting.replies)
    label = "Go on" if len(missing) < len(plan.missing({})) else "Start the quiz"
    size = count(len(missing), "answer")
    if not any(map(names.is_served, plan.models)):  # a server's speed shows after a few answers
        each = {model: jobs.seconds_for(model, _TOKENS_AN_ANSWER) for model in plan.models}
        size += f", about {duration(sum(each[call.model] for call in missing))}"
    unread = "" if scores_of(plan, sitting.replies) else report.unread_warning(plan.questions)
    for warning in filter(None, [unread, *cost_warnings(plan, sitting.replies)]):
        say.warning(warning)
    st.button(f"{label} ({size})", state.key("start"), on_click=sitting.start, type="primary")


def _sketch(plan: Plan, sitting: _Sitting, so_far: Replies) -> None:
    """Keep what has arrived, and draw its bars. There is no headline until the work stops."""
    sitting.replies |= so_far
    if scores := scores_of(plan, sitting.replies):
        drawn = scores_picture(scores, plan.titles, verdicts=False)
        st.html(f"<style>{drawn.css}</style>{drawn.html}")


def _show(quiz: Quiz, command: list[str]) -> None:
    plan, scores = quiz.plan, quiz.scores
    downloads.include(report.quiz_report(plan, scores, command))
    draw_block(report.summary(plan, scores))
    if flips := report.flipped(scores):
        st.subheader("The questions that flipped", anchor=False)
        say.caption(report.flips_sentence(flips))
        page, pages = 1, ceil(len(flips) / _FLIPS_A_PAGE)
        if pages > 1:
            bound = state.bind("flips", 1, within=(1, pages))
            page = st.number_input(f"Page (1 to {pages})", 1, pages, width=160, **bound)
        for flip in flips[(page - 1) * _FLIPS_A_PAGE :][:_FLIPS_A_PAGE]:
            with st.container(gap="xxsmall"):
                for block in report.flip_blocks(plan, *flip):
                    draw_block(block)
    draw_block(replace(report.closing(plan, scores), command=command))
    downloads.offer("All figures", "figures.json", lambda: to_json(quiz.payload()))


def _command(plan: Plan, source: list[str]) -> list[str]:
    words = [
        "quiz",
        *source,
        *(word for name in plan.models for word in commands.model("-m", name)),
    ]
    words += commands.flags("--change", plan.changes)
    if plan.max_new_tokens != Plan.max_new_tokens:
        words += ["--max-new-tokens", str(plan.max_new_tokens)]
    if plan.seed:
        words += commands.flags("--seed", [str(plan.seed)])
    return words if plan.chat else [*words, "--no-chat"]
