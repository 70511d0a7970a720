"""When a lesson's model cannot do the task: say so, and offer others that it can use."""

import streamlit as st

from tokviz.base import names, phrases
from tokviz.base.errors import TokvizError
from tokviz.lessons.attempt import Attempt
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.models.info import describe
from tokviz.models.writing import servers
from tokviz.ui import frame, say, served_models, state

_MOST_SERVED = 4


def draw(done: Attempt) -> None:
    """Before the verdict, which a student would otherwise take for a finding about the claim."""
    say.warning(done.unable)
    # Asking the hub or a server takes a moment, so it is done once for a result.
    asked = (done.time, tuple(servers.offered()))
    buttons, obstacle = state.remember("lesson-offers", asked, lambda: _offers(done))
    if buttons:
        say.line("Another model may manage it. Choose one, and run the experiment again.")
        with frame.buttons():
            for model, label in buttons.items():
                key = state.key(f"use-{model}")
                st.button(say.literal(label), key, on_click=_use, args=(done, model), wrap=True)
    else:
        say.line("A larger model may manage it. Choose one above, and run the experiment again.")
    if obstacle:
        say.caption(obstacle)
    test = EXPERIMENTS[done.experiment]
    if test.takes_any_served and not servers.offered() and served_models.may_connect():
        say.caption("If you run a model in llama.cpp or Ollama, press Connect a server, above.")


def _offers(done: Attempt) -> tuple[dict[str, str], str]:
    """Each model with its button's label, and why the larger one is left out, if it is."""
    buttons, obstacle = {}, ""
    if done.larger:
        try:
            buttons[done.larger] = _label(done.larger)
        except TokvizError as error:
            obstacle = f"{names.short(done.larger)} is larger, but cannot be used now. {error}"
    in_use = {done.ran_on, *done.inputs.values()}
    others = (m for m in servers.offered() if in_use.isdisjoint((m, names.short(m))))
    for model in [m for m in others if _can_use(done, m)][:_MOST_SERVED]:
        buttons[model] = f"Use {names.short(model)} (in {servers.find(model).server_title})"
    return buttons, obstacle


def _label(model: str) -> str:
    """The button only chooses the model. The picker then asks before it downloads anything."""
    if not names.allowed(model):
        raise TokvizError("This server does not allow it; its host can.")
    found = describe(model)
    found.require_room()
    cost = f"{phrases.size(found.to_download)} to download" if found.to_download else "downloaded"
    return f"Use {names.short(model)} (larger, {cost})"


def _can_use(done: Attempt, served: str) -> bool:
    test = EXPERIMENTS[done.experiment]
    try:
        return test.only_writes and (test.suits is None or test.suits(served, done.weak))
    except TokvizError:  # its server has gone
        return False


def _use(done: Attempt, model: str) -> None:
    state.put(f"{done.lesson}-{done.weak}", model)
    if done.predicted:  # nothing has been learned since, so the prediction stands
        state.put(f"prediction:{done.lesson}", done.prediction)
