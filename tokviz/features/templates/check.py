"""Check a template: fill it, tokenize it, and report what its author is unlikely to have meant."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tokviz.base.errors import TokvizError
from tokviz.base.findings import warnings_in
from tokviz.base.phrases import count
from tokviz.features.templates.answers import AnswerCheck, check_answers
from tokviz.features.templates.budget import Budget, budget
from tokviz.features.templates.checks import (
    characters,
    control,
    fragments,
    markers,
    seams,
    spacing,
    window,
)
from tokviz.features.templates.checks.draft import Draft
from tokviz.features.templates.checks.finish import finish
from tokviz.features.templates.filling import Prompts, Row, fill, stand_ins
from tokviz.features.templates.findings import TITLES, Finding
from tokviz.features.templates.hidden import HiddenCost, hidden_cost
from tokviz.features.templates.template import Template, as_template
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

# In the order of fixing: a fix for an earlier kind can settle a later one.
_CHECKS: dict[str, Callable[[Prompts], Iterator[Draft]]] = {
    "foreign_marker": markers.find,
    "double_start": control.double_start,
    "special_token": control.special_token,
    "invisible": characters.unseen,
    "line_ending": spacing.line_ending,
    "trailing_space": spacing.trailing_space,
    "unknown_token": characters.unknown_token,
    "whitespace_lost": spacing.whitespace_lost,
    "seam": seams.find,
    "fragmented": fragments.find,
}
_MOST_FIXES = 40


@dataclass(frozen=True)
class Options:
    """What to check besides the template: a window in tokens, answer words, kinds to leave out."""

    max_tokens: int | None = None
    answers: Sequence[str] = ()
    ignore: Collection[str] = ()


@dataclass(frozen=True)
class Check:
    """All that a check found for one tokenizer. With no values, one stand-in row was used."""

    tokenizer: str
    rows: int
    findings: tuple[Finding, ...]
    budget: Budget
    answers: tuple[AnswerCheck, ...]
    chat: HiddenCost | None

    @property
    def warnings(self) -> list[Finding]:
        """The findings that fail a check."""
        return warnings_in(self.findings)


@dataclass(frozen=True)
class Fixed:
    """A template and its values after some fixes, and the findings that those settled."""

    template: Template
    rows: list[Row]
    applied: tuple[Finding, ...]


def check_template(
    template: Template | str | Sequence[object],
    tok: Tokenizer | str,
    values: Sequence[Row] = (),
    syntax: str = "braces",
) -> list[Finding]:
    """The findings for a template, or a list of chat messages, filled with each dict of values.

    >>> [f.kind for f in check_template("Review: {text}\\nMood: ", "builtin:bpe", [{"text": "Ok"}])]
    ['trailing_space']
    """
    return findings(filled(as_template(template, syntax), as_tokenizer(tok), values), Options())


def filled(template: Template, tok: Tokenizer, values: Sequence[Row] | None) -> Prompts:
    """The prompts for some values, or for a stand-in where there are none."""
    if isinstance(values, str | Mapping):
        raise TokvizError('The values are not a list. Pass one such as [{"text": "Fine"}].')
    return fill(template, tok, list(values or ()) or [stand_ins(template)])


def findings(prompts: Prompts, options: Options) -> list[Finding]:
    """Run every check. Warnings come first."""
    checks = dict(_CHECKS)
    if (most := options.max_tokens) is not None:
        checks["over_budget"] = lambda prompts: window.find(prompts, most)
    drafts = [
        d for kind, find in checks.items() if kind not in options.ignore for d in find(prompts)
    ]
    drafts.sort(key=lambda draft: draft.severity != "warning")
    return [finish(draft, prompts) for draft in drafts]


def run_check(prompts: Prompts, options: Options) -> Check:
    """The findings, the budget, the answers and the chat template's hidden cost."""
    return Check(
        tokenizer=prompts.tok.name,
        rows=len(prompts.texts),
        findings=tuple(findings(prompts, options)),
        budget=budget(prompts, options.max_tokens),
        answers=tuple(check_answers(prompts.texts[0], options.answers, prompts.tok)),
        chat=hidden_cost(prompts) if prompts.template.is_chat else None,
    )


def fix_all(
    template: Template,
    toks: Sequence[Tokenizer],
    values: Sequence[Row],
    options: Options,
    values_too: bool = True,
) -> Fixed:
    """Apply the fix of each warning, checking again after each. Notes are left to the author."""
    rows, applied = list(values), list[Finding]()
    tried = {template.text}
    while len(applied) < _MOST_FIXES:
        for finding in (f for tok in toks for f in findings(filled(template, tok, rows), options)):
            fix = finding.fix
            if finding.severity != "warning" or not fix or (fix.values and not values_too):
                continue
            new, new_rows = template.with_text(fix.template(template.text)), fix.rows(rows)
            # One tokenizer's fix may undo another's, or give messages to one that cannot read them.
            if (new.text not in tried or new_rows != rows) and _readable(new, toks, new_rows):
                template, rows = new, new_rows
                tried.add(template.text)
                applied.append(finding)
                break
        else:
            break
    return Fixed(template, rows, tuple(applied))


def merged(checks: Sequence[Check]) -> list[dict[str, Finding]]:
    """Each finding once, as every tokenizer that has it sees it. Warnings come first."""
    alike: dict[object, dict[str, Finding]] = {}
    for one in checks:
        for f in one.findings:
            key = (f.severity, f.kind, f.start, f.end, f.fix.description if f.fix else f.message)
            if one.tokenizer in alike.get(key, ()):  # such as both edges of one slot
                key = (*key[:-1], f.message)
            alike.setdefault(key, {})[one.tokenizer] = f
    return sorted(alike.values(), key=lambda group: next(iter(group.values())).severity == "note")


def headline(checks: Sequence[Check]) -> str:
    """What some checks come to, in one line."""
    found = [next(iter(group.values())) for group in merged(checks)]
    warnings = [TITLES[f.kind].lower() for f in found if f.severity == "warning"]
    prompts, notes = count(checks[0].rows, "prompt"), len(found) - len(warnings)
    if not warnings:
        return f"No problem in {prompts}" + (f", and {count(notes, 'note')}." if notes else ".")
    return f"{count(len(warnings), 'problem')} in {prompts}: {', '.join(dict.fromkeys(warnings))}."


def _readable(template: Template, toks: Sequence[Tokenizer], rows: Sequence[Row]) -> bool:
    try:
        return all(filled(template, tok, rows[:1]) for tok in toks)
    except TokvizError:
        return False
