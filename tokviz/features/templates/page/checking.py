"""The check itself: the filled prompt, a card for each finding, and the buttons that fix them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.base.phrases import count
from tokviz.features.templates import pictures
from tokviz.features.templates import report as tables
from tokviz.features.templates.check import (
    Options,
    Report,
    filled,
    fix_all,
    headline,
    merged,
    report,
)
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.findings import TITLES, Finding, Fix, Swaps
from tokviz.features.templates.page import editing
from tokviz.features.templates.page.values import Values
from tokviz.features.templates.payloads import check_payload
from tokviz.features.templates.template import Template
from tokviz.render import commands
from tokviz.render.tables import to_csv, to_json
from tokviz.tokens.chat.sandbox import own_chat_template
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import frame, say, state, token_view

_MOST_UNDONE = 20


@dataclass(frozen=True)
class Checked:
    """A template with its values, and for each tokenizer its prompts and its report."""

    template: Template
    values: Values
    options: Options
    prompts: list[Prompts]
    reports: list[Report]

    @property
    def toks(self) -> list[Tokenizer]:
        """The tokenizers that could read the template."""
        return [prompts.tok for prompts in self.prompts]

    @property
    def command(self) -> list[str]:
        """The words after `tokviz` that give the same findings."""
        words = ["template", "check", *editing.command_words(self.template)]
        words += [
            *commands.flags("-t", [tok.name for tok in self.toks]),
            *self.values.command_words,
        ]
        most = self.options.max_tokens
        return words + (["--max-tokens", str(most)] if most else [])


def check(template: Template, toks: Sequence[Tokenizer], values: Values) -> Checked | None:
    """Check with each tokenizer that can read the template, once for the same inputs."""
    if template.is_chat and not template.chat_template:
        lacking = [tok for tok in toks if not own_chat_template(tok)]
        chosen, toks = [tok.name for tok in toks], [tok for tok in toks if tok not in lacking]
        if not toks:
            say.warning("These are chat messages, and no chosen tokenizer has a chat template.")
            label = f"Add {names.short(catalog.CHAT_MODEL)}"
            st.button(label, on_click=editing.use_chat_tokenizer, args=(chosen,), type="primary")
            editing.chat_template_box()
            return None
        if lacking:
            listed = ", ".join(names.short(tok.name) for tok in lacking)
            say.caption(f"Left out for want of a chat template: {listed}.")
    options = Options(max(state.get("window", 0), 0) or None)

    def run() -> Checked:
        prompts = [filled(template, tok, values.rows) for tok in toks]
        return Checked(template, values, options, prompts, [report(p, options) for p in prompts])

    try:
        with st.spinner("Checking"):
            return state.remember("template-check", (template, tuple(toks), values, options), run)
    except TokvizError as error:
        say.error(str(error))
        if template.is_chat:  # the way to mend a chat template must stay in sight
            editing.chat_template_box()
        return None


def draw(checked: Checked) -> None:
    """The finding, the picture and the cards."""
    groups = merged(checked.reports)
    with st.container(horizontal=True, vertical_alignment="center"):
        say.headline(headline(checked.reports))
        if any(f.fix for one in checked.reports for f in one.warnings):
            icon = ":material/auto_fix_high:"
            st.button("Fix all", on_click=_fix_all, args=(checked,), type="primary", icon=icon)
        if (history := _history()) and history[-1][0] == checked.template.text:
            st.button("Undo", on_click=lambda: history.pop()[1](), icon=":material/undo:")
    picture = st.container()
    with frame.buttons():
        view = pictures.prompt_view(checked.prompts, _row(checked))
        editing.download(checked.template)
        checked.values.download()
        token_view.downloads(view, "prompt")
        if groups:
            frame.download(
                "CSV", "findings.csv", lambda: to_csv(tables.finding_rows(checked.reports))
            )
        payload = check_payload(checked.template, checked.reports)
        frame.download("JSON", "check.json", lambda: to_json(payload))
    with picture:
        token_view.draw(view, "prompt")
    st.html(f"<style>{pictures.CHIPS_CSS}</style>")
    for number, group in enumerate(groups):
        _card(checked, number, group)


def _row(checked: Checked) -> int:
    """Which prompt to draw: at first, one that shows the most findings."""
    total = checked.reports[0].rows
    if total == 1:
        return 0
    warnings = [finding for one in checked.reports for finding in one.warnings]
    partial = [row for finding in warnings if finding.affected < total for row in finding.rows]
    telling = max(partial, key=partial.count, default=0)
    st.caption(f"Prompt (of {total:,})", width="content")
    chosen = state.bind("row", telling + 1, within=(1, total))
    return (
        int(st.number_input("Prompt", 1, total, label_visibility="collapsed", width=130, **chosen))
        - 1
    )


def _card(checked: Checked, number: int, group: dict[str, Finding]) -> None:
    first, total = next(iter(group.values())), checked.reports[0].rows
    badge = ":orange-badge[warning]" if first.severity == "warning" else ":gray-badge[note]"
    shares = {name: f"{f.affected:,} of {count(total, 'prompt')}" for name, f in group.items()}
    if len(set(shares.values())) == 1:
        some = f" with {', '.join(map(names.short, group))}" * (len(group) < len(checked.reports))
        reach = shares[next(iter(group))] + some
    else:
        reach = ", ".join(f"{share} with {names.short(name)}" for name, share in shares.items())
    with st.container(border=True):
        words, tokens = st.columns([3, 2])
        with words.container(gap="xsmall"):
            st.markdown(f"{badge} **{TITLES[first.kind]}** · {say.literal(first.message)}")
            if first.fix:
                label, key = (
                    say.literal(f"Fix: {first.fix.description}"),
                    state.key(f"fix-{number}"),
                )
                st.button(label, key, on_click=_fix, args=(checked, first.fix))
            else:
                st.caption("There is no automatic fix for this one.")
        with tokens.container(gap="xsmall"):
            st.html(pictures.finding_html(first))
            say.caption(f"{first.place.capitalize()} · {reach}")


def _fix(checked: Checked, fix: Fix) -> None:
    _change(checked, fix.template(checked.template.text), [fix.values])


def _fix_all(checked: Checked) -> None:
    with say.errors():  # a callback runs outside the page's own
        fixed = fix_all(checked.template, checked.toks, checked.values.rows, checked.options)
        _change(checked, fixed.template.text, [f.fix.values for f in fixed.applied if f.fix])


def _change(checked: Checked, text: str, swaps: Sequence[Swaps]) -> None:
    old, restore_values = checked.template.text, checked.values.restorer()

    def undo() -> None:
        state.put("template", old)
        restore_values()

    _history().append((text, undo))
    del _history()[:-_MOST_UNDONE]
    state.put("template", text)
    checked.values.swap(swaps)


def _history() -> list[tuple[str, Callable[[], None]]]:
    """Each fix: the template that it led to, and how to take it back."""
    history: list[tuple[str, Callable[[], None]]] = st.session_state.setdefault("tokviz.fixes", [])
    return history
