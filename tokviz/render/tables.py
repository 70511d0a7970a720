"""Rows and results as text, CSV and JSON."""

import csv
import dataclasses
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.base.formats import JSON_VERSION
from tokviz.text.visible import visible

Row = dict[str, Any]
Rows = Sequence[Mapping[str, Any]]

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def headings_of(rows: Rows) -> list[str]:
    """Every key of the rows, in the order met."""
    return list(dict.fromkeys(key for row in rows for key in row))


def heading(key: str) -> str:
    """A column's heading in words with a capital, unless it begins with a name.

    >>> heading("control_change"), heading("gpt2 tokens"), heading("o200k_base")
    ('Control change', 'gpt2 tokens', 'o200k_base')
    """
    words = key.replace("_", " ")
    return words[0].upper() + words[1:] if words.partition(" ")[0].isalpha() else key


def is_numeric(rows: Rows, key: str) -> bool:
    """Whether a column holds numbers, and so lines up on the right."""
    first = next((row[key] for row in rows if row.get(key) is not None), None)
    return isinstance(first, int | float) and not isinstance(first, bool)


def written(value: Any, style: str | None = None) -> str:
    """A cell for people to read. `style` is a printf format, or "percent".

    >>> written(0.25, "percent"), written(1234.5), written(True), written(None)
    ('25.0%', '1,234', 'yes', '')
    """
    value = plain(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(map(written, value))
    if not isinstance(value, int | float):
        return visible(str(value))
    if style == "percent":
        return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"
    if style == "localized":
        return f"{value:,}"
    if style and "%" in style:
        return style % value
    if isinstance(value, int):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def to_csv(rows: Rows) -> str:
    """Rows as CSV. A cell that a spreadsheet would run as a formula gets an apostrophe in front.

    >>> print(to_csv([{"label": " =1+1", "change": -2}]).replace("\\r", ""), end="")
    "label","change"
    "' =1+1",-2
    """
    headings = headings_of(rows)
    out = io.StringIO()
    # Quoting all text keeps a cell whole where spreadsheets split at semicolons too.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, headings))
    writer.writerows([_inert(plain(row.get(key))) for key in headings] for row in rows)
    return out.getvalue()


def to_json(payload: Mapping[str, Any]) -> str:
    """One JSON object that leads with the format's version."""
    return json.dumps({"version": JSON_VERSION, **plain(payload)}, allow_nan=False)


def plain(value: Any) -> Any:
    """Records, arrays and tuples as JSON's own types. A number that is not finite becomes null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return [plain(item) for item in value]


def _inert(cell: Any) -> Any:
    if isinstance(cell, list):
        cell = " ".join(map(str, cell))
    if not isinstance(cell, str):
        return cell
    cell = cell.encode(errors="backslashreplace").decode()
    risky = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return "'" + cell if risky else cell
