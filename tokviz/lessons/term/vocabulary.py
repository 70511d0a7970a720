"""The sections on the term's pieces: their twins, other words, and ids in another version."""

from collections.abc import Sequence
from functools import lru_cache

from tokviz.base import names
from tokviz.base.paths import asset_text
from tokviz.base.phrases import count, listed
from tokviz.base.progress import Progress, silent
from tokviz.features.unicode.twins import RULES, find_twins
from tokviz.features.versions.diff import diff
from tokviz.features.versions.report import diff_headline
from tokviz.lessons.evidence import evidence, link_to, quoted, split_of
from tokviz.lessons.term.sections import Weighed, Weight
from tokviz.lessons.term.spelling import pieces
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

_COMMONEST = 60_000  # entries of a vocabulary that are read for words
_LISTED = 12

_twins = lru_cache(maxsize=4)(find_twins)


def twins(term: str, tokenizer: str) -> Weighed:
    """The entries that look or normalize like a piece, or differ from it in case or a space."""
    tok = load_tokenizer(tokenizer)
    own, groups = list(dict.fromkeys(pieces(term, tok))), _twins(tok).groups
    found = [(piece, group) for piece in own for group in groups if piece in group.ids]
    twinned = {piece for piece, _ in found}
    alike = {piece for piece, group in found if group.rule in ("nfkc", "confusable")}
    share = len({i for group in groups for i in group.ids}) / _twins(tok).entries
    headline = f"No piece of “{term}” has a twin: a token that reads almost the same."
    if twinned:
        headline = (
            f"{names.short(tokenizer)} has a twin, a separate token that reads almost the same, "
            f"for {quoted(split_of([i], tok) for i in own if i in twinned)}. Of all its tokens, "
            f"{share:.0%} have one."
        )
    if alike:
        headline += (
            f" There are look-alikes of {quoted(split_of([i], tok) for i in sorted(alike))}."
        )
    rows = [
        {
            "Piece": split_of([piece], tok),
            "Rule": RULES[group.rule],
            "Twins": split_of([i for i in group.ids if i != piece][:_LISTED], tok),
            "Their ids": [i for i in group.ids if i != piece][:_LISTED],
            "Difference": group.difference,
        }
        for piece, group in found
    ]
    link = link_to("unicode", tab="twins", t=tokenizer)
    # Every hyphen and digit has a look-alike; one of a letter is the kind that people mistype.
    lettered = any(any(map(str.isalpha, tok.entry(piece).label)) for piece in alike)
    advice = "Clean pasted text before you search or filter it for this term."
    return Weighed(
        "note" if lettered else "ordinary", evidence(headline, rows=rows, link=link), advice
    )


def sharing(term: str, tokenizers: Sequence[str], progress: Progress = silent) -> Weighed:
    """Words whose own split, under the first tokenizer, holds one of the term's pieces."""
    tok = load_tokenizer(tokenizers[0])
    own = list(dict.fromkeys(pieces(term, tok)))
    known = dict.fromkeys(word.strip(".,") for word in asset_text("samples/everyday.txt").split())
    for done, name in enumerate(tokenizers):
        progress(0.8 * done / len(tokenizers), f"Reading the words of {names.short(name)}")
        known |= dict.fromkeys(_words(load_tokenizer(name)))
    forms = [(w, w[:1].upper() + w[1:], w.upper()) for w in known if w.lower() != term.lower()]
    rows, holding = [], {}
    for done, piece in enumerate(own):
        progress(0.8 + 0.2 * done / len(own), "Splitting words")
        words = _holding(piece, forms, tok)
        holding[split_of([piece], tok)] = words
        rows.append(
            {
                "Piece": split_of([piece], tok),
                "Words": len(words),
                "Such as": ", ".join(words[:_LISTED]),
            }
        )
    searched, most = count(len(forms), "word"), max(map(len, holding.values()))
    busiest = {piece: words for piece, words in holding.items() if len(words) == most}
    headline = f"None of {searched} in the vocabularies is built from a piece of “{term}”."
    if most:
        subject = f"piece {quoted(busiest)} also turns"
        if len(busiest) > 1:
            subject = f"pieces {quoted(busiest)} each turn"
        each = 3 if len(busiest) == 1 else 1
        examples = dict.fromkeys(word for words in busiest.values() for word in words[:each])
        headline = (
            f"The {subject} up in {most:,} of {searched} in the vocabularies, such as "
            f"{listed(examples)}."
        )
    link = link_to("finetuning", tab="drift", term=term)
    return Weighed("ordinary", evidence(headline, rows=rows, link=link))


def other_version(term: str, tokenizer: str, other: str, progress: Progress = silent) -> Weighed:
    """The term's ids under a second tokenizer, and what they spell to the first."""
    old, new = load_tokenizer(tokenizer), load_tokenizer(other)
    titles, text = names.short_names([tokenizer, other]), f" {term}"
    before, after = old.encode(text), new.encode(text)
    read = "".join(old.entry(i).label if old.has(i) else f"⟨no id {i}⟩" for i in after)
    weight: Weight = "ordinary"
    headline = f"{titles[0]} and {titles[1]} give “{term}” the same ids."
    if before != after:
        weight = "warning"
        headline = (
            f"If {titles[1]} tokenizes “{term}”, {titles[0]} reads its ids as “{visible(read)}”."
        )
    report = evidence(
        headline,
        tokens=dict(zip(titles, (tokenize(text, old), tokenize(text, new)), strict=True)),
        rows=[
            {"Tokenizer": title, "Split": split_of(ids, tok), "Ids": ids}
            for title, tok, ids in zip(titles, (old, new), (before, after), strict=True)
        ],
        notes=[diff_headline(diff(tokenizer, other, progress))],
        link=link_to("versions", t=tokenizer, new=other),
    )
    return Weighed(weight, report, "Always load the tokenizer that was saved with the model.")


def whole_word(token_id: int, tok: Tokenizer) -> str | None:
    """An entry's text, if it begins a word and is all letters."""
    if not tok.has(token_id) or token_id in tok.added:
        return None
    text = tok.spelled(token_id).decode(errors="replace")
    return text[1:] if text[:1] == " " and text[1:].isalpha() else None


@lru_cache(maxsize=8)
def _words(tok: Tokenizer) -> tuple[str, ...]:
    found = (whole_word(i, tok) for i in range(min(tok.size, _COMMONEST)))
    return tuple(word for word in found if word and len(word) > 3)


def _holding(piece: int, forms: Sequence[Sequence[str]], tok: Tokenizer) -> list[str]:
    """Words as they are written come first, then capitalized ones, then those in capitals."""
    letters = tok.entry(piece).data.strip().lower()
    near = [three for three in forms if letters and letters in three[0].lower().encode()]
    found: dict[str, str] = {}
    for words in zip(*near, strict=True):
        for word, ids in zip(words, tok.encode_batch([f" {w}" for w in words]), strict=True):
            if piece in ids and len(ids) > 1:
                found.setdefault(word.lower(), word)
    return list(found.values())
