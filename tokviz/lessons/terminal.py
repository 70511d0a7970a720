"""An exhibit in a terminal, for the `lessons` and `term` commands."""

import sys

from tokviz.cli import output
from tokviz.lessons.exhibit import Exhibit


def print_exhibit(exhibit: Exhibit, table: bool) -> None:
    """The finding, then its table or its figures, then any notes."""
    output.say(exhibit.headline)
    if table:
        output.print_table(exhibit.rows)
    elif chart := exhibit.bars:
        output.print_table(
            [
                {
                    "": bar.label + " (control)" * bar.control,
                    chart.unit: chart.written(bar.estimate),
                }
                for bar in chart.bars
            ]
        )
    for note in exhibit.notes:
        output.say(note)
    output.say()
    sys.stdout.flush()
