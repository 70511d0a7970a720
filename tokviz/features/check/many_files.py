"""`template check` on several files, folders, globs or requests of a batch, as one result."""

import argparse
import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tokviz.base import limits
from tokviz.base.errors import HubError, TokvizError
from tokviz.base.phrases import count
from tokviz.cli.batch_files import BatchRequest, requests_in
from tokviz.cli.earlier import Earlier
from tokviz.features.check import github
from tokviz.features.check.checked_file import CheckedFile, check_file, former_cost
from tokviz.features.check.payloads import Payload
from tokviz.features.check.report import METHOD, findings_report, too_long
from tokviz.prompts.request import Unread, left_out
from tokviz.prompts.templates.forms import ENDINGS, is_setting
from tokviz.render.bills.folder import FileChange, folder_headline, folder_payload, folder_report
from tokviz.render.bills.report import parts_report
from tokviz.render.report import Details, Note, Report, Table
from tokviz.render.server_check import is_partial

_NO_PROMPT = re.compile(r"(readme|licen[cs]e|changelog)(\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Outcome:
    """One file's exit status, and those forms of its result that the flags ask for."""

    status: int
    path: str = ""
    tokens: int | None = None  # of its longest prompt, under the first tokenizer
    unread: Sequence[Unread] = ()
    doubtful: bool = False
    overlong: bool = False
    annotations: Sequence[str] = ()
    section: Report = field(default_factory=Report)
    payload: Payload = field(default_factory=dict)
    change: FileChange | None = None
    summary: str = ""  # Markdown, for the summary of a job in CI


def check_files(
    paths: Sequence[str], args: argparse.Namespace, earlier: Earlier | None = None
) -> list[Outcome]:
    """One that cannot be checked has status 2, and does not stop the others."""
    from tokviz.features.check.workers import for_each_file  # slow to import

    paths = [one for path in paths for one in _or_requests(path, args.encoding)]
    work = partial(_outcome, args=args, earlier=earlier)
    # A model uses all cores already, and each copy of it would need its own memory.
    return list(map(work, paths) if args.model or args.server else for_each_file(work, paths))


def file_changes(
    outcomes: Sequence[Outcome], args: argparse.Namespace, earlier: Earlier | None
) -> list[FileChange]:
    """Each file against its own earlier version, with those that have been deleted since."""
    if not earlier or earlier.is_one_file:
        return []
    deleted = earlier.gone()
    names = {path.name for path in deleted}
    gone = [str(path) for path in deleted if _is_prompt(path.name, names)]
    found = [one.change or FileChange(_title(one.path)) for one in outcomes]
    return [*found, *(former_cost(path, args, earlier) for path in gone)]


def headline(outcomes: Sequence[Outcome], changes: Sequence[FileChange] = ()) -> str:
    """How many files have a problem, and how many could not be checked in full."""
    noun = "request" if any(isinstance(one.path, BatchRequest) for one in outcomes) else "file"
    failing, unread = sum(one.status == 1 for one in outcomes), [o for o in outcomes if o.unread]
    said = [folder_headline(changes)] if changes else []
    if refused := sum(one.status == 2 for one in outcomes):
        said.append(f"{count(refused, noun)} could not be checked.")
    overlong = sum(one.overlong for one in outcomes)
    if failing or not (refused or overlong or unread):
        verb = "have" if failing > 1 else "has"
        said.append(f"{failing or 'None'} of {count(len(outcomes), noun)} {verb} a problem.")
    if overlong:
        verb = "is" if overlong == 1 else "are"
        said.append(f"{count(overlong, noun)} {verb} longer than the model's window.")
    if doubtful := sum(one.doubtful for one in outcomes):
        said.append(f"{count(doubtful, noun)} could be checked only in part.")
    if unread and not changes:  # their total has named it
        first = unread[0]
        said.append(
            f"{_title(first.path)} takes at least {count(first.tokens or 0, 'token')}, not "
            f"counting {left_out(first.unread)}."
        )
    return " ".join(said)


def report(outcomes: Sequence[Outcome], changes: Sequence[FileChange] = ()) -> Report:
    """A section for each file, and the length of each request of a batch."""
    rows = [
        {"request": _title(one.path), "tokens": one.tokens, "not counted": len(one.unread)}
        for one in outcomes
        if isinstance(one.path, BatchRequest)
    ]
    blocks = [*folder_report(changes).blocks] if changes else []
    blocks += [one.section for one in outcomes if one.section.title]
    blocks += [Table("requests", rows)] * bool(rows)
    return Report(headline(outcomes, changes), blocks, method=METHOD)


def payload(outcomes: Sequence[Outcome], changes: Sequence[FileChange] = ()) -> Payload:
    """What `--json` prints."""
    whole = {"change": folder_payload(changes)} if changes else {}
    files = [one.payload for one in outcomes]
    return {"headline": headline(outcomes, changes), **whole, "files": files}


def outcome_of(path: str, one: CheckedFile, annotated: bool) -> Outcome:
    """A checked file's status, and its annotations if they are wanted."""
    overlong = list(too_long(one.checks, one.bills))
    annotations: list[str] = []
    if annotated:
        annotations += github.annotations(path, one.template, one.checks)
        annotations += [github.annotation("notice", path, s, title="Too long") for s in overlong]
        annotations += [github.annotation("notice", path, s) for s in one.missing.values()]
    doubtful = any(c.doubt for c in one.checks) or bool(one.server and is_partial(one.server))
    unread = list(dict.fromkeys(u for check in one.checks for u in check.prompts.unread))
    tokens = one.checks[0].budget.most
    outcome = Outcome(int(one.fails), path, tokens, unread, doubtful, bool(overlong), annotations)
    summary = github.summary_of(_title(path), one.answers) if annotated and one.answers else ""
    return replace(outcome, change=one.file_change(_title(path)), summary=summary)


def refusal(path: str, error: TokvizError) -> Outcome:
    """The outcome of a file that could not be checked. A failed download is raised again."""
    if isinstance(error, HubError):  # it would be the same for every file
        raise error
    return Outcome(
        status=2,
        path=path,
        annotations=[github.annotation("error", path, str(error))],
        section=Report(blocks=[Note(str(error), "error")], title=_title(path)),
        payload={**_place(path), "error": str(error)},
    )


def _outcome(path: str, args: argparse.Namespace, earlier: Earlier | None) -> Outcome:
    """All that is kept of a file. Its prompts can be large, and are let go."""
    try:
        checked = check_file(path, args, earlier)
    except TokvizError as error:
        return refusal(path, error)
    annotated = args.output == "github"
    is_reported = args.export or not (args.json or annotated)
    if isinstance(path, BatchRequest):  # the table has those with nothing to say
        is_reported = is_reported and (
            checked.answers or any(c.findings or c.doubt for c in checked.checks)
        )
    return replace(
        outcome_of(path, checked, annotated),
        section=_section(path, checked, bool(args.export)) if is_reported else Report(),
        payload={**_place(path), **checked.payload()} if args.json else {},
    )


def _section(path: str, one: CheckedFile, with_bill: bool) -> Report:
    findings = findings_report(one.checks, one.bills)
    read = [Note(note) for note in (one.template.how_read, *one.template.notes)]
    answers = one.answers
    if one.comparisons and not (one.replays or any(c.change.causes for c in one.comparisons)):
        answers = [Note(one.comparisons[0].report().headline)]  # of many files, few have changed
    blocks = [*read, *map(Note, one.hints), *findings.blocks, *answers]
    if with_bill:  # a terminal leaves it out
        blocks.append(Details("Its bill", [parts_report(one.checks[0], one.bills[0])]))
    return replace(findings, title=_title(path), blocks=blocks)


def _or_requests(path: str, encoding: str | None) -> Sequence[str]:
    return requests_in(path, encoding) or (path,)


def _title(path: str) -> str:
    return f"Request {path.number} of {path}" if isinstance(path, BatchRequest) else path


def _place(path: str) -> Payload:
    return {"path": path} | ({"request": path.number} if isinstance(path, BatchRequest) else {})


def is_many(given: Sequence[str]) -> bool:
    """Whether the result is a list of files, even if a folder turns out to hold only one."""
    first = given[0]
    return len(given) > 1 or os.path.isdir(first) or _is_glob(first) or bool(requests_in(first))


def prompt_files(given: Sequence[str], other_inputs: Collection[str]) -> list[str]:
    """Each file once, in the order given. Folders and globs leave out the `other_inputs`."""
    seen = {os.path.realpath(path) for path in other_inputs}
    files = []
    for word in given:
        for path in _expanded(word):
            if path == word or os.path.realpath(path) not in seen:
                files.append(path)
                seen.add(os.path.realpath(path))
            limits.TEMPLATE_FILES.check(len(files))
    if not files:
        raise TokvizError(f"{given[0]} holds no prompt, only the other inputs. Name another.")
    return list(dict.fromkeys(files))


def _is_glob(word: str) -> bool:
    return not os.path.exists(word) and any(sign in word for sign in "*?[")


def _expanded(word: str) -> list[str]:
    if not _is_glob(word) and not os.path.isdir(word):
        return [word]
    paths: list[str] = []
    for match in sorted(glob.glob(word, recursive=True)) if _is_glob(word) else [word]:
        paths += _in_folder(match) if os.path.isdir(match) else [match]
    if not paths:
        raise TokvizError(
            f"No prompt was found in {word}. Check the spelling. In a folder, a prompt's name "
            f"ends in one of {', '.join(ENDINGS)}."
        )
    return paths


def _in_folder(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(inner for inner in folders if not inner.startswith("."))
        for name in sorted(names):
            if _is_prompt(name, names):
                yield str(Path(parent, name))


def _is_prompt(name: str, neighbours: Collection[str]) -> bool:
    is_other = name[0] == "." or _NO_PROMPT.fullmatch(name) or is_setting(name, neighbours)
    return name.lower().endswith(ENDINGS) and not is_other
