"""Model inputs: the tensors that a model receives, and the labels that it is trained on."""

from tokviz.base import catalog
from tokviz.features.inputs.page import conll, entities, masking, spans, tensors
from tokviz.ui import frame
from tokviz.ui.tokenizer_picker import pick_tokenizer

SECTIONS = {
    "tensors": ("Tensors", tensors.section),
    "masking": ("Masking", masking.section),
    "spans": ("Span labels", spans.section),
    "conll": ("CoNLL labels", conll.section),
}

chosen = frame.tabs({key: label for key, (label, _) in SECTIONS.items()} | {"ner": "Entities"})
if chosen == "ner":
    entities.section()
else:
    SECTIONS[chosen][1](pick_tokenizer(default=catalog.DEFAULT_TOKENIZERS[1]))
