"""Unicode: characters that are not what they seem, and other ways to write a text."""

from tokviz.features.unicode.page import examples
from tokviz.features.unicode.page.audit import audit_section, clean_section
from tokviz.features.unicode.page.twins import twins_section
from tokviz.features.unicode.page.variants import variants_section
from tokviz.ui import frame
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizers

SECTIONS = {
    "audit": ("Audit", audit_section),
    "clean": ("Cleaned text", clean_section),
    "variants": ("Variants", variants_section),
    "twins": ("Twins", twins_section),
}

toks = pick_tokenizers(beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)
_, section = SECTIONS[frame.tabs({key: label for key, (label, _) in SECTIONS.items()})]
section(text, toks)
