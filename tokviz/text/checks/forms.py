"""Text that normalization changes: compatibility forms (NFKC), and text that is not NFC."""

from collections.abc import Iterator

import regex

from tokviz.text.characters import names, normalize
from tokviz.text.finding import Finding, Severity
from tokviz.text.visible import excerpt

COMPATIBILITY = r"[\p{NFKC_QC=N}--\p{NFC_QC=N}--\p{Z}--\p{Default_Ignorable_Code_Point}]"
UNSTABLE = r"[\P{ccc=0}\P{NFC_QC=Y}]"

_COMPATIBILITY_RUN = regex.compile(COMPATIBILITY + "+", regex.V1)
_STYLED = (
    r"[[\p{Decomposition_Type=Font}\p{Decomposition_Type=Circle}\U0001f130-\U0001f149]"
    r"&&\p{Alphabetic}--\p{Emoji}--\p{scx=Hangul}--\p{scx=Katakana}--ℓℏ]"
)
_DISGUISED = regex.compile(
    rf"{_STYLED}{{3}}|(?<=[A-Za-z]{{2}})[{_STYLED}ⅰⅴⅹⅼ-ⅿ]|[{_STYLED}ⅰⅴⅹⅼ-ⅿ](?=[a-z]{{2}})"
    rf"|(?<=[A-Za-z])[{_STYLED}Ⅰ-ⅿ․](?=[A-Za-z])|[ⅭⅮⅯⅬ](?=[a-z]{{2}})",
    regex.V1,
)
# Shapes meant for fonts, which reach a text when it is copied from a PDF.
_GLYPH = regex.compile(r"[\ufb00-\ufb06\u2f00-\u2fd5\ufb50-\ufdef\ufe70-\ufef4]")
_EMOJI = regex.compile(r"\p{Emoji}\ufe0f|[\U0001f201-\U0001f251]")
_FULL_WIDTH = regex.compile(r"[０-９Ａ-Ｚａ-ｚ]")
_EAST_ASIAN = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}]")

# NFC works within these clusters, never across them.
_FOLLOWS = r"[\P{ccc=0}\p{NFC_QC=M}\u0f73\u0f75\u0f81]"
_CLUSTER = regex.compile(rf"{_FOLLOWS}+|\p{{NFC_QC=N}}{_FOLLOWS}*", regex.V1)
_ATTACHED = regex.compile(_FOLLOWS, regex.V1)
# Keyboards for these scripts give composed letters, but for Cyrillic stress and Vietnamese tones.
_TYPED_COMPOSED = regex.compile(
    r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Hiragana}\p{Katakana}\p{Hangul}--[ѐѝЀЍ]]+", regex.V1
)
_TONED = "ăâêôơưĂÂÊÔƠƯ"
# The Greek question mark as a semicolon, and the Kelvin sign as a letter.
_IMPOSTOR = regex.compile(r"(?<=[!-~])(?<!\p{Greek}.{,40})\u037e|\u212a(?=[A-Za-z]{2})")


def find_compatibility(text: str) -> Iterator[Finding]:
    """Each run that NFKC replaces: a warning when it passes for plain letters, and else a note."""
    for run in _COMPATIBILITY_RUN.finditer(text):
        span, (start, end) = run[0], run.span()
        plain = normalize("NFKC", span)
        around = max(start - 80, 0), end + 80
        disguised = (
            _GLYPH.search(span)
            or _DISGUISED.match(text, start)
            or _DISGUISED.search(span)
            or (_FULL_WIDTH.search(span) and not _EAST_ASIAN.search(text, *around))
        )
        effect = "stands in for" if disguised else "is changed by NFKC to"
        message = f"{names(span)} {effect} “{excerpt(plain)}”."
        severity: Severity = "warning" if disguised else "note"
        is_emoji = _EMOJI.search(text, start, end + 1) and not disguised
        yield Finding("compatibility", severity, message, start, end, None if is_emoji else plain)


def find_not_nfc(text: str) -> Iterator[Finding]:
    """Each letter that NFC rewrites: a warning when it was taken apart, and else a note."""
    if normalize("NFC", text) == text:
        return
    for cluster in _CLUSTER.finditer(text):
        start, end = cluster.span()
        if start and _ATTACHED.match(text, start):
            start -= 1
        span = text[start:end]
        composed = normalize("NFC", span)
        if composed == span or span.isspace():
            continue
        if len(composed) < len(span):
            message = f"{names(span)}: stored in parts. Its usual form (NFC) is {names(composed)}."
        elif sorted(composed) == sorted(span):
            message = f"{names(span)}: NFC puts these marks in another order."
        else:
            message = f"{names(span)} is changed by NFC to {names(composed)}."
        apart = len(span) > 1 and _TYPED_COMPOSED.fullmatch(composed) and span[0] not in _TONED
        warn = apart or _IMPOSTOR.match(text, start)
        yield Finding("not_nfc", "warning" if warn else "note", message, start, end, composed)
