"""Skew, and a comparison of pipelines, as Reports and JSON."""

from collections.abc import Sequence
from typing import Any

from tokviz.base import private
from tokviz.base.phrases import count, percent
from tokviz.features.corpus.charts import skew_chart
from tokviz.features.corpus.divergence import Control
from tokviz.features.corpus.leads import Lead
from tokviz.features.corpus.payloads import file_json
from tokviz.features.corpus.pipelines import DifferingRow, PipelineComparison
from tokviz.features.corpus.report import lead_table
from tokviz.features.corpus.skew import FEW, Side, Skew, TokenCount, Trial
from tokviz.features.corpus.steps import STEPS
from tokviz.render.report import (
    Beside,
    Block,
    Chart,
    Details,
    Note,
    Report,
    Sentence,
    Table,
    Tokens,
)
from tokviz.render.tables import Row
from tokviz.render.tokenview.view import View, view_of
from tokviz.text.visible import visible
from tokviz.tokens.tokenization import tokenize

_CHANGED = ("Changes training", "Changes serving")  # the columns that hold a share of 1
_PRINTED = 10
_SKEW_METHOD = """
Up to 5,000 documents of each file are sampled. The **gap** is the Jensen-Shannon divergence of the
two samples' token frequencies: 0 bits when they are alike, and 1 when they share no token.

Any two samples differ a little by chance. To see how much, the documents of both are mixed and
split at random into two sets of the same sizes, 60 times. That is the **control**; its whiskers
hold 95% of those splits. Two random halves of the training sample are drawn too, but do not decide.

Each clean-up step is applied to both samples. It is a **cause** when it changes one sample much
more than the other, and narrows the gap by clearly more than it narrows the control. With no cause,
an alarm needs a gap 0.1 bits above the control, and 1.5 times as large.
"""
_PIPELINE_METHOD = """
Every row goes through each pipeline's steps, in the order in which you chose them, and then through
the tokenizer. A row **differs** when its ids do. Two texts can give the same ids: an uncased
tokenizer lower-cases both anyway.
"""


def skew_report(skew: Skew, first: str = "", command: Sequence[str] = ()) -> Report:
    """The gap beside its controls, then folded sections. The one named `first` is unfolded."""
    steps = Table("steps", _trial_rows(skew), dict.fromkeys(_CHANGED, "percent"))
    tops = [_top(skew, "training", skew.train), _top(skew, "serving", skew.serve)]
    rare = lead_table("rare", rare_leads(skew))
    none = Sentence("No token recurs in serving at ten times its rate in training.")
    sections = {
        "steps": Details("Each clean-up step, tried on both texts", [steps], printed=True),
        "top": Details("The most frequent tokens", [Beside(tops)], printed=True),
        "rare": Details("Tokens that training rarely saw", [rare or none], printed=True),
    }
    blocks: list[Block] = [
        Chart("skew", lambda: skew_chart(skew), "The gap between the samples, beside chance"),
        Sentence(" ".join(evidence(skew))),
    ]
    if wanted := sections.pop(first, None):
        blocks.append(Report(title=wanted.label, blocks=wanted.blocks))
    return Report(headline(skew), [*blocks, *sections.values()], "", _SKEW_METHOD, command)


def headline(skew: Skew) -> str:
    """Whether there is skew, and its likeliest cause."""
    if skew.causes:
        return f"The two texts do not match. {_cause(skew.causes[0])}"
    if skew.alarm:
        return (
            "The two texts do not match: they use different tokens. No clean-up step explains it, "
            "so they may be about different things."
        )
    if (fewest := min(skew.train.sampled, skew.serve.sampled)) < FEW:
        return f"No mismatch shows, but {count(fewest, 'document')} on one side is too few to tell."
    return "The two texts use much the same tokens."


def _cause(trial: Trial) -> str:
    step = STEPS[trial.name]
    other = "training" if trial.already == "serving" else "serving"
    less, more = sorted((trial.train_changed, trial.serve_changed))
    if less <= 0.1 * more:
        return f"The {trial.already} text {step.state}, unlike the {other} text."
    return (
        f"More of the {trial.already} text than of the {other} text {step.state}. "
        f"The step “{step.title}” makes them more alike."
    )


def evidence(skew: Skew) -> list[str]:
    """The figures behind the headline, each beside its control."""
    lines = [
        f"On a scale from 0 (alike) to 1, the gap between the texts is {skew.divergence:.3f}; "
        f"chance alone gives {_ranged(skew.control)}.",
        f"Two random halves of the training text give {_ranged(skew.halves)}, as smaller "
        "samples differ more.",
        f"{percent(skew.unseen)} of the serving tokens never occur in the training sample; "
        f"chance alone gives {percent(skew.unseen_control.value)}.",
    ]
    for side in (skew.train, skew.serve):
        if side.sampled < side.documents:
            lines.append(
                f"{side.sampled:,} of the {side.documents:,} documents of {side.file.name} "
                "were sampled."
            )
        elif side.sampled < FEW:
            documents = count(side.sampled, "document")
            lines.append(f"{side.file.name} has only {documents}, so a mismatch is easy to miss.")
    return lines


def _ranged(control: Control) -> str:
    return f"{control.value:.3f} ({control.low:.3f} to {control.high:.3f})"


def _trial_rows(skew: Skew) -> list[Row]:
    """Each step, and what is left of the gap once both samples have had it."""
    return [
        {
            "Step": STEPS[trial.name].title,
            "Verdict": verdict(trial),
            "Gap after": trial.divergence,
            "Chance after": trial.control.value,
            _CHANGED[0]: trial.train_changed,
            _CHANGED[1]: trial.serve_changed,
        }
        for trial in skew.trials
    ]


def verdict(trial: Trial) -> str:
    """Why a step is a cause or is not."""
    if trial.is_cause:
        return "closes the gap"
    if not (trial.train_changed or trial.serve_changed):
        return "changes nothing"
    return "closes too little" if trial.already else "changes both about alike"


def _top(skew: Skew, name: str, side: Side) -> Report:
    """One sample's most frequent tokens, with their rates in both."""
    rows = [_token_row(skew, token) for token in side.top]
    table = Table(f"top_{name}", rows, {"Training": "%.1f", "Serving": "%.1f"}, _PRINTED)
    return Report(blocks=[Sentence(f"The top {len(rows)} in {name}, per 1,000 tokens"), table])


def rare_leads(skew: Skew) -> list[Lead]:
    """The serving tokens that training rarely saw."""
    return [
        Lead(
            {
                "Token": visible(token.label, spaces=True),
                "Id": token.id,
                "In serving": token.serve,
                "In training": token.train,
                **({} if example.file == skew.serve.file.name else {"File": example.file}),
                "Serving line": example.line,
            },
            example.text,
        )
        for token, example in skew.rare
    ]


def _token_row(skew: Skew, token: TokenCount) -> Row:
    return {
        "Token": visible(token.label, spaces=True),
        "Training": 1000 * token.train / max(skew.train.tokens, 1),
        "Serving": 1000 * token.serve / max(skew.serve.tokens, 1),
    }


def skew_json(skew: Skew) -> dict[str, Any]:
    """The JSON of `tokviz skew TRAIN SERVE`."""

    def token(t: TokenCount) -> dict[str, Any]:
        return {"id": t.id, "label": t.label, "train": t.train, "serve": t.serve}

    def control(c: Control) -> dict[str, float]:
        return {"value": c.value, "low": c.low, "high": c.high}

    def side(s: Side) -> dict[str, Any]:
        sizes = {"documents": s.documents, "sampled": s.sampled, "tokens": s.tokens}
        return {**file_json(s.file), **sizes, "top": list(map(token, s.top))}

    def trial(t: Trial) -> dict[str, Any]:
        shares = {"train_changed": t.train_changed, "serve_changed": t.serve_changed}
        return {"name": t.name, "divergence": t.divergence, "control": control(t.control), **shares}

    return {
        "tokenizer": private.label(skew.tokenizer),
        "alarm": skew.alarm,
        "divergence": skew.divergence,
        "halves": control(skew.halves),
        "control": control(skew.control),
        "causes": list(map(trial, skew.causes)),
        "steps": list(map(trial, skew.trials)),
        "train": side(skew.train),
        "serve": side(skew.serve),
        "rare": [token(t) for t, _ in skew.rare],
    }


def pipeline_report(compared: PipelineComparison, command: Sequence[str] = ()) -> Report:
    """How many rows reach the model differently, the first as tokens, and the list."""
    documents, hidden = count(compared.documents, "row"), compared.rewritten - compared.differing
    line = f"The two pipelines give the same ids for all {documents}."
    blocks: list[Block] = []
    if compared.differing:
        line = f"The two pipelines give different ids for {compared.differing:,} of {documents}."
        blocks.append(Tokens("row", row_view(compared, 0)))
        blocks.append(Table("rows", _pipeline_rows(compared), printed=_PRINTED))
    if compared.differing > len(compared.rows):
        blocks.append(Note(f"The first {len(compared.rows)} are listed."))
    if hidden:
        line += f" In {count(hidden, 'row')}, the texts differ but get the same ids."
    return Report(line, blocks, method=_PIPELINE_METHOD, command=command)


def row_view(compared: PipelineComparison, index: int) -> View:
    """One differing row, after each pipeline."""
    row = compared.rows[index]
    both = [tokenize(text, compared.tokenizer) for text in (row.train, row.serve)]
    return view_of(both, headings=[f"Line {row.line} in training", "In serving"])


def _pipeline_rows(compared: PipelineComparison) -> list[Row]:
    """The first rows that differ."""
    return [
        {
            **({} if row.file == compared.file.name else {"File": row.file}),
            "Line": row.line,
            "Training": row.train,
            "Serving": row.serve,
            "Training tokens": row.train_tokens,
            "Serving tokens": row.serve_tokens,
        }
        for row in compared.rows
    ]


def pipeline_json(compared: PipelineComparison) -> dict[str, Any]:
    """The JSON of `tokviz skew FILE --train-steps … --serve-steps …`."""
    return {
        "tokenizer": private.label(compared.tokenizer),
        "file": file_json(compared.file),
        "documents": compared.documents,
        "differing": compared.differing,
        "rows": [_row_json(row, compared.file.name) for row in compared.rows],
    }


def _row_json(row: DifferingRow, given: str) -> dict[str, Any]:
    file = {} if row.file == given else {"file": row.file}  # one of a folder's
    return {**file, "line": row.line, "train": row.train, "serve": row.serve}
