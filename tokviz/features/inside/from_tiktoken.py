"""The machinery of a tiktoken encoding."""

import regex

from tokviz.features.inside.bpe import BpeRules
from tokviz.features.inside.machinery import Machinery
from tokviz.features.inside.parts import Chunk, Fallback, Part
from tokviz.tokens.spelling import to_alphabet
from tokviz.tokens.tiktoken_tokenizer import TiktokenTokenizer


def take_apart(tok: TiktokenTokenizer) -> Machinery:
    """There is no list of merges: a pair's rank is the id of the entry that it would make."""
    # tiktoken has no public way to read these two; its own guide to extending it uses them.
    pattern, ranks = regex.compile(tok.encoding._pat_str), tok.encoding._mergeable_ranks
    added = tok.typed
    around_added = regex.compile("(" + ("|".join(map(regex.escape, added)) or "(?!)") + ")")

    def normalized(text: str) -> list[Chunk]:
        parts = filter(None, around_added.split(text))
        return [Chunk(tok.added[added[p]], added[p]) if p in added else Chunk(p) for p in parts]

    def chunks(text: str) -> list[Chunk]:
        found: list[Chunk] = []
        for stretch in normalized(text):
            if stretch.added_id is None:
                found += [Chunk(to_alphabet(m[0].encode())) for m in pattern.finditer(stretch.text)]
            else:
                found.append(stretch)
        return found

    def id_of(piece: str) -> int | None:
        return ranks.get(tok.spelling.to_bytes(piece))

    def letters(chunk: str) -> list[Part]:
        return [Part(letter, id_of(letter), i, i + 1) for i, letter in enumerate(chunk)]

    def joined(left: str, right: str) -> tuple[int, str] | None:
        rank = id_of(left + right)
        return None if rank is None else (rank, left + right)

    rules = BpeRules(letters, joined, id_of, Fallback(), whole_first=True)
    components = {"pre-tokenizer": ("Regular expression", "UTF-8 bytes"), "decoder": ("UTF-8",)}
    return Machinery(normalized, chunks, rules, components)
