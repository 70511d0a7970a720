"""Which syntax a text's slots are in, told from the text and from the columns of its values.

Braces in code and mathematics are text, unless a column says otherwise.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from tokviz.base.errors import TokvizError
from tokviz.files.columns import key
from tokviz.prompts.templates.logic import is_jinja
from tokviz.prompts.templates.slots import DOUBLED, NAME, SYNTAXES, latex_arguments, scan
from tokviz.text.visible import excerpt

IsColumn = Callable[[str], bool]

_SINGLE = re.compile(rf"(?!(?<=\{{)\{{\w+\}}\}})\{{{NAME}\}}")
_DOLLAR = re.compile(rf"\$\{{{NAME}\}}")
_KERNEL = re.compile(r"\{\{\s*\$(?P<name>\w+)\s*\}\}")
_FORMAT = re.compile(r"\{\w+(?:![rsa]|:[<>^+,.\d]+[dfegs%]?)\}|(?<!\{)\{\{\s*\"")
_LOGIC = re.compile(r"\{%.{1,200}?%\}|\{\{-?\s*\w+\s*(?:[|.\[(+*~]|if )[^{}]{1,200}\}\}")
_BLOCKS = {
    "handlebars": re.compile(r"\{\{~?#(?:each|if|unless|with|message) "),
    "mustache": re.compile(r"\{\{[#^](\w{1,80})\}\}(?s:.{0,5000}?)\{\{/\1\}\}"),
    "liquid": re.compile(r"\{%-?\s*(?:assign|unless|elsif|capture) |\{\{[\w. ]+\| *\w+: "),
}
_NEAR_SLOT = re.compile(r"(?<![\w{}\\^$])\{[^\W\d]\w*(?: \w+|(?:[-.]\w+|\[\w+\]){1,2})\}")

_FENCED = re.compile(
    r"((?<!`)```++|(?<!~)~~~++)(?P<body>.*?)\1|`(?P<inline>[^`\n]{1,500})`", re.DOTALL
)
_UNFENCED = re.compile(r"\b(?:import|export|const|let|var) \{\w+\}|(?:\^|(?<!\w)\w_)\{\w+\}")
_ONE_SLOT = re.compile(r"\$?\{\w+\}|\{\{ *\$?\w+ *\}\}")
_DESCRIPTION = re.compile(r"(?<![{\\\w])\{[^\W\d]\w*(?: \w+){3,}\}")
_CALL = re.compile(r"\{\{\s*[\w.]+\s*[(|?]")
_NO_BRACES = str.maketrans("{}", "  ")


class Sign(NamedTuple):
    """Some characters of a text that speak for a syntax."""

    syntax: str
    text: str


class Guess(NamedTuple):
    """`as_text` are names in braces that are no slots. With `doubt`, it could be either."""

    syntax: str = "braces"
    as_text: tuple[str, ...] = ()
    doubt: Sign | None = None


def guess(text: str, columns: Collection[str] = (), is_finished: bool = False) -> Guess:
    """How a text's slots are most likely written. A finished request has none but `columns`.

    >>> guess("Translate {{word}}.").syntax, guess("Run `ls {dir}` for {user}.").as_text
    ('jinja', ('dir',))
    >>> guess("Say {a} as {{b}}", ["a"]).syntax, guess("Say {a} as {{b}}", ["b"]).syntax
    ('format', 'jinja')
    """
    known = set(map(key, columns))

    def is_column(name: str) -> bool:
        return key(name) in known

    prose = text.translate(_NO_BRACES) if is_finished else without_code(text)
    if _slots(_KERNEL, text, prose, is_column):
        return Guess("kernel")
    if syntax := next((name for name, sign in _BLOCKS.items() if sign.search(prose)), None):
        return Guess(syntax)
    single = _slots(_SINGLE, text, prose, is_column)
    doubled = _slots(DOUBLED, text, prose, is_column)
    logic = [
        tag[0]
        for tag in _LOGIC.finditer(text)
        if prose[tag.start()] == "{" or any(map(is_column, re.findall(r"\w+", tag[0])))
    ]
    # The columns decide between the two kinds. Without them, the kind with more names wins.
    has_single, has_doubled = any(map(is_column, single)), any(map(is_column, doubled))
    is_settled = has_single != has_doubled
    is_doubled = has_doubled if is_settled else len(doubled) + len(logic) > len(single)
    if is_doubled or (any(tag.startswith("{%") for tag in logic) and not has_single):
        found = _with_doubled(text, doubled, logic, is_column)
        other = [Sign("braces", sign) for sign in single.values() if not is_settled]
    else:
        found = _with_single(text, prose, single, is_column)
        other = [Sign("jinja", sign) for sign in [*doubled.values(), *logic] if not is_settled]
    return found._replace(doubt=found.doubt or next(iter(other), None))


def without_code(text: str) -> str:
    """A text with spaces for the braces in its code and mathematics.

    A slot that is all of a block of code, or a line of its own there, stays: that is how people
    quote a value.

    >>> without_code("`f({x})` of `{text}` is x^{n}")
    '`f( x )` of `{text}` is x^ n '
    """

    def blank(code: re.Match[str]) -> str:
        body = code["inline"] or code["body"]
        inside = body.partition("\n")[2] if "\n" in body else body
        if _ONE_SLOT.fullmatch(inside.strip() if "\n" in body else inside):
            return code[0]
        lines = code[0].split("\n")
        kept = (s if _ONE_SLOT.fullmatch(s.rstrip()) else s.translate(_NO_BRACES) for s in lines)
        return "\n".join(kept)

    prose = _UNFENCED.sub(lambda code: code[0].translate(_NO_BRACES), _FENCED.sub(blank, text))
    # Beside "{your score for this answer}", "{emoji}" too is for the model to fill.
    lines = prose.split("\n")
    return "\n".join(
        _SINGLE.sub(r" \g<name> ", line) if _DESCRIPTION.search(line) else line for line in lines
    )


def has_call(text: str) -> bool:
    """Whether a text calls a plugin, as `{{time.today}}` does, and has no block of logic."""
    is_logic = "{{#" in text or "{%" in text
    return not is_logic and bool(re.search(r"\{\{\s*\w+[. ]+[\w$\"']", text))


def other_syntax(text: str, syntax: str) -> Sign | None:
    """Another syntax than the chosen one that a text shows a sign of."""
    prose, signs = without_code(text), {}
    if syntax in ("braces", "format", "dollar"):
        signs = {"kernel": _KERNEL, "jinja": _LOGIC if _LOGIC.search(prose) else DOUBLED}
        signs |= {"dollar": _DOLLAR, "format": _FORMAT}
    if syntax == "format" and _SINGLE.search(prose) and signs["jinja"] is DOUBLED:
        del signs["jinja"]  # beside real fields, doubled braces are escapes
    if syntax not in ("braces", "format") and not any(scan(text, syntax)):
        signs |= {"kernel": _KERNEL, "jinja": DOUBLED, "braces": _SINGLE}
    found = ((other, sign.search(prose)) for other, sign in signs.items() if other != syntax)
    return next((Sign(other, match[0]) for other, match in found if match), None)


def question(sign: Sign) -> str:
    """What to ask about a text that may be in another syntax.

    >>> question(Sign("jinja", "{{ name }}"))
    '“{{ name }}” looks like the {{ name }} syntax. If it is, choose that (--syntax jinja).'
    """
    if _LOGIC.match(sign.text):
        return (
            f"“{excerpt(sign.text)}” looks like Jinja logic, and is read as text here. To run it, "
            "choose that syntax (--syntax jinja)."
        )
    return (
        f"“{excerpt(sign.text)}” looks like the {SYNTAXES[sign.syntax]} syntax. "
        f"If it is, choose that (--syntax {sign.syntax})."
    )


def near_miss(text: str) -> str | None:
    """A sentence on braces that would be a slot but for their name, such as `{user.name}`."""
    near = _NEAR_SLOT.search(without_code(text))
    return near and (
        f"“{excerpt(near[0])}” is read as text. If it is a slot, give it a name of letters, "
        "digits and _ alone."
    )


def _slots(pattern: re.Pattern[str], text: str, prose: str, is_column: IsColumn) -> dict[str, str]:
    """Each name that could be a slot of this look, as it is written."""
    latex = latex_arguments(text)
    return {
        match["name"]: match[0]
        for match in pattern.finditer(text)
        if match.start() not in latex
        and (prose.startswith(match[0], match.start()) or is_column(match["name"]))
    }


def _with_single(text: str, prose: str, slots: dict[str, str], is_column: IsColumn) -> Guess:
    """`{name}`, `${name}` or a format string."""
    is_escaped = _FORMAT.search(prose) or (slots and "{{" in prose)
    has_doubled_column = any(is_column(match["name"]) for match in DOUBLED.finditer(text))
    if is_escaped and _is_format(text) and (not has_doubled_column or any(map(is_column, slots))):
        return Guess("format")
    names = _names(text, "braces")
    bare = _slots(_SINGLE, _DOLLAR.sub("", text), _DOLLAR.sub("", prose), is_column)
    if slots and not bare and set(_names(text, "dollar")) == set(slots):
        # One alone may be a price.
        return Guess("dollar", (), None if len(slots) > 1 else Sign("braces", *slots.values()))
    # In `\\boxed{{answer}}`, the outer braces are LaTeX's.
    latex = latex_arguments(text)
    inner = {m["name"] for m in DOUBLED.finditer(prose) if m.start() in latex}
    texts = (n for n in names if n not in slots and n not in inner and not is_column(n))
    return Guess("braces", tuple(texts))


def _with_doubled(text: str, slots: dict[str, str], logic: list[str], is_column: IsColumn) -> Guess:
    """Jinja, or `{{name}}` among braces that Jinja would refuse or wrongly fill."""
    names = _names(text, "doubled")
    has_columns = any(map(is_column, slots))
    shows_code = has_columns and not logic and (len(names) > len(slots) or _LOGIC.search(text))
    if is_jinja(text) and not shows_code:
        return Guess("jinja")
    if _CALL.search(without_code(text)):
        # It shows another program's templates without a fence, so `{{name}}` proves little.
        written = [match["name"] for match in DOUBLED.finditer(text)]
        alone = set(re.findall(r"(?m)^\{\{(\w+)\}\}\r?$", text))
        slots = {
            n: slots[n] for n in slots if is_column(n) or (n in alone and written.count(n) < 2)
        }
    doubt = next((Sign("jinja", tag) for tag in logic), None)
    return Guess("doubled", tuple(name for name in names if name not in slots), doubt)


def _names(text: str, syntax: str) -> list[str]:
    meanings = (found.meaning for found in scan(text, syntax))
    return list(dict.fromkeys(one.name for one in meanings if not isinstance(one, str)))


def _is_format(text: str) -> bool:
    try:
        return bool(_names(text, "format"))
    except TokvizError:
        return False
