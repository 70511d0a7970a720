"""`tokviz.attention`, and the result that its command prints."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tokviz.base.catalog import DEFAULT_MODEL
from tokviz.base.errors import TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.features.attention import report as reports
from tokviz.features.attention.ablation import Ablation, switch_off
from tokviz.features.attention.capture import attend
from tokviz.features.attention.ranking import rank_heads
from tokviz.features.attention.report import ranking_headline
from tokviz.features.attention.respelling import Respelling, respell
from tokviz.features.attention.split_word import SplitWord, follow_word
from tokviz.features.attention.split_word_report import split_word_json, split_word_report
from tokviz.models.heads import Part
from tokviz.render.report import Report, Result


@dataclass(frozen=True, repr=False)
class AttentionResult(Result):
    """One head and the ranking of all, with the further tests that were asked for."""

    view: reports.HeadView
    ablation: Ablation | None
    respelling: Respelling | None
    split_word: SplitWord | None

    def __repr__(self) -> str:
        return f"<Attention: {ranking_headline(self.view.ranking)}>"

    def report(self) -> Report:
        """Any one split word, the heads, then a section for each further test."""
        sections = [split_word_report(self.split_word)] if self.split_word else []
        sections.append(reports.heads_report(self.view))
        if self.ablation:
            sections.append(reports.ablation_report(self.ablation))
        if self.respelling:
            top, level = self.respelling.heads[0].which, self.view.level
            sections.append(reports.respelling_report(self.respelling, top, level, hide_sink=True))
        return Report(blocks=sections) if len(sections) > 1 else sections[0]

    def payload(self) -> Mapping[str, Any]:
        """The keys of `tokviz attention --json`."""
        payload = reports.attention_json(self.view)
        if self.ablation:
            payload["off"] = reports.ablation_json(self.ablation)
        if self.respelling:
            payload["respelling"] = reports.respelling_json(self.respelling)
        if self.split_word:
            payload["split_word"] = split_word_json(self.split_word)
        return payload


def attention(
    text: str,
    model: str = DEFAULT_MODEL,
    *,
    layer: int | None = None,
    head: int | None = None,
    part: Part | None = None,
    answer: str | None = None,
    tokens: bool = False,
    off: bool = False,
    word: str | None = None,
    spelling: str | None = None,
    progress: Progress = silent,
    split_word: str | None = None,
) -> AttentionResult:
    """Where a head looks in a text, and which heads join its split words.

    The options are those of `tokviz attention`. The best-ranked head is shown unless one is named.
    """
    if spelling is not None and word is None:
        raise TokvizError("A spelling needs its word. Name the word of the text that it replaces.")
    model = str(model)
    weights = attend(text, model, answer, progress)
    heads = weights.heads(part)
    ranking = rank_heads(heads)
    chosen = ranking.best(layer, head)
    chosen.require_in(heads.layers, heads.shape[1])
    view = reports.HeadView(weights, heads, ranking, chosen, "token" if tokens else "word")
    respelling = None if word is None else respell(text, model, word, spelling, progress)
    ablation = switch_off(text, model, *chosen, heads.part, progress=progress) if off else None
    followed = None if split_word is None else follow_word(text, model, split_word, progress)
    return AttentionResult(view, ablation, respelling, followed)
