"""From a finding to Ask a model: the prompt as written, beside the prompt once it is fixed."""

import streamlit as st

from tokviz.base import catalog, names
from tokviz.features.templates.filling import Prompts, filled
from tokviz.features.templates.findings import Finding
from tokviz.features.templates.outlines import Row
from tokviz.features.templates.template import Template
from tokviz.render.asking import ask_settings
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui import say, state

_ABOUT_SIZE = ("over_budget", "short_prefix")  # no answer shows these
_SMALL_MODELS = (catalog.DEFAULT_MODEL, catalog.DEFAULT_TOKENIZERS[0], catalog.CHAT_MODEL)


def button(prompts: Prompts, finding: Finding, key: str) -> None:
    """The model is the finding's own where that is small, or else the small chat model."""
    if finding.kind in _ABOUT_SIZE:
        return
    template, row = prompts.template, prompts.rows[finding.rows[0] if finding.rows else 0]
    model = prompts.loaded.name
    if template.is_chat or model not in _SMALL_MODELS:
        model = catalog.CHAT_MODEL
    if not names.allowed(model):
        return
    label = "Ask a model both ways" if finding.fix else "Ask a model"
    hint = say.literal(f"See what {names.short(model)} writes after this prompt.")
    if st.button(label, key, help=hint, icon=":material/forum:", type="tertiary"):
        with say.errors():
            versus = ""
            if fix := finding.fix:
                fixed = template.with_text(fix.template(template.text))
                versus = _prompt(fixed, fix.rows([row])[0], model)
            state.go(
                "ask", **ask_settings(_prompt(template, row, model), model=model, versus=versus)
            )


def _prompt(template: Template, row: Row, model: str) -> str:
    """Messages go as the text that the model's chat template makes of them."""
    return filled(template, load_tokenizer(model), [row]).texts[0]
