"""Say which commit a check saw, or that the hub could not be asked."""

from dataclasses import replace

from tokviz.base.hub import Update
from tokviz.render.report import Note, Report


def with_update(report: Report, update: Update | None) -> Report:
    """The report, with that right under its headline."""
    if update is None or not update.message:
        return report
    note = Note(update.message, "warning" if update.failure else "info")
    return replace(report, blocks=[note, *report.blocks])
