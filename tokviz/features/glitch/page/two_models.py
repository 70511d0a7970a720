"""Two models that share a tokenizer."""

from tokviz.base import catalog, names
from tokviz.features.glitch import report
from tokviz.features.glitch.comparison import compare, require_same_tokenizer
from tokviz.features.glitch.page import tables
from tokviz.features.glitch.page.scanning import OPENING_MODEL, Scanned, pick, surveyed
from tokviz.ui import jobs


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    pair = (catalog.DEFAULT_MODEL, OPENING_MODEL)  # a distilled model and its teacher
    default = pair[names.short(result.model) != names.short(pair[1])]
    other = pick("Compare with", "other", default)
    if other is None:
        return []
    require_same_tokenizer(result.model, other)
    if second := surveyed(other):
        both = jobs.run(jobs.Work(compare, result, second[0], scanned.categories))
        tables.draw(result, report.comparison_report(both))
    return ["--top", "0", *scanned.category_flags, "--compare", other]
