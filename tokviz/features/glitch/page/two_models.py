"""Two models that share a tokenizer."""

from tokviz.base import catalog, names
from tokviz.features.glitch import charts
from tokviz.features.glitch.comparison import compare, require_same_tokenizer
from tokviz.features.glitch.page.scanning import Scanned, pick, surveyed
from tokviz.features.glitch.page.tables import token_table
from tokviz.ui import frame, jobs, say


def section(scanned: Scanned) -> list[str]:
    result = scanned.result
    pair = catalog.SUGGESTED_MODELS[:2]  # a distilled model and its teacher
    default = pair[names.short(result.model) != names.short(pair[1])]
    other = pick("Compare with", "other", default)
    if other is None:
        return []
    require_same_tokenizer(result.model, other)
    if second := surveyed(other):
        found = jobs.run(jobs.Work(compare, result, second[0], scanned.categories))
        say.headline(found.headline)
        figure = charts.two_models(found, scanned.vocabulary.labels)
        frame.chart(figure, "two-models", "Each id's cosine in one model against the other")
        say.caption(
            f"The rank correlation over all {found.rows:,} rows is {found.correlation:.2f}. Each "
            "model has its own reference set, and its own threshold: the dashed lines."
        )
        first_name, second_name = found.short_names
        groups = {first_name: found.only_first, second_name: found.only_second, "both": found.both}
        ids = [i for group in groups.values() for i in group]
        columns = {
            "Suspect in": [name for name, group in groups.items() for _ in group],
            f"Cosine in {second_name}": found.second.cosines[ids].tolist(),
        }
        token_table(result, ids, "two-models", columns)
    return ["--top", "0", *scanned.category_flags, "--compare", other]
