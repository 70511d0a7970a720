"""The check itself: the filled prompt, a card for each finding, and the buttons that fix them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.features.templates.check import Check, Options, filled, fix_all, merged, run_check
from tokviz.features.templates.filling import Prompts
from tokviz.features.templates.findings import Fix, Swaps
from tokviz.features.templates.page import editing
from tokviz.features.templates.page.values import Values
from tokviz.features.templates.payloads import check_payload, values_file
from tokviz.features.templates.report import finding_rows, findings_report
from tokviz.features.templates.template import Template
from tokviz.render import commands
from tokviz.render.tables import to_csv, to_json
from tokviz.tokens.chat.sandbox import own_chat_template
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.ui import downloads, frame, report, say, state

_MOST_UNDONE = 20


@dataclass(frozen=True)
class Checked:
    """A template with its values, and for each tokenizer its prompts and its report."""

    template: Template
    values: Values
    options: Options
    prompts: list[Prompts]
    checks: list[Check]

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
        return Checked(template, values, options, prompts, [run_check(p, options) for p in prompts])

    try:
        with st.spinner("Checking"):
            return state.remember("template-check", (template, tuple(toks), values, options), run)
    except TokvizError as error:
        say.error(str(error))
        if template.is_chat:  # the way to mend a chat template must stay in sight
            editing.chat_template_box()
        return None


def draw(checked: Checked) -> None:
    """The headline with its buttons, the picture and the cards."""
    top, picture = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with frame.buttons():
        found = findings_report(checked.prompts, checked.checks, _row(checked))
    with top:
        say.headline(found.headline)
        if any(f.fix for one in checked.checks for f in one.warnings):
            icon = ":material/auto_fix_high:"
            st.button("Fix all", on_click=_fix_all, args=(checked,), type="primary", icon=icon)
        if (history := _history()) and history[-1][0] == checked.template.text:
            st.button("Undo", on_click=lambda: history.pop()[1](), icon=":material/undo:")
    view, *cards = found.blocks
    with picture:
        report.draw_block(view)
    for number, (card, group) in enumerate(zip(cards, merged(checked.checks), strict=True)):
        with st.container(border=True, gap="xsmall"):
            report.draw_block(card)
            if fix := next(iter(group.values())).fix:
                label, key = say.literal(f"Fix: {fix.description}"), state.key(f"fix-{number}")
                st.button(label, key, on_click=_fix, args=(checked, fix))
    downloads.include(found)
    editing.offer(checked.template)
    if rows := checked.values.rows:
        downloads.offer("Values", "values.jsonl", lambda: values_file(rows))
    downloads.offer("Findings", "findings.csv", lambda: to_csv(finding_rows(checked.checks)))
    payload = check_payload(checked.template, checked.checks)
    downloads.offer("Findings", "check.json", lambda: to_json(payload))


def _row(checked: Checked) -> int:
    """Which prompt to draw: at first, one that shows the most findings."""
    total = checked.checks[0].rows
    if total == 1:
        return 0
    warnings = [finding for one in checked.checks for finding in one.warnings]
    partial = [row for finding in warnings if finding.affected < total for row in finding.rows]
    telling = max(partial, key=partial.count, default=0)
    st.caption(f"Prompt (of {total:,})", width="content")
    chosen = state.bind("row", telling + 1, within=(1, total))
    return (
        int(st.number_input("Prompt", 1, total, label_visibility="collapsed", width=130, **chosen))
        - 1
    )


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
