"""The answers: streamed, stopped, and steered by picking other tokens."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from tokviz.base import limits, links, names
from tokviz.base.phrases import count
from tokviz.features.ask import report
from tokviz.features.ask.answering import Answers, answer, has_effect, measure_effect
from tokviz.features.ask.pictures import answers_picture
from tokviz.models.writing import servers
from tokviz.models.writing.any_model import takes_ids
from tokviz.models.writing.generation import ServerError
from tokviz.models.writing.question import OPTIONS, Pick, Question
from tokviz.render.report import Picture, Report
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.report import draw, picture

_PICK = re.compile(r"([01]):(\w+):([0-9]{1,5}):([0-9]{1,9})")  # side, stamp, place, id
_REDRAW_EVERY = 0.05  # seconds


def show(question: Question) -> None:
    """Answer the question, with the tokens that were picked on it."""
    stamps = _stamps(question)
    matches = filter(None, map(_PICK.fullmatch, state.get("picks", list[str]())))
    picks = [
        Pick(int(m[1]), int(m[3]), int(m[4])) for m in matches if m[2] == stamps.get(int(m[1]))
    ]
    question = replace(question, picks=tuple(picks))

    def picked(told: Any) -> None:
        new = Pick(int(told["side"]), int(told["place"]), int(told["id"]))
        if told["stamp"] == stamps.get(new.side):
            kept = [pick for pick in picks if pick.side != new.side or pick.place < new.place]
            state.put(
                "picks", [f"{p.side}:{stamps[p.side]}:{p.place}:{p.id}" for p in [*kept, new]]
            )

    def pickable(drawn: Picture) -> None:
        can = [takes_ids(side.model) for side in question.sides]
        data = {**drawn.data, "pickable": can, "stamps": list(stamps.values())}
        picture(replace(drawn, data=data), picked)
        if answers:
            _ways_on(answers)

    answers = _streamed(question)
    if answers is None:
        return
    whole = report.answers_report(answers)
    *shown, tables = whole.blocks
    draw(Report(whole.headline, shown), {"answers": pickable})
    if measured := answers.finished and has_effect(question):
        # Neither the picks nor the dice change it, so it is measured once for them all.
        prompts = replace(question, picks=(), temperature=0.0, seed=0, max_new_tokens=1)
        draw(report.effect_report(question, jobs.run(jobs.Work(measure_effect, prompts))))
    draw(Report(blocks=[tables], method=report.method_for(measured), command=whole.command))


def _stamps(question: Question) -> dict[int, str]:
    """A pick belongs to the side that it was made on, just as that was."""
    shared = (question.chat, question.heal, question.temperature, question.seed)
    sides = (repr((side.model, side.text, side.split, *shared)) for side in question.sides)
    return {number: links.digest(side)[:6] for number, side in enumerate(sides)}


def _streamed(question: Question) -> Answers | None:
    """The answers, drawn as they come. After Stop or a server's failure, as far as they got."""
    work = jobs.Work(answer, question).in_thread(question.served)
    latest, stopped = state.key("latest"), state.key("stopped")

    def cut_short(failure: str) -> Answers | None:
        key, so_far = st.session_state.get(latest, ("", None))
        if failure:
            say.error(failure)
        st.button(
            "Try again" if failure else "Go on",
            on_click=st.session_state.pop,
            args=(stopped, None),
            icon=":material/play_arrow:",
        )
        if key == work.key:
            say.caption("This much arrived." if failure else "Stopped before the end.")
        elif not failure:
            say.caption("Stopped before the first token.")
        return so_far if key == work.key else None

    key, failure = st.session_state.get(stopped, ("", ""))
    if key == work.key:
        return cut_short(failure)
    st.session_state.pop(stopped, None)
    if not _agreed_to_pay(question, work):
        return None

    def stop() -> None:
        st.session_state[stopped] = (work.key, "")
        jobs.stop()

    def sketch(so_far: Answers) -> None:
        st.session_state[latest] = (work.key, so_far)
        drawn = answers_picture(so_far)
        st.html(f"<style>{drawn.css}</style>{drawn.html}")

    button, streaming = st.empty(), st.empty()
    if not jobs.ready(work):
        button.button("Stop", on_click=stop, icon=":material/stop:")
    try:
        with streaming.container():
            return jobs.run(work, sketch, _REDRAW_EVERY)
    except ServerError as error:
        # Kept, so that a failing server is not called again at every redraw.
        st.session_state[stopped] = (work.key, str(error))
        streaming.empty()
        return cut_short(str(error))
    finally:
        button.empty()


def _agreed_to_pay(question: Question, work: jobs.Work[Answers]) -> bool:
    """Neither a link nor a key stroke may spend money: each such question waits for a click."""
    served = [side.model for side in question.sides if names.is_served(side.model)]
    paid = [model for model in served if servers.find(model).may_cost]
    agreed = state.key("agreed")
    if not paid or jobs.ready(work) or st.session_state.get(agreed) == work.key:
        return True
    say.caption(f"This makes {count(len(paid), 'call')} to a server that may charge for it.")
    st.button("Ask", on_click=st.session_state.update, args=({agreed: work.key},), type="primary")
    return False


def _ways_on(answers: Answers) -> None:
    question = answers.question
    longer = min(question.max_new_tokens + Question.max_new_tokens, limits.ANSWER_TOKENS.value)
    cut_short = any(side.written.ending == "length" for side in answers.sides)
    with frame.buttons():
        if cut_short and longer > question.max_new_tokens:
            more = (OPTIONS["max_new_tokens"].setting, longer)
            st.button("Write more", on_click=state.put, args=more, icon=":material/add:")
        if question.temperature:
            again = (OPTIONS["seed"].setting, question.seed + 1)
            st.button("Another answer", on_click=state.put, args=again, icon=":material/casino:")
        if question.picks:
            st.button(
                "Undo my picks", on_click=state.forget, args=("picks",), icon=":material/undo:"
            )
