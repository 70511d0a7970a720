"""Model inputs: the tensors that a model receives, and the labels that it is trained on."""

from tokviz.base import catalog
from tokviz.features.inputs.page import labels, tensors
from tokviz.ui import frame
from tokviz.ui.tokenizer_picker import pick_tokenizer

SECTIONS = {
    "tensors": ("What the model gets", tensors.tensors_section),
    "masking": ("Hide tokens to guess", tensors.masking_section),
    "spans": ("Label a sentence", labels.spans_section),
    "conll": ("Label a file", labels.conll_section),
}

chosen = frame.tabs({key: label for key, (label, _) in SECTIONS.items()} | {"ner": "Find names"})
if chosen == "ner":
    labels.entities_section()
else:
    SECTIONS[chosen][1](pick_tokenizer(default=catalog.DEFAULT_TOKENIZERS[1]))
