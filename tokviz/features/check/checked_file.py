"""One file, checked as the flags of `template check` say."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tokviz.base import catalog, limits
from tokviz.base.errors import HubError, TokvizError
from tokviz.cli import file_arguments, server_arguments
from tokviz.cli.batch_files import BatchRequest
from tokviz.cli.bill_arguments import usage_from
from tokviz.cli.earlier import Earlier, GitError
from tokviz.cli.output import progress_line
from tokviz.cli.template_arguments import read_template, template_text
from tokviz.features.check import comparison
from tokviz.features.check.check import Check, run_checks
from tokviz.features.check.checks.every import Options
from tokviz.features.check.comparison import Comparison
from tokviz.features.check.effects import Cost, costs
from tokviz.features.check.payloads import Payload, check_payload
from tokviz.features.check.report import METHOD, check_report, findings_report, verdict
from tokviz.files.reader import read_whole
from tokviz.files.tables import Table
from tokviz.models.writing.server_check import ServerCheck, compare, send, sending_of
from tokviz.prompts.bill import Charge, Usage
from tokviz.prompts.change import version_of
from tokviz.prompts.dialects import batches
from tokviz.prompts.filled import can_read, filled
from tokviz.prompts.named_model import tokenizer_for
from tokviz.prompts.replay import Replay, as_one_list, is_conversation
from tokviz.prompts.templates.outlines import Row
from tokviz.prompts.templates.reading import strip_newline
from tokviz.prompts.templates.template import Template
from tokviz.prompts.values import read_values, values_from
from tokviz.render import server_check as served
from tokviz.render.bills import change as changes
from tokviz.render.bills import folder
from tokviz.render.bills import replay as replays
from tokviz.render.bills.folder import FileChange
from tokviz.render.report import Block, Note, Report
from tokviz.text.visible import excerpt
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer


@dataclass(frozen=True)
class CheckedFile:
    """`checks`, and any `comparisons` and `replays`, have one item for each tokenizer.

    `missing` has "change" or "replay" where that was asked for and cannot be had, with the reason.
    """

    template: Template
    rows: Sequence[Row]
    options: Options
    usage: Usage
    checks: Sequence[Check]
    costs: Sequence[Cost] | None
    comparisons: Sequence[Comparison] = ()
    replays: Sequence[Replay] = ()
    missing: Mapping[str, str] = field(default_factory=dict)
    is_new: bool = False
    server: ServerCheck | None = None

    @property
    def fails(self) -> bool:
        """Whether any tokenizer has a warning."""
        return any(check.warnings for check in self.checks)

    @cached_property
    def bills(self) -> list[Charge | None]:
        """One for each check."""
        return [check.bill(self.usage) for check in self.checks]

    @property
    def answers(self) -> list[Block]:
        """What `--server`, `--reference` and `--replay` ask for, or why it is missing."""
        notes = [Note(said, "info") for said in self.missing.values()]
        server = [served.server_report(self.server, with_advice=False)] if self.server else []
        return [*server, *notes, *comparison.reports(self.checks, self.comparisons, self.replays)]

    @property
    def hints(self) -> list[str]:
        """That a transcript was billed as one call."""
        said = None if self.replays else replays.hint(self.checks[0].prompts)
        return [f"{said} Add --replay to bill them all."] if said else []

    def headline(self) -> str:
        """The answer to what was asked, and then whatever is wrong."""
        said = [changes.headline(one.change) for one in self.comparisons[:1]]
        said += [replays.headline(one) for one in self.replays[:1]]
        if self.fails or not (said or self.server) or (self.checks[0].prompts.unread and not said):
            said.append(verdict(self.checks, self.bills))
        server = served.sentences(self.server) if self.server else []
        return " ".join([*(one for one in server if one not in " ".join(said)), *said])

    def file_change(self, path: str) -> FileChange | None:
        """What a folder's total needs of this file."""
        if self.is_new:
            return folder.new_file(path, version_of(self.checks[0].prompts, self.usage))
        return folder.file_change(path, self.comparisons[0].change) if self.comparisons else None

    def report(self) -> Report:
        if self.replays and not (self.costs or self.options.answers):  # one bill is enough
            check = replace(findings_report(self.checks, self.bills), method=METHOD)
        else:
            check = check_report(self.checks, self.bills, self.usage, self.costs, not self.rows)
        answers = self.answers
        if not answers or not isinstance(first := answers[0], Report):
            hints = [Note(said, "info") for said in self.hints]
            return replace(check, blocks=[*answers, *hints, *check.blocks])
        # What was asked for leads, and the check follows.
        rest = replace(check, title="The check")
        blocks = [*first.blocks, *answers[1:], *map(Note, self.hints)]
        method = changes.METHOD * bool(self.comparisons) + replays.METHOD * bool(self.replays)
        method += served.METHOD * bool(self.server)
        blocks.append(replace(rest, method=""))
        return Report(self.headline(), blocks, method=method + check.method)

    def payload(self) -> Payload:
        payload = check_payload(
            self.template, self.checks, self.bills, self.comparisons, self.costs, self.replays
        )
        for result in payload["results"]:
            result |= dict.fromkeys(self.missing)
        notes = [*payload["notes"], *self.missing.values(), *self.hints]
        payload |= {"server": served.server_payload(self.server)} if self.server else {}
        return payload | {"headline": self.headline(), "notes": notes}


def check_file(path: str, args: argparse.Namespace, earlier: Earlier | None = None) -> CheckedFile:
    """Read a template, fill it, and check it with each tokenizer."""
    if not isinstance(path, BatchRequest):
        template = read_template(path, args)
    elif path.text is None:
        raise TokvizError(f"Line {path.line} of {path} is no chat request in JSON. Correct it.")
    else:
        template = read_template(path, args, path.text)
    if args.replay and not template.is_chat and (log := as_one_list(template.text)):
        template = read_template(path, args, log)
    toks = _tokenizers(template, args)
    usage = usage_from(args, [tok.name for tok in toks])
    table = _table(template, args)
    rows = values_from(table, template, args.column) if table else []
    options = Options(args.max_tokens, args.answers, args.ignore, args.min_prefix)
    prompts = [filled(template, tok, rows) for tok in toks]
    checks = run_checks(prompts, options)
    measured = costs(args.model, template, rows, options, progress_line()) if args.model else None
    checked = CheckedFile(template, rows, options, usage, checks, measured)
    if args.replay and args.several and not is_conversation(prompts[0]):
        checked = replace(checked, missing={"replay": "It holds no conversation to replay."})
    elif args.replay:
        checked = replace(checked, replays=[comparison.replay(one, usage) for one in checks])
    checked = _compared(checked, path, args, earlier, table) if earlier else checked
    if model := server_arguments.model_for(template, args):  # last, when nothing else can fail
        sending = sending_of(prompts[0])
        server_arguments.say_cost(model, path)
        server = compare(model, sending, send(model, sending.sent))
        first = comparison.with_server(checked.checks[0], server, args.ignore)
        checked = replace(checked, checks=[first, *checked.checks[1:]], server=server)
    return checked


def former_cost(path: str, args: argparse.Namespace, earlier: Earlier) -> FileChange:
    """What a file that is gone used to cost, if it can be counted."""
    with suppress(TokvizError):
        if old := _earlier_template(path, args, earlier):
            toks, rows = _tokenizers(old, args), []
            with suppress(TokvizError):  # its slots may have lost their columns
                rows = values_from(table, old, args.column) if (table := _table(old, args)) else []
            usage = usage_from(args, [tok.name for tok in toks])
            return folder.deleted_file(path, version_of(filled(old, toks[0], rows), usage))
    return FileChange(path)


def _compared(
    checked: CheckedFile, path: str, args: argparse.Namespace, earlier: Earlier, table: Table | None
) -> CheckedFile:
    name = earlier.reference
    try:
        old = _earlier_template(path, args, earlier)
        if old is None:
            said = f"This is new: it is not in {name}, so there is nothing to compare it with."
            return replace(checked, missing={**checked.missing, "change": said}, is_new=True)
        # With no tokenizer given, each version is counted by the model that it names.
        named = None if args.tokenizers or args.model else tokenizer_for(old)
        tok = load_tokenizer(named) if named else None
        compared = [
            comparison.compare(old, check.prompts, checked.usage, name, tok, table)
            for check in checked.checks
        ]
    except TokvizError as error:
        if earlier.is_one_file or isinstance(error, HubError | GitError):
            raise
        # The edit may be what mended the file, and must not fail for that.
        said = f"The version in {name} cannot be read, so nothing is compared. {error}"
        return replace(checked, missing={**checked.missing, "change": said})
    checks = checked.checks
    if args.max_rise is not None and "cost_rise" not in args.ignore:
        pairs = zip(checks, compared, strict=True)
        checks = [comparison.with_rise(check, one.change, args.max_rise) for check, one in pairs]
    return replace(checked, checks=checks, comparisons=compared)


def _earlier_template(path: str, args: argparse.Namespace, earlier: Earlier) -> Template | None:
    if earlier.is_one_file:
        name, text = earlier.reference, template_text(earlier.reference, args)
    elif (source := earlier.read(path)) is None:
        return None
    else:
        whole = read_whole(source, limits.TEMPLATE, path, None if args.values else args.encoding)
        name, text = path, strip_newline(whole.text) if args.strip_newline else whole.text
    if isinstance(path, BatchRequest) and (found := batches.objects_in(text))[1:]:
        if path.number > len(found):  # the requests of two batches are paired in order
            return None
        start, end, _ = found[path.number - 1]
        text = text[start:end]
    return read_template(name, args, text)


def _tokenizers(template: Template, args: argparse.Namespace) -> list[Tokenizer]:
    """With none given, a request is counted by the model that it names."""
    if given := list(dict.fromkeys(args.tokenizers or filter(None, [args.model]))):
        limits.TOKENIZERS.check(len(given))
        return [load_tokenizer(name) for name in given]
    named = server_arguments.tokenizer_for(template, args) or tokenizer_for(template)
    if args.server and not named:
        raise TokvizError("The tokenizer of the server's model is not known here. Name it with -t.")
    try:
        tok = load_tokenizer(named or catalog.DEFAULT_TOKENIZERS[0])
    except HubError as error:
        if not named:
            raise
        raise TokvizError(f"{error} Or name another tokenizer to count with, using -t.") from error
    if template.model and not named and not can_read(template, tok):
        raise TokvizError(
            f"The request names “{excerpt(template.model)}”, whose tokenizer is not known here. "
            "Name one to count with, such as -t gpt-4o."
        )
    return [tok]


def _table(template: Template, args: argparse.Namespace) -> Table | None:
    if not args.values:
        return None
    source, name = file_arguments.source_from(args.values)
    table = read_values(source, file_arguments.reading_from(args), name, template)
    file_arguments.say_detected(name, table.detected)
    return table
