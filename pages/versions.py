"""Versions: a tokenizer against another, AutoTokenizer, a model or its own fingerprint."""

from tokviz.features.versions.page import sections
from tokviz.ui import frame

SECTIONS = {
    "diff": ("Two tokenizers", sections.two_tokenizers),
    "auto": ("AutoTokenizer", sections.against_auto),
    "model": ("Fit to a model", sections.against_model),
    "fingerprint": ("Fingerprint", sections.against_fingerprint),
}

SECTIONS[frame.tabs({key: label for key, (label, _) in SECTIONS.items()})][1]()
