"""What a call to a tokenizer asks for, in transformers' own terms."""

from dataclasses import dataclass

from tokviz.base import limits
from tokviz.base.errors import TokvizError
from tokviz.text.visible import require_encodable

PADDINGS = ("do_not_pad", "longest", "max_length")
TRUNCATIONS = ("do_not_truncate", "longest_first", "only_first", "only_second")
SIDES = ("right", "left")


@dataclass(frozen=True)
class Request:
    """`pairs` has a second text for each of `texts`, or is empty.

    With `windows`, what truncation would cut goes into further rows, which overlap by `stride`
    tokens. `rebuilt` asks for what `AutoTokenizer` builds, and not the published file.
    """

    tokenizer: str
    texts: tuple[str, ...]
    pairs: tuple[str, ...] = ()
    special: bool = True
    padding: str = "longest"
    padding_side: str = "right"
    truncation: str = "do_not_truncate"
    truncation_side: str = "right"
    max_length: int = 16
    windows: bool = False
    stride: int = 0
    rebuilt: bool = False

    @property
    def truncates(self) -> bool:
        return self.truncation != "do_not_truncate"

    @property
    def overlap(self) -> int:
        return self.stride if self.windows else 0

    @property
    def examples(self) -> list[tuple[str, ...]]:
        """Each text, with its second if it has one."""
        return list(zip(self.texts, *filter(None, [self.pairs]), strict=True))

    def check(self) -> None:
        """Refuse what makes no sense for any tokenizer."""
        every = (*self.texts, *self.pairs)
        limits.INPUT_TEXT.check(sum(map(len, every)))
        for text in every:
            require_encodable(text)
        for value, known in (
            (self.padding, PADDINGS),
            (self.truncation, TRUNCATIONS),
            (self.padding_side, SIDES),
            (self.truncation_side, SIDES),
        ):
            if value not in known:
                raise TokvizError(f"There is no setting {value!r}. Choose from {', '.join(known)}.")
        for wrong, message in (
            (not self.texts, "There is no text. Type one."),
            (
                self.pairs and len(self.pairs) != len(self.texts),
                "Each text needs one second text. Give as many of each.",
            ),
            (self.max_length < 1 or self.stride < 0, "A length is too small. Raise it."),
            (
                self.truncation == "only_second" and not self.pairs,
                "There is no second text to cut. Give a pair, or choose another strategy.",
            ),
            (
                self.windows and not self.truncates,
                "Windows hold what truncation cuts. Choose a truncation strategy.",
            ),
        ):
            if wrong:
                raise TokvizError(message)
