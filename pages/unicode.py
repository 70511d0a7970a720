"""Unicode: characters that are not what they seem, and other ways to write a text."""

from tokviz.features.unicode.page import examples
from tokviz.features.unicode.page.findings import audit_section, clean_section
from tokviz.features.unicode.page.twins import twins_section
from tokviz.features.unicode.page.variants import variants_section
from tokviz.ui import frame
from tokviz.ui.editor import text_box
from tokviz.ui.tokenizer_picker import pick_tokenizers

AUDIT = """
Characters are judged by Unicode's own data, and by their neighbours. A **warning** is something
that hardly anyone writes on purpose. A **note** is normal writing, such as French spacing, that can
still change the tokens. Valid emoji, and joiners that a script needs, are left alone.
**Garbled** text (mojibake) was read in the wrong encoding. **NFC** is the usual way to store
accents; a **compatibility form** is a character such as ﬁ or ² that has a plainer spelling.

For each finding, the passage around it is tokenized twice: as it is, and with that one span
repaired. **Kept** reaches the model as it is; **normalized** is rewritten first; **dropped** is
deleted; an **unknown token** stands in for what the vocabulary lacks.
"""
CLEAN = """
Each warning is replaced by its plain form, and the text is audited again, since one repair can
uncover another. **At** counts characters of your text from 0. Notes are kept unless you ask, as
rewriting them can change the meaning. Bytes that were lost (�) cannot be brought back.
"""
VARIANTS = """
Each variant is tokenized and its ids are compared with the original's. Coloured boxes hold the
changed ids. **NFC** and **NFD** write an accented letter as one character or as several; **NFKC**
and **NFKD** also replace forms such as ﬁ, ² and … by plain characters.

How a variant looks is judged from Unicode's data; fonts differ. Other ids need not mean another
answer: follow a link to measure that on a model.
"""
TWINS = """
Every entry is read as it stands in running text, with · for a space. Entries are twins when they
are equal after one rule: NFKC, Unicode's table of look-alikes (UTS 39), lower-casing, or stripping
spaces. Special tokens and parts of characters are left out. Twins have separate ids, so a model
learns each of them apart; this tab does not measure how alike it treats them.
"""
SECTIONS = {
    "audit": ("Audit", audit_section, AUDIT),
    "clean": ("Cleaned text", clean_section, CLEAN),
    "variants": ("Variants", variants_section, VARIANTS),
    "twins": ("Twins", twins_section, TWINS),
}

toks = pick_tokenizers(beside=examples.menu)
text = text_box("Text", examples.TEXT, lines=2)
_, section, method = SECTIONS[frame.tabs({key: about[0] for key, about in SECTIONS.items()})]
frame.method(method, section(text, toks))
