"""Check a template: fill it, tokenize it, and report what its author is unlikely to have meant."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tokviz.base.findings import warnings_in
from tokviz.base.phrases import count
from tokviz.features.templates.answers import AnswerCheck, check_answers, require_answers
from tokviz.features.templates.budget import Budget, budget
from tokviz.features.templates.caching import Cache, cache_of
from tokviz.features.templates.caveats import caveats, doubt, is_estimate
from tokviz.features.templates.checks.every import Options, sightings, warnings_seen
from tokviz.features.templates.filling import Prompts, filled
from tokviz.features.templates.findings import Finding
from tokviz.features.templates.finishing import finish, focus_of
from tokviz.features.templates.fixes import Bench, tally_of
from tokviz.features.templates.hidden import HiddenCost, hidden_cost
from tokviz.features.templates.outlines import Row
from tokviz.features.templates.parts import Part, parts_of
from tokviz.features.templates.skeleton import Span
from tokviz.features.templates.template import Template, as_template
from tokviz.tokens.loading import as_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

_MOST_FIXES = 40
_IN_HEADLINE = 2  # findings


@dataclass(frozen=True)
class Check:
    """All that a check found for one tokenizer. With no values, one stand-in row was used.

    `notes` say what was estimated, left uncounted or ignored. `doubt` is why finding nothing would
    not mean that all is well.
    """

    findings: tuple[Finding, ...]
    budget: Budget
    answers: tuple[AnswerCheck, ...]
    cache: Cache
    estimate: bool
    notes: tuple[str, ...]
    doubt: str | None
    prompts: Prompts = field(repr=False)

    @property
    def tokenizer(self) -> str:
        """Its name."""
        return self.prompts.loaded.name

    @property
    def rows(self) -> int:
        """How many prompts were checked."""
        return len(self.prompts.texts)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """Where the first prompt's tokens go. A list of findings does not need it."""
        return parts_of(self.prompts)

    @cached_property
    def chat(self) -> HiddenCost | None:
        """What a chat template adds to that prompt."""
        return hidden_cost(self.prompts, self.parts)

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


def findings(prompts: Prompts, options: Options) -> list[Finding]:
    """Run every check. What has the most at stake comes first."""
    return _findings([prompts], options)[0]


def alerts(prompts: Prompts) -> list[Span]:
    """Where the warnings are in one prompt. It is quicker than `findings`, as no fix is tried."""
    return [focus_of(one) for one in warnings_seen(prompts, Options(ignore=["content_lost"]))]


def run_checks(every: Sequence[Prompts], options: Options) -> list[Check]:
    """A check of one template under each tokenizer. No fix makes it worse for any of them."""
    pairs = zip(every, _findings(every, options), strict=True)
    return [_check(prompts, found, options) for prompts, found in pairs]


def run_check(prompts: Prompts, options: Options) -> Check:
    """A check under one tokenizer."""
    return run_checks([prompts], options)[0]


def fix_all(
    template: Template,
    toks: Sequence[Tokenizer],
    values: Sequence[Row],
    options: Options,
    values_too: bool = True,
) -> Fixed:
    """Apply the fix of each warning, checking again after each. Notes are left to the author."""
    rows, applied = list(values), list[Finding]()
    every = [filled(template, tok, rows) for tok in toks]
    seen = [one for prompts in every for one in warnings_seen(prompts, options)]
    texts = {template.text}
    while len(applied) < _MOST_FIXES:
        bench = Bench(every, seen, options)
        for sighting in seen:
            tried = bench.tried(sighting)
            if not tried or (tried.fix.values and not values_too):
                continue
            new, new_rows = (
                template.with_text(tried.fix.template(template.text)),
                tried.fix.rows(rows),
            )
            if new.text in texts and new_rows == rows:  # one tokenizer's fix may undo another's
                continue
            # The bench has tried it on a sample only.
            new_every = [filled(new, tok, new_rows) for tok in toks]
            new_seen = [one for prompts in new_every for one in warnings_seen(prompts, options)]
            if tally_of(new_seen) <= tally_of(seen):
                applied.append(finish(sighting, tried))
                template, rows, every, seen = new, new_rows, new_every, new_seen
                texts.add(template.text)
                break
        else:
            break
    return Fixed(template, rows, tuple(applied))


def merged(checks: Sequence[Check]) -> list[dict[str, Finding]]:
    """Each finding once, as every tokenizer that has it sees it, by what is at stake."""
    alike: dict[object, dict[str, Finding]] = {}
    for one in checks:
        for f in one.findings:
            key = (f.severity, f.kind, f.start, f.end, f.fix.description if f.fix else "")
            if one.tokenizer in alike.get(key, ()):  # such as both edges of one slot
                key = (*key[:-1], f.message)
            alike.setdefault(key, {})[one.tokenizer] = f
    return sorted(alike.values(), key=lambda group: min(f.rank for f in group.values()))


def headline(checks: Sequence[Check]) -> str:
    """What some checks come to: the two things with the most at stake, in words."""
    found = [next(iter(group.values())) for group in merged(checks)]
    # A short prefix breaks nothing, but it costs money in every call.
    pressing = [f for f in found if f.severity == "warning" or f.kind == "short_prefix"]
    if said := list(dict.fromkeys(f.summary for f in pressing))[:_IN_HEADLINE]:
        if more := sum(f.summary not in said for f in warnings_in(found)):
            said.append(f"{count(more, 'more problem')} {'is' if more == 1 else 'are'} below.")
        return " ".join(said)
    notes = f", and {count(len(found), 'note')}" if found else ""
    doubts = [check.doubt for check in checks if check.doubt]
    if doubts:
        return f"No problem in what could be checked{notes}. {doubts[0]}"
    return f"No problem in {count(checks[0].rows, 'prompt')}{notes}."


def _findings(every: Sequence[Prompts], options: Options) -> list[list[Finding]]:
    require_answers(options.answers)
    seen = [sightings(prompts, options) for prompts in every]
    bench = Bench(every, [one for own in seen for one in own], options)
    finished = [[finish(one, bench.tried(one)) for one in own] for own in seen]
    return [sorted(own, key=lambda finding: finding.rank) for own in finished]


def _check(prompts: Prompts, found: Sequence[Finding], options: Options) -> Check:
    cache = cache_of(prompts)
    return Check(
        findings=tuple(found),
        budget=budget(prompts, cache.prefix, options.max_tokens),
        answers=tuple(check_answers(prompts.texts[0], options.answers, prompts.tok)),
        cache=cache,
        estimate=is_estimate(prompts),
        notes=tuple(caveats(prompts, cache)),
        doubt=doubt(prompts),
        prompts=prompts,
    )
