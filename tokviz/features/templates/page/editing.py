"""The template's editor, its syntax, and the examples to start from. Both pages use it."""

import streamlit as st

from tokviz.base import catalog, limits
from tokviz.features.templates.slots import SYNTAXES
from tokviz.features.templates.template import Template, strip_newline
from tokviz.tokens.chat.conversation import write_conversation
from tokviz.ui import downloads, frame, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.example_menu import example_menu

FAULTY = 'Review:\u00a0"{text}"\nSentiment: '
_EXAMPLES = {
    "Three faults that look like none": FAULTY,
    "Saved on Windows": "###Instructions:\r\nRate this review.\r\n{text}\r\nRating:",
    "Written for another model": "<s>[INST] Is this review positive? {text} [/INST]",
    "Chat messages": write_conversation([{"role": "user", "content": "Summarize: {text}"}]),
    "Salt and …": "Salt and ",
}
_HINT = "Paste a template with {slots}, or a JSON list of chat messages"


def template_box(default: str) -> Template | None:
    """The visitor's template, or None once it is said why it cannot be used."""
    with say.errors():
        try:
            text = text_box("Template", default, "template", lines=4, hint=_HINT)
        finally:
            syntax = _syntax()
        template = Template(text, syntax, state.get("jinja", "") or None)
        _hints(template)
        template.names  # noqa: B018  (a format string's faults show only now)
        return template
    return None


def menu() -> None:
    """The examples, and an upload that keeps a file's text exactly."""
    examples = {label: {"template": text, "syntax": "braces"} for label, text in _EXAMPLES.items()}
    example_menu(examples, lambda _name, text: {"template": text}, limits.TEMPLATE)


def chat_template_box() -> None:
    """Jinja to use in place of the model's own chat template."""
    hint = "Empty: each model's own is used"
    text_box("Another chat template (Jinja)", "", "jinja", lines=2, hint=hint)


def use_chat_tokenizer(chosen: list[str]) -> None:
    """Put a tokenizer that has a chat template first."""
    state.put("t", list(dict.fromkeys([catalog.CHAT_MODEL, *chosen])))


def command_words(template: Template) -> list[str]:
    """The template as words of a command."""
    words = ["messages.json" if template.is_chat else "template.txt"]
    if template.syntax != "braces":
        words += ["--syntax", template.syntax]
    return [*words, "--chat-template", "chat.jinja"] if template.chat_template else words


def offer(template: Template, title: str = "Template") -> None:
    """The template as a file, with nothing added."""
    downloads.offer(title, command_words(template)[0], lambda: template.text)


def _syntax() -> str:
    with frame.buttons():
        st.caption("Slots are written as", width="content")
        return st.selectbox(
            "Slot syntax",
            list(SYNTAXES),
            format_func=SYNTAXES.__getitem__,
            label_visibility="collapsed",
            width=170,
            **state.bind("syntax", "braces", SYNTAXES),
        )


def _hints(template: Template) -> None:
    if other := template.likely_syntax:
        with frame.buttons():
            st.markdown(say.literal(f"This looks like the {SYNTAXES[other]} syntax."))
            st.button("Read it that way", on_click=state.put, args=("syntax", other))
    if (note := template.syntax_note) and "--syntax" not in note:
        say.info(note)
    if template.text.endswith("\n") and not template.is_chat:
        with frame.buttons():
            st.caption("It ends in a newline, which is part of the prompt.", width="content")
            stripped = ("template", strip_newline(template.text))
            st.button("Remove the newline", on_click=state.put, args=stripped, type="tertiary")
