"""Versions: a tokenizer against another, AutoTokenizer, a model or its own fingerprint."""

import streamlit as st

from tokviz.features.versions.page import against
from tokviz.ui import state

QUESTIONS = {
    "diff": ("How do two tokenizers differ?", against.another_tokenizer),
    "model": ("Does this tokenizer fit that model?", against.a_model),
    "auto": ("Does transformers follow the published file?", against.auto_tokenizer),
    "fingerprint": ("Has it changed since I saved its fingerprint?", against.a_fingerprint),
}

question = st.selectbox(
    "Your question",
    list(QUESTIONS),
    format_func=lambda key: QUESTIONS[key][0],
    width=420,
    **state.bind("tab", "diff", QUESTIONS),
)
QUESTIONS[question][1]()
