"""White space other than the space, the tab and the usual line endings."""

from collections.abc import Iterator

import regex

from tokviz.text.characters import names
from tokviz.text.finding import Finding

SUSPECT = r"[\p{White_Space}--[ \t\n\r]]"
_RUN = regex.compile(r"[\p{Zs}--[ ]]+|[\v\f\x85\u2028\u2029]+", regex.V1)
_WIDE = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\uff01-\uff60]"
_TYPOGRAPHY = regex.compile(
    "|".join(
        [
            r". ?[:;!?»›”៖។៕ៗ।%‰°&=×+−/\p{Sc}\p{Pd}\p{N}]",  # French spacing, dashes and numbers
            r"(?<=[«‹“„№§°%&=×+−/\p{Sc}\p{Pd}\p{N}] ?)",
            r"(?<=\b\p{L}{1,4}\.|\d\.)(?=.\S)",  # "z. B.", "M. Dupont"
            r"(?<=\d[,.]?\p{L}{1,4})",  # "2e étage"
            r"(?<=\b(?:\p{Cyrillic}{1,3}|[aikosuvwzAKOSUVWZàو]))\xa0\S",  # no line ends on these
            r".\p{M}|(?<=\p{Tibetan})",  # a mark shown by itself
            r"(?<=\b(?:Mme|Mlle|Mgr|Me|Dr|Mr|Mrs|Ms|St|Ste|[IVXL]+(?:e|er|ème)))",
            r".(?:[IVXL]+(?:e|er)?|\p{Lu})\b",  # "Louis XIV", "vitamine C"
            r"\u202f\p{Mongolian}|(?<=\p{Ogham})\u1680",
        ]
    )
)
# In code, a no-break space beside an operator is a syntax error, whatever typography says.
_CODE = regex.compile(
    "|".join(
        [
            r"[=!<>+*/|&-]=|&&|\|\||=>|[{}]|;\s*$",
            r"[a-z]_[a-z]|[A-Za-z]{2}\((?![a-zé]{1,4}\)[^.;:])",  # snake_case, call(), not ami(e)s
            r"^\s*(?:[a-z]+\s+){0,2}[A-Za-z_$][\w.\[\]\"']*\s*:?=[^²³×−±]*(?<!\.)$",  # assignment
            r"^\s*(?:if|for|while|return|def|import|SELECT|WHERE|SET)\s.*[=+<>:]",
        ]
    )
)
_LINE = 200  # characters looked at on each side
_WIDE_NEARBY = regex.compile(_WIDE)
# French editors put no-break spaces in by themselves, and editing moves them anywhere.
_FRENCH = regex.compile(
    r"\b(?:l[ae]|[lcds]es|d[eu]|e[nt]|est|une?|dans|pour|par|sur|avec|sont|ont|été|qu[ie]|aux?|à"
    r"|ça|[nv]ous|(?:[ldcjnsm]|qu)['’]\w+)\b",
    regex.IGNORECASE,
)


def find(text: str) -> Iterator[Finding]:
    """Each run of odd spaces: a note where typography calls for one, and else a warning."""
    for run in _RUN.finditer(text):
        span, (start, end) = run[0], run.span()
        if span[0] in "\v\f\x85\u2028\u2029":
            message = f"{names(span)} breaks the line, but is not the usual line break."
            yield Finding("odd_space", "warning", message, start, end, "\n" * len(span))
            continue
        if span[0] == "\u3000":
            usual = bool(_WIDE_NEARBY.search(text, max(start - 40, 0), end + 40))
        else:
            usual = len(span) == 1 and bool(_TYPOGRAPHY.match(text, start) or _french(text, start))
        usual = usual and (span[0] == "\u3000" or not _in_code(text, start))
        remark = "is usual in such writing, but is not" if usual else "only looks like"
        message = f"{names(span)} {remark} a plain space."
        yield Finding(
            "odd_space", "note" if usual else "warning", message, start, end, " " * len(span)
        )


def _in_code(text: str, index: int) -> bool:
    before = text[max(index - _LINE, 0) : index].rpartition("\n")[2]
    line = before + text[index : index + _LINE].partition("\n")[0]
    return bool(_CODE.search(line)) and not _french(text, index)


def _french(text: str, index: int) -> bool:
    if text[index] not in "\xa0\u202f\u2009":
        return False
    words = _FRENCH.findall(text, max(index - 150, 0), index + 150)
    return len({word.lower() for word in words}) > 1
