"""Characters that draw nothing, other than those that an emoji or a script needs."""

from collections.abc import Iterator

import regex

from tokviz.base.phrases import count
from tokviz.text.characters import names
from tokviz.text.finding import Finding
from tokviz.text.visible import excerpt

SUSPECT = (
    r"[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Noncharacter_Code_Point}\u2800\ufffc]"
    r"--[\p{White_Space}\p{Bidi_Control}\p{Prepended_Concatenation_Mark}]]"
)
_RUN = regex.compile(SUSPECT + "+", regex.V1)

# Cursive scripts, and those that build syllables with a virama, use joiners to choose a shape.
_SHAPED = (
    r"[[\p{L}\p{M}]&&[\p{Joining_Type=D}\p{Joining_Type=R}\p{Joining_Type=L}\p{scx=Arabic}"
    r"\p{scx=Hebrew}\p{Tifinagh}\P{Indic_Syllabic_Category=Other}]--[\p{Latin}\p{scx=Latin}]]"
)
_SELECTED = (
    r"[\p{Han}\p{Sm}\p{Myanmar}\p{Phags_Pa}\p{Manichaean}\p{Egyptian_Hieroglyphs}"
    r"[\p{Math}&&\p{Lu}]0‘’“”、。！，．：；？]"
)
_NEEDED = regex.compile(
    "|".join(
        [
            r"(?<=\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?)\u200d"
            r"(?=\p{Extended_Pictographic})",
            r"(?<=[\p{Emoji}--\p{ASCII}])[\ufe0e\ufe0f]|(?<=[0-9#*])[\ufe0e\ufe0f](?![0-9A-Za-z])",
            rf"(?<={_SHAPED})(?:\u200d\u200c\u200d?|\u200c\u200d|[\u200c\u200d])",
            rf"(?<![\u200c\u200d])[\u200c\u200d](?={_SHAPED})",
            r"(?<!\u034f)\u034f(?=[\p{M}--\p{Default_Ignorable_Code_Point}])",
            r"(?<=[\p{Mongolian}&&\p{L}]\u200d?)[\u180b-\u180d\u180f]\u200d?",
            r"(?<=[\p{Mongolian}--\u180e])\u180e|\u180e(?=[\p{Mongolian}&&\p{L}])",
            r"(?<=\p{Han})[\U000e0100-\U000e0120]",  # no ideograph has more registered forms
            rf"(?<={_SELECTED})[\ufe00-\ufe06]",
            r"\u115f(?=[\u1161-\u11a7])|(?<=[\u1100-\u115e])\u1160|\u115f\u1160(?=[\u11a8-\u11ff])",
            r"(?<=\p{Egyptian_Hieroglyphs})[\U00013430-\U0001343f]",
            r"[\U00013430-\U0001343f](?=\p{Egyptian_Hieroglyphs})",
            r"(?<=\p{Duployan})[\U0001bca0-\U0001bca3]",
            r"(?<=[\U0001d100-\U0001d172])[\U0001d173-\U0001d17a]",
            r"[\U0001d173-\U0001d17a](?=[\U0001d100-\U0001d172])",
            r"(?<=[\u2801-\u28ff])\u2800+|\u2800{1,80}(?=[\u2801-\u28ff])",
        ]
    ),
    regex.V1,
)
_FLAG = regex.compile(
    r"(?<=\U0001f3f4)([\U000e0061-\U000e007a]{2})"
    r"[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
)
_UNSPACED = (
    r"[\p{Line_Break=Complex_Context}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Javanese}\p{Balinese}]"
)
_WORD_BREAK = regex.compile(r"\u200b{1,3}|\u2060")  # typists double a key that shows nothing
_BESIDE_UNSPACED = regex.compile(rf"(?<={_UNSPACED}\s?)|[\u200b\u2060]+\s?{_UNSPACED}")
_TAG = 0xE0000
_SELECTOR_BYTES = {c: i for i, c in enumerate([*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])}


def find(text: str) -> Iterator[Finding]:
    """Each run of invisible characters, less those at its edges that have work to do."""
    for run in _RUN.finditer(text):
        start, end = run.span()
        while start < end and (needed := _NEEDED.match(text, start) or _flag(text, start)):
            start = needed.end()
        if start >= end:
            continue
        # A first selector that happens to suit its base is still part of a hidden message.
        if start > run.start() and end - start > 1 and _only_selectors(run[0]):
            start = run.start() + (run[0][0] in "\ufe0e\ufe0f")
        elif _as_bits(run[0]):
            start = run.start()
        span = text[start:end]
        if _WORD_BREAK.fullmatch(text, start, end) and _BESIDE_UNSPACED.match(text, start):
            message = f"{names(span)} guides line breaks, as is usual in a script without spaces."
            yield Finding("invisible", "note", message, start, end, "")
        elif hidden := hidden_text(span):
            spell = "spells" if len(span) == 1 else "spell"
            message = f"{count(len(span), 'invisible character')} {spell} “{excerpt(hidden, 200)}”."
            yield Finding("invisible", "warning", message, start, end, "", hidden)
        else:
            blank = " " if span[0] in "\u2800\u3164\uffa0" else ""
            yield Finding(
                "invisible", "warning", f"{names(span)} cannot be seen.", start, end, blank
            )


def hidden_text(span: str) -> str:
    """What invisible characters spell: as tags, as a byte a variation selector, or as bits.

    >>> hidden_text("\\U000e0068\\U000e0069"), hidden_text("\\U000e0158\\U000e0159")
    ('hi', 'hi')
    """
    codes = list(map(ord, span))
    if tags := "".join(chr(c - _TAG) for c in codes if 0x20 <= c - _TAG < 0x7F or c == _TAG + 10):
        return tags
    if selected := bytes(_SELECTOR_BYTES[c] for c in codes if c in _SELECTOR_BYTES):
        return _readable(selected)
    return _as_bits(span)


def _as_bits(span: str) -> str:
    if len(span) >= 16 and len(span) % 8 == 0 and len(set(span)) == 2:
        for zero in sorted(set(span)):
            bits = "".join("0" if character == zero else "1" for character in span)
            if found := _readable(int(bits, 2).to_bytes(len(span) // 8)):
                return found
    return ""


def _readable(data: bytes) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return ""
    return text if "".join(text.split()).isprintable() else ""


def _only_selectors(span: str) -> bool:
    return all(ord(character) in _SELECTOR_BYTES for character in span)


def _flag(text: str, start: int) -> "regex.Match[str] | None":
    """The tags of a region's flag, such as Scotland's: a real country, then a short code."""
    match = _FLAG.match(text, start)
    if not match:
        return None
    import emoji

    country = "".join(chr(ord(tag) - _TAG - ord("a") + 0x1F1E6) for tag in match[1])
    return match if emoji.is_emoji(country) else None
