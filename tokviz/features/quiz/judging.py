"""Whether a model's reply holds the right answer. It is judged as text, never by its ids."""

from collections.abc import Sequence
from typing import Literal

import regex

from tokviz.text.characters import normalize

Mark = Literal["right", "wrong", "unfinished"]

RULE = (
    "A reply is right if it holds the answer as whole words, whatever the case. Numbers match "
    "with or without separators. A reply that runs out of tokens before it has given the answer "
    "is unfinished, not wrong."
)

# These scripts put no space after a word, so each of their characters counts as one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"""
    (?P<sign>(?<![\w)-])-)?
    (?:
        (?P<whole>
            [1-9]\d{{0,2}}(?:(?:,\d{{2,3}})*,\d{{3}}|(?:[\x20'_]\d{{3}})+|(?:\.\d{{3}}){{2,}})(?!\d)
            | \d+
        )
        (?:\.(?P<part>\d+)|(?<!,\d+),(?P<part>\d+)(?!,?\d))?  # 3,5 is a number, and 1,2,3 a list
        | (?<![\w.])\.(?P<part>\d+)
    )
    | {_UNSPACED}\p{{M}}*
    | [\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}\d]--{_UNSPACED}]*
    | (?<=\p{{L}})\# | [\p{{S}}--[$`]]  # C, C# and C++ differ; $ and ` only mark up a formula
    """,
    regex.VERBOSE | regex.V1,
)
_CLITIC = regex.compile(r"(?<=\p{L})'(?:s|t|d|m|re|ve|ll)\b")  # "it's" does not say the letter s
_LAST_WORD = regex.compile(rf"(?r)(?:\d[\d.,]*|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+)\Z", regex.V1)
_SPELLINGS = {"’": "'", "−": "-", "{,}": ",", "\\,": ",", "i\u0307": "i"}


def words_of(text: str) -> list[str]:
    """A text's words in lower case, with each number in its plainest spelling.

    >>> words_of("It's **1,234.50**, or −7 in São Paulo.")
    ['it', '1234.5', 'or', '-7', 'in', 'são', 'paulo']
    """
    text = normalize("NFKC", text).casefold()
    for written, plain in _SPELLINGS.items():
        text = text.replace(written, plain)
    return [_plain(word) for word in _WORD.finditer(_CLITIC.sub("", text))]


def _plain(word: "regex.Match[str]") -> str:
    if word["whole"] is None and word["part"] is None:
        return word[0]
    whole, part = (_digits(word[name] or "") for name in ("whole", "part"))
    return f"{word['sign'] or ''}{whole.lstrip('0') or 0}.{part}".rstrip("0").rstrip(".")


def _digits(written: str) -> str:
    return "".join(str(int(digit)) for digit in written if digit.isdecimal())


def holds(text: str, answers: Sequence[str]) -> bool:
    """Whether the words of one of the answers stand in a text, side by side.

    >>> holds("It is 1250.", ["1,250"]), holds("1,250", ["250"]), holds("Parisian", ["Paris"])
    (True, False, False)
    """
    said = f" {' '.join(words_of(text))} "
    return any(
        f" {' '.join(words)} " in said if (words := words_of(answer)) else answer in text
        for answer in answers
    )


def judge(reply: str, ended: bool, answers: Sequence[str]) -> Mark:
    """Mark a reply. `ended` says that the model stopped of its own accord.

    >>> [judge(reply, False, ["25"]) for reply in ("It is 25, since", "It is 25", "It is 26, as")]
    ['right', 'unfinished', 'unfinished']
    """
    if ended:
        return "right" if holds(reply, answers) else "wrong"
    # The last word may have been cut off: "25" might have become "250", and "25." "25.5".
    settled = _LAST_WORD.sub("", reply)
    return "right" if holds(settled, answers) and holds(reply, answers) else "unfinished"
