"""A tokenizer taken apart: what cuts text into chunks, and the rules that split a chunk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tokviz.features.inside.bpe import BpeRules
from tokviz.features.inside.parts import Chunk
from tokviz.features.inside.unigram import UnigramRules
from tokviz.features.inside.wordpiece import WordLevelRules, WordPieceRules

Rules = BpeRules | WordPieceRules | UnigramRules | WordLevelRules
UNKNOWN_PENALTY = 10.0  # both libraries score an unknown letter this far below the rarest entry


@dataclass(frozen=True)
class Machinery:
    """`components` names what the tokenizer has at each stage; a stage may have nothing."""

    normalized: Callable[[str], list[Chunk]]
    chunks: Callable[[str], list[Chunk]]
    rules: Rules
    components: Mapping[str, tuple[str, ...]]
