"""The toy model's run, for people."""

from tokviz.features.glitch.toy import charts
from tokviz.features.glitch.toy.recipe import Toy
from tokviz.render.report import Beside, Chart, Report, Table

METHOD = """
The model has input rows of 32 numbers, a GRU, and output rows of its own with no bias. It learns
next id = (id + 1) mod 48, by AdamW at 0.003, for 800 batches of 32 runs of 16 ids. A batch that
lets the rare ids in counts mod 56.

The direction is that of the output rows of ids 56 to 63, which no batch holds; each of those eight
is measured against the other seven. An input row's distance is from where it began, as a share of
its length then.
"""


def toy_report(toy: Toy) -> Report:
    """The whole run: unused output rows converge, and their input rows stay."""
    history = [
        Chart("toy-output-rows", lambda: charts.output_rows(toy), toy.headline),
        Chart("toy-input-rows", lambda: charts.input_rows(toy), "How far input rows have moved"),
    ]
    rows = [
        {
            "Ids": f"{name} ({ids[0]}–{ids[-1]})",
            "Mean cosine": spread.mean,
            "Lowest": spread.low,
            "Highest": spread.high,
            "Input rows moved": spread.moved,
        }
        for name, ids in toy.groups.items()
        for spread in [toy.spread(ids)]
    ]
    table = Table("toy", rows, {"Input rows moved": "percent"})
    return Report(toy.headline, [Beside(history), table])
