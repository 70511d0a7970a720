"""A Report as lines of text. Control characters in it cannot act on the terminal."""

from collections.abc import Iterator

from tokviz.render import report as blocks
from tokviz.render.tables import headings_of, is_numeric, written
from tokviz.text.visible import visible

_MOST_TOKENS = 200  # of one row


def to_text(report: blocks.Report) -> str:
    """The report without its charts, links and method."""
    paragraphs = ("\n".join(map(visible, lines)) for lines in _paragraphs(report))
    return "\n\n".join(filter(None, paragraphs))


def _paragraphs(block: blocks.Block) -> Iterator[list[str]]:
    match block:
        case blocks.Report():
            yield [line for line in (block.title, block.headline) if line]
            yield from _each(block)
        case blocks.Beside():
            yield from _each(block)
        case blocks.Details(printed=True):
            yield [block.label]
            yield from _each(block)
        case blocks.Sentence() | blocks.Note():
            yield [block.text]
        case blocks.Code():
            yield block.text.split("\n")
        case blocks.Picture():
            yield list(block.lines)
        case blocks.Table():
            yield table_lines(block)
        case blocks.Tokens():
            yield from _token_rows(block)


def _each(parent: blocks.Report | blocks.Beside | blocks.Details) -> Iterator[list[str]]:
    for block in parent.blocks:
        yield from _paragraphs(block)


def table_lines(table: blocks.Table) -> list[str]:
    """Rows in columns, with numbers to the right. A line is never wrapped, so `grep` finds it."""
    from rich.cells import cell_len  # a CJK character or an emoji takes two cells

    rows = table.rows[: table.printed]
    if not rows:
        return []
    columns = []
    for key in headings_of(rows):
        cells = [visible(key), *(written(row.get(key), table.formats.get(key)) for row in rows)]
        width = max(map(cell_len, cells))
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        right = is_numeric(rows, key)
        columns.append([gap + cell if right else cell + gap for cell, gap in padded])
    lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
    if len(rows) < len(table.rows):
        lines.append(f"… and {len(table.rows) - len(rows):,} more")
    return lines


def _token_rows(block: blocks.Tokens) -> Iterator[list[str]]:
    view = block.view
    for heading, row in zip(view.headings, view.alignment.rows, strict=True):
        if view.options.ids:
            line = " ".join(str(token.id) for token in row.tokens)
        else:
            line = "|".join(visible(t.label, spaces=True) for t in row.tokens[:_MOST_TOKENS])
            line += " …" if len(row.tokens) > _MOST_TOKENS else ""
        yield [heading, f"  {line}"]
