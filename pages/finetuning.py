"""Fine-tuning: short, real training on a private copy of a small model."""

from tokviz.features.finetuning.page import forms
from tokviz.ui import frame
from tokviz.ui.model_picker import pick_model

TABS = {
    "gradient": "Is a split word learned more slowly?",
    "drift": "Does training harm other words?",
    "adding": "Should I add tokens?",
}
FORMS = {"gradient": forms.gradient, "drift": forms.drift, "adding": forms.adding}

tab = frame.tabs(TABS)
if model := pick_model(["causal"]):
    FORMS[tab](model)
