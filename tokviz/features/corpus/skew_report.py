"""A skew report and a comparison of pipelines, as sentences, table rows and JSON."""

from typing import Any

from tokviz.base import private
from tokviz.base.phrases import count
from tokviz.features.corpus.divergence import Control
from tokviz.features.corpus.payloads import file_json
from tokviz.features.corpus.pipelines import PipelineReport
from tokviz.features.corpus.report import Lead, Row, percent
from tokviz.features.corpus.skew import FEW, Side, SkewReport, TokenCount, Trial
from tokviz.features.corpus.steps import STEPS
from tokviz.text.visible import visible

CHANGED = ("Changes training", "Changes serving")  # the columns that hold a share of 1


def headline(report: SkewReport) -> str:
    """Whether there is skew, and its likeliest cause."""
    figures = f"{report.divergence:.3f} bits apart, where chance gives {report.control.value:.3f}"
    if report.causes:
        return f"Skew found. {_cause(report.causes[0])}"
    if report.alarm:
        return (
            f"Skew found: the samples are {figures}. No step explains it; the content may differ."
        )
    return f"No skew found: the samples are {figures}."


def _cause(trial: Trial) -> str:
    step = STEPS[trial.name]
    other = "training" if trial.already == "serving" else "serving"
    less, more = sorted((trial.train_changed, trial.serve_changed))
    if less <= 0.1 * more:
        return f"The {trial.already} text {step.state}, unlike the {other} text."
    return f"“{step.title}” narrows the gap, and changes the {other} text the more."


def evidence(report: SkewReport) -> list[str]:
    """The figures behind the headline, each beside its control."""
    lines = [
        f"The samples are {report.divergence:.3f} bits apart. Shuffled together and dealt again, "
        f"they are {_ranged(report.control)}.",
        f"Two random halves of the training sample are {_ranged(report.halves)}; smaller sets "
        "are further apart by chance.",
        f"{percent(report.unseen)} of the serving tokens are not in the training sample; "
        f"shuffling gives {percent(report.unseen_control.value)}.",
    ]
    for side in (report.train, report.serve):
        if side.sampled < side.documents:
            lines.append(
                f"{side.sampled:,} of the {side.documents:,} documents of {side.file.name} "
                "were sampled."
            )
        elif side.sampled < FEW:
            documents = count(side.sampled, "document")
            lines.append(f"{side.file.name} has only {documents}, so skew could easily be missed.")
    return lines


def _ranged(control: Control) -> str:
    return f"{control.value:.3f} ({control.low:.3f} to {control.high:.3f})"


def trial_rows(report: SkewReport) -> list[Row]:
    """Each step, and what is left of the gap once both samples have had it."""
    return [
        {
            "Step": STEPS[trial.name].title,
            "Verdict": verdict(trial),
            "Divergence after": trial.divergence,
            "Control after": trial.control.value,
            CHANGED[0]: trial.train_changed,
            CHANGED[1]: trial.serve_changed,
        }
        for trial in report.trials
    ]


def verdict(trial: Trial) -> str:
    """Why a step is a cause or is not."""
    if trial.is_cause:
        return "closes the gap"
    if not (trial.train_changed or trial.serve_changed):
        return "changes nothing"
    return "closes too little" if trial.already else "changes both about alike"


def top_rows(report: SkewReport, side: Side) -> list[Row]:
    """One sample's most frequent tokens, with their rates in both."""
    return [_token_row(report, token) for token in side.top]


def rare_leads(report: SkewReport) -> list[Lead]:
    """The serving tokens that training rarely saw."""
    return [
        Lead(
            {
                "Token": visible(token.label, spaces=True),
                "Id": token.id,
                "In serving": token.serve,
                "In training": token.train,
                "Serving line": example.line,
            },
            example.text,
        )
        for token, example in report.rare
    ]


def _token_row(report: SkewReport, token: TokenCount) -> Row:
    return {
        "Token": visible(token.label, spaces=True),
        "Training": 1000 * token.train / max(report.train.tokens, 1),
        "Serving": 1000 * token.serve / max(report.serve.tokens, 1),
    }


def skew_json(report: SkewReport) -> dict[str, Any]:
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
        "tokenizer": private.label(report.tokenizer),
        "alarm": report.alarm,
        "divergence": report.divergence,
        "halves": control(report.halves),
        "control": control(report.control),
        "causes": list(map(trial, report.causes)),
        "steps": list(map(trial, report.trials)),
        "train": side(report.train),
        "serve": side(report.serve),
        "rare": [token(t) for t, _ in report.rare],
    }


def pipeline_headline(report: PipelineReport) -> str:
    """How many rows reach the model differently."""
    documents, unseen = count(report.documents, "row"), report.rewritten - report.differing
    hidden = f" In {count(unseen, 'other')}, the texts differ and the ids do not." * bool(unseen)
    if report.differing:
        return (
            f"The two pipelines give different ids for {report.differing:,} of {documents}.{hidden}"
        )
    same = f"The two pipelines give the same ids for all {documents}."
    return same + f" The tokenizer hides a difference in {unseen:,} of them." * bool(unseen)


def pipeline_rows(report: PipelineReport) -> list[Row]:
    """The first rows that differ."""
    return [
        {
            "Line": row.line,
            "Training": row.train,
            "Serving": row.serve,
            "Training tokens": row.train_tokens,
            "Serving tokens": row.serve_tokens,
        }
        for row in report.rows
    ]


def pipeline_json(report: PipelineReport) -> dict[str, Any]:
    """The JSON of `tokviz skew FILE --train-steps … --serve-steps …`."""
    return {
        "tokenizer": private.label(report.tokenizer),
        "file": file_json(report.file),
        "documents": report.documents,
        "differing": report.differing,
        "rows": [{"line": r.line, "train": r.train, "serve": r.serve} for r in report.rows],
    }
