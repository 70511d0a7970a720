"""Write `docs/limits.md` from `tokviz/base/limits/`."""

import pkgutil
from importlib import import_module

from tokviz.base import limits
from tokviz.base.paths import APP_ROOT

_HEAD = """# Limits

Input past a limit is refused with a message that says what to do, and your text is kept. A
[shared server](hosting.md) has the lower figure, where there is one. `python -m
scripts.limits_table` writes this table from `tokviz/base/limits/`.

| What | Limit | On a shared server |
|---|---|---|
"""


def table() -> str:
    """The whole document: each module's limits, under its docstring."""
    rows = []
    for found in pkgutil.iter_modules(limits.__path__):
        area = import_module(f"{limits.__name__}.{found.name}")
        stated = [value for value in vars(area).values() if isinstance(value, limits.Limit)]
        if stated:
            rows.append(f"| **{str(area.__doc__).rstrip('.')}** | | |\n")
        for limit in stated:
            local, shared = (_amount(most, limit.unit) for most in (limit.local, limit.shared))
            rows.append(f"| {limit.what} | {local} | {shared} |\n")
    return _HEAD + "".join(rows)


def _amount(most: int | None, unit: str) -> str:
    if most is None:
        return ""
    return f"{most // limits.MIB:,} MiB" if unit == "bytes" else f"{most:,} {unit}"


if __name__ == "__main__":
    (APP_ROOT / "docs" / "limits.md").write_text(table(), encoding="utf-8")
