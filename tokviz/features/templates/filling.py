"""From a template and rows of values to the prompts that a model receives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.features.templates.skeleton import MARK, Skeleton, Span, slot_index
from tokviz.features.templates.slots import Slot
from tokviz.features.templates.template import Template
from tokviz.text.visible import excerpt, require_encodable
from tokviz.tokens.chat.conversation import read_conversation
from tokviz.tokens.chat.sandbox import render
from tokviz.tokens.record import Tokenization
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

Row = Mapping[str, Any]

STAND_IN = "example"


@dataclass(frozen=True)
class Prompts:
    """A template, filled for one tokenizer.

    `given` has each row's values in the order of the skeleton's slots. `shown` has them as they
    stand in the prompt, which a chat template may have trimmed; None if they cannot be found.
    """

    template: Template
    tok: Tokenizer
    rows: Sequence[Row]
    skeleton: Skeleton
    texts: list[str]
    given: list[tuple[str, ...]]
    shown: Sequence[tuple[str, ...] | None]
    undefined: Sequence[str] = ()

    @property
    def special(self) -> bool:
        """Whether the tokenizer adds its start and end tokens. A chat template writes its own."""
        return not self.template.is_chat

    @cached_property
    def ids(self) -> list[list[int]]:
        """Each prompt's ids, with nothing added."""
        return self.tok.encode_batch(self.texts)

    @cached_property
    def used(self) -> frozenset[int]:
        """Every id that occurs."""
        return frozenset().union(*self.ids)

    @property
    def added(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that the model receives before and after each prompt's own."""
        return (self.tok.start_ids, self.tok.end_ids) if self.special else ((), ())

    def received(self, row: int) -> list[int]:
        """All the ids that the model receives for one row."""
        before, after = self.added
        return [*before, *self.ids[row], *after]

    def only(self, row: int) -> "Prompts":
        """One of the prompts, alone."""
        one = slice(row, row + 1)
        return replace(
            self,
            rows=self.rows[one],
            texts=self.texts[one],
            given=self.given[one],
            shown=self.shown[one],
        )

    def spans(self, row: int) -> list[Span]:
        """Where the values are in one prompt."""
        return self.skeleton.spans(self.shown[row] or ())

    def tokenization(self, row: int) -> Tokenization:
        """One prompt, as the model receives it."""
        if row not in self._tokenized:
            self._tokenized[row] = tokenize(self.texts[row], self.tok, self.special)
        return self._tokenized[row]

    @cached_property
    def _tokenized(self) -> dict[int, Tokenization]:
        return {}


def stand_ins(template: Template, text: str = STAND_IN) -> dict[str, str]:
    """A row for a template that was given no values. Slots that need a number get 1."""
    numeric = {slot.name for slot in template.slots if not _takes(slot, text)}
    return {name: "1" if name in numeric else text for name in template.names}


def fill(
    template: Template, tok: Tokenizer, rows: Sequence[Row], today: date | None = None
) -> Prompts:
    """Fill a template with each row. `today` fixes the date, for chat templates that print it."""
    limits.TEMPLATE_VALUES.check(len(rows))
    columns = {slot: _column(template, slot, rows) for slot in dict.fromkeys(template.slots)}
    sizes = {slot: sum(map(len, column)) for slot, column in columns.items()}
    limits.FILLED_PROMPTS.check(
        len(template.text) * len(rows) + sum(sizes[slot] for slot in template.slots)
    )

    def in_order(slots: Sequence[Slot]) -> list[tuple[str, ...]]:
        return list(zip(*(columns[s] for s in slots), strict=True)) if slots else [()] * len(rows)

    if not template.is_chat:
        skeleton, given = template.skeletons[0], in_order(template.slots)
        return Prompts(template, tok, rows, skeleton, list(map(skeleton.fill, given)), given, given)
    conversations = [template.marked, *map(template.filled_messages, in_order(template.slots))]
    like = read_conversation(template.text)
    rendered = render(conversations, like, tok, template.chat_template, today)
    marked, *texts = rendered.texts
    skeleton = _chat_skeleton(template, marked)
    given = in_order(skeleton.order)
    shown = [_as_shown(skeleton, text, values) for text, values in zip(texts, given, strict=True)]
    return Prompts(template, tok, rows, skeleton, texts, given, shown, rendered.undefined)


def require_values(template: Template, rows: Sequence[Row], lines: Sequence[int] = ()) -> None:
    """Refuse rows that cannot fill the template. `lines` are the rows' lines in their file."""
    for slot in dict.fromkeys(template.slots):
        _column(template, slot, rows, lines)


def _column(
    template: Template, slot: Slot, rows: Sequence[Row], lines: Sequence[int] = ()
) -> list[str]:
    column: list[str] = []
    name, formatted = slot.name, slot.spec or slot.conversion

    def refuse(problem: str) -> TokvizError:
        row = len(column)
        return TokvizError(f"Row {row + 1}{f' (line {lines[row]})' if lines else ''} {problem}")

    for row in rows:
        if type(row) is not dict and not isinstance(row, Mapping):
            raise refuse(f"is not a dict. Give each row as {{{name!r}: …}}.")
        value = row.get(name)
        if value is None:
            has = ", ".join(excerpt(str(key), 24) for key in list(row)[:8] if row[key] is not None)
            remedy = template.syntax_note or "Add it, or rename the slot."
            raise refuse(f"has no value for the slot {name!r}; it has {has or 'none'}. {remedy}")
        try:
            shown = value if type(value) is str and not formatted else slot.show(value)
            if not shown.isascii():
                require_encodable(shown)
        except (ValueError, TypeError, OverflowError):
            raise refuse(
                f"has “{excerpt(str(value))}” for the slot {name!r}, which does not fit the "
                f"format {slot.spec!r}. Correct the value."
            ) from None
        except TokvizError as error:
            raise refuse(f"has a broken value for the slot {name!r}. {error}") from None
        column.append(shown)
    return column


def _takes(slot: Slot, text: str) -> bool:
    try:
        slot.show(text)
    except ValueError:
        return False
    return True


def _chat_skeleton(template: Template, marked: str) -> Skeleton:
    """Find the messages' own text again in what the chat template made of their marked form."""
    if any(slot_index(found) >= len(template.slots) for found in MARK.findall(marked)):
        require_encodable(marked)
    sources: list[Span | None] = [None] * len(marked)
    cursor = 0
    for part in template.skeletons:
        for text in (part.text, part.text.strip()):
            at = marked.find(text, cursor)
            at = marked.find(text) if at < 0 else at
            if text and at >= 0:
                skipped, cursor = part.text.find(text), at + len(text)
                sources[at:cursor] = part.sources[skipped : skipped + len(text)]
                break
    return Skeleton(marked, template.slots, tuple(sources))


def _as_shown(skeleton: Skeleton, text: str, given: tuple[str, ...]) -> tuple[str, ...] | None:
    if skeleton.fill(given) == text:
        return given
    first, *others = skeleton.literals
    found, at = [], len(first)
    for number, literal in enumerate(others, 1):
        end = len(text) - len(literal) if number == len(others) else text.find(literal, at)
        found.append(text[at:end])
        at = end + len(literal)
    return tuple(found) if skeleton.fill(found) == text else None
