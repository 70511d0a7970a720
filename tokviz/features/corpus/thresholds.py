"""Limits that a user sets on a corpus, so that CI can fail when a tokenizer passes one."""

from collections.abc import Mapping
from typing import NamedTuple

from tokviz.features.corpus.record import CorpusReport


class Breach(NamedTuple):
    """A rate over its threshold: in one group, or in the whole corpus where `group` is None."""

    tokenizer: str
    kind: str  # "unknown", "dropped" or "truncated"
    group: str | None
    value: float
    threshold: float


def breaches(report: CorpusReport, thresholds: Mapping[str, float], maximum: int) -> list[Breach]:
    """Hold the corpus and each of its groups to the thresholds, so no small group is lost in it."""
    found = []
    for result in report.results:
        for group, totals in [(None, result.whole), *result.groups.items()]:
            rates = {
                "unknown": totals.unknown_rate,
                "dropped": totals.dropped_rate,
                "truncated": totals.lengths.share_cut(maximum),
            }
            found += [
                Breach(result.tokenizer, kind, group, rates[kind], threshold)
                for kind, threshold in thresholds.items()
                if rates[kind] > threshold
            ]
    return found
