"""The Chat section: edit messages, and see what a chat template makes of them."""

import json
from typing import Any

import streamlit as st

from tokviz.features.templates.page import editing, sections
from tokviz.features.templates.page.checking import Checked
from tokviz.features.templates.report import chat_notes
from tokviz.features.templates.template import Template
from tokviz.render.report import Report
from tokviz.tokens.chat.conversation import write_conversation
from tokviz.tokens.chat.sandbox import own_chat_template
from tokviz.ui import frame, report, say, state
from tokviz.ui.editor import text_box

_ROLES = ("system", "user", "assistant", "tool")
_MOST_EDITED = 12


def section(checked: Checked) -> list[str]:
    """The messages, the chat template's hidden cost, and a hand-written prompt beside it."""
    template = checked.template
    if not template.is_chat:
        say.line("A chat model expects messages, which its chat template wraps in its own markers.")
        st.button("Turn the template into a chat message", on_click=_wrap, args=(checked,))
        return []
    tok = sections.choose_tokenizer(checked)
    report.draw(Report(blocks=list(chat_notes(checked.checks))))
    left, right = st.columns(2)
    with left:
        _messages(template)
    with right:
        editing.chat_template_box()
        if own := own_chat_template(tok):
            with st.expander("The model's own chat template"):
                st.code(own, language="django", wrap_lines=True)
        written = text_box("A hand-written prompt to compare", _by_hand(template), "written")
    if written:
        pair = {"chat template": template, "hand-written prompt": template.with_text(written)}
        sections.draw_diff(pair, tok, checked, "chat")
    return []


def _wrap(checked: Checked) -> None:
    state.put("template", write_conversation([{"role": "user", "content": checked.template.text}]))
    state.put("written", checked.template.text)
    if not any(map(own_chat_template, checked.toks)):
        editing.use_chat_tokenizer([tok.name for tok in checked.toks])


def _by_hand(template: Template) -> str:
    messages = [m for m in _fields(template)["messages"] if isinstance(m.get("content"), str)]
    lines = [f"{message['role'].capitalize()}: {message['content']}" for message in messages]
    begun = messages and messages[-1]["role"] == "assistant"
    return "\n".join(lines if begun else [*lines, "Assistant:"])


def _fields(template: Template) -> dict[str, Any]:
    data = json.loads(template.text)
    return data if isinstance(data, dict) else {"messages": data}


def _messages(template: Template) -> None:
    """An editor for each message. Every change is written back to the template."""
    fields = _fields(template)
    messages = fields.pop("messages")

    def save(new: list[dict[str, Any]]) -> None:
        state.put("template", write_conversation(new, **fields))

    def bound(index: int, field: str) -> dict[str, Any]:
        key = state.key(f"message-{index}-{field}")
        st.session_state[key] = messages[index][field]

        def changed() -> None:
            edited = messages[index] | {field: st.session_state[key]}
            save([*messages[:index], edited, *messages[index + 1 :]])

        return {"key": key, "on_change": changed, "label_visibility": "collapsed"}

    for index, message in enumerate(messages[:_MOST_EDITED]):
        with st.container(gap="xsmall"):
            with frame.buttons():
                roles = list(dict.fromkeys([*_ROLES, message["role"]]))
                st.selectbox(f"Role {index + 1}", roles, width=150, **bound(index, "role"))
                if len(messages) > 1:
                    rest = messages[:index] + messages[index + 1 :]
                    key = state.key(f"remove-{index}")
                    st.button("Remove", key, on_click=save, args=(rest,), type="tertiary")
            if isinstance(message.get("content"), str):
                st.text_area(f"Message {index + 1}", height=68, **bound(index, "content"))
    with frame.buttons():
        role = "assistant" if messages[-1]["role"] == "user" else "user"
        st.button(
            "Add a message", on_click=save, args=([*messages, {"role": role, "content": ""}],)
        )
        if messages[0]["role"] != "system":
            system = {"role": "system", "content": "Answer briefly."}
            st.button("Add a system message", on_click=save, args=([system, *messages],))
    st.caption('For tools, write the template as `{"messages": […], "tools": […]}`.')
