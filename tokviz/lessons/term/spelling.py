"""The sections on how the term is cut: by each tokenizer, in each variant, in a template."""

from collections.abc import Sequence

from tokviz.base import limits, names
from tokviz.base.errors import TokvizError
from tokviz.base.paths import asset_text
from tokviz.base.phrases import count, listed
from tokviz.features.check.check import check_template
from tokviz.lessons.charts import Bar, Bars
from tokviz.lessons.evidence import evidence, link_to, quoted, split_of
from tokviz.lessons.sentences import TermSentence, sentences
from tokviz.lessons.term.sections import Weighed, Weight
from tokviz.lessons.verdicts import exact
from tokviz.prompts.filled import filled
from tokviz.prompts.templates.template import Template
from tokviz.text.audit import audit
from tokviz.text.variants import variants
from tokviz.text.visible import require_encodable
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.tokenizer import Tokenizer

COSTLY = 2  # times the tokens of ordinary text

_PLACES = {
    "After a space": ("the ", ""),
    "At the start": ("", ""),
    "After a line break": ("Name:\n", ""),
    "In quotation marks": ('the "', '"'),
    "In brackets": ("the (", ")"),
    "Before a full stop": ("the ", "."),
    "Before ’s": ("the ", "’s"),
}


def pieces(term: str, tok: Tokenizer) -> list[int]:
    """The term's ids in running text."""
    return _ids(sentences(term, 1)[0], tok)


def splits(term: str, tokenizers: Sequence[str]) -> Weighed:
    """The term under each tokenizer, beside as many characters of ordinary text."""
    toks, titles = map(load_tokenizer, tokenizers), names.short_names(list(tokenizers))
    prose, text = asset_text("samples/filler.txt"), f" {term}"
    results, ordinary, rows = {}, [], []
    for title, tok in zip(titles, toks, strict=True):
        results[title] = result = tokenize(text, tok)
        ordinary.append(max(len(text) * len(tok.encode(prose)) / len(prose), 1.0))
        rows.append(
            {
                "Tokenizer": title,
                "Split": split_of(result.ids, tok),
                "Tokens": len(result.ids),
                "Ordinary text": ordinary[-1],
                "Alone": split_of(tok.encode(term), tok),
                "Unknown": sum(token.unknown for token in result.tokens),
                "Dropped": len(result.dropped),
            }
        )
    counts = [len(result.ids) for result in results.values()]
    usual = ordinary[0]
    headline = (
        f"“{term}” takes {count(counts[0], 'token')} in {titles[0]}. Ordinary English of that "
        f"length takes about {usual:.1f}."
    )
    if others := sorted(set(counts[1:])):
        span = f"{others[0]} to {others[-1]}" if len(others) > 1 else str(others[0])
        where = "the other tokenizers" if len(counts) > 2 else titles[1]
        headline += f" In {where}, the term takes {span}."
    weight: Weight = "ordinary"
    advice = ""
    if counts[0] >= COSTLY * usual:
        weight = "note"
        advice = f"Budget {counts[0]} tokens for each use, or use a shorter name in your prompts."
    if lossy := [str(row["Tokenizer"]) for row in rows if row["Unknown"] or row["Dropped"]]:
        headline += f" Part of it is unknown or dropped in {listed(lossy)}."
        weight = "warning" if titles[0] in lossy else "note"
        advice = f"Spell it another way for {listed(lossy)}, or choose a model that keeps it."
    link = link_to("compare", text=sentences(term, 1)[0].text, t=list(tokenizers))
    return Weighed(weight, evidence(headline, tokens=results, rows=rows, link=link), advice)


def respelled(term: str, tokenizer: str) -> Weighed:
    """Every variant that changes the term's text, with any character that is not what it seems."""
    tok, hidden = load_tokenizer(tokenizer), audit(term)
    own = tok.encode(f" {term}")
    made = {v.text: v for v in reversed(variants(term)) if v.text.strip() != term}
    found = [(v, tok.encode(f" {v.text}")) for v in reversed(made.values())]
    changing = [(v, ids) for v, ids in found if ids != own]
    under, ways = f"In {names.short(tokenizer)},", count(len(found), "other way")
    headline = f"{under} every way that we tried to write “{term}” gives the same tokens."
    if changing:
        headline = f"{under} {len(changing)} of {ways} to write “{term}” would change its tokens."
    weight: Weight = "ordinary"
    advice = ""
    # A spelling that becomes one unknown token is no saving.
    costs = {v.text: len(ids) for v, ids in changing if ids and tok.unknown_id not in ids}
    if (fewest := min(costs.values(), default=len(own))) < len(own):
        cheapest = quoted(text for text, cost in costs.items() if cost == fewest)
        headline += f" {cheapest} would take {count(fewest, 'token')} instead of {len(own)}."
        weight, advice = "note", "Pick one spelling, and use it in all your prompts and data."
    if warnings := [one for one in hidden if one.severity == "warning"]:
        headline, weight = f"{warnings[0].message} {headline}", "warning"
        advice = "Type the term again by hand, and clean the text that you copied it from."
    rows = [
        {
            "Variant": title,
            "Text": text,
            "Split": split_of(ids, tok),
            "Tokens": len(ids),
            "Ids kept": sum(i in ids for i in own),
            "Looks": look,
        }
        for title, text, look, ids in [
            ("As typed", term, "same", own),
            *((v.title, v.text, v.look, ids) for v, ids in found),
        ]
    ]
    report = evidence(
        headline,
        Bars(
            "Tokens",
            [
                Bar("As typed", exact(len(own)), control=True),
                *(Bar(v.title, exact(len(ids))) for v, ids in found),
            ],
            ".0f",
        ),
        rows=rows,
        notes=[one.message for one in hidden if one not in warnings[:1]],
        link=link_to("unicode", tab="variants", text=term, t=tokenizer),
    )
    return Weighed(weight, report, advice)


def term_template(text: str) -> Template:
    """A template that has a place for the term."""
    limits.LESSON_INPUT.check(len(text), "Template")
    require_encodable(text)
    template = Template(text)
    if not template.names:
        raise TokvizError("The template has no slot for the term. Write {term} where it goes.")
    return template


def in_template(term: str, tokenizer: str, template: str) -> Weighed:
    """The template check with the term in every slot, and the term's ids in common places."""
    tok, slots = load_tokenizer(tokenizer), term_template(template)
    values = [dict.fromkeys(slots.names, term)]
    found = check_template(slots, tok, values)
    plain = {one.kind for one in check_template(slots, tok, [dict.fromkeys(slots.names, "table")])}
    caused = [one for one in found if one.kind not in plain]
    placed = {
        place: _ids(TermSentence(a + term + b, len(a), len(a) + len(term)), tok)
        for place, (a, b) in _PLACES.items()
    }
    ways, lengths = len(set(map(tuple, placed.values()))), set(map(len, placed.values()))
    places, each = f"{len(placed)} places that we tried", count(min(lengths), "token")
    if len(lengths) > 1:
        headline = f"“{term}” takes {min(lengths)} to {max(lengths)} tokens, depending on what "
        headline += "stands beside it."
    elif ways > 1:
        headline = f"“{term}” takes {each} in all {places}, but not always the same ones."
    else:
        headline = f"“{term}” gets the same ids in all {places}."
    weight: Weight = "note" if len(lengths) > 1 or caused else "ordinary"
    advice = "Keep a space before it where you can, and count the tokens of the filled prompt."
    if warnings := [one for one in caused if one.severity == "warning"]:
        headline, weight = f"In the template: {warnings[0].message} {headline}", "warning"
        advice = "Do not put it in a prompt as it stands. Template check shows the place to fix."
    elif caused:
        headline += f" In the template: {caused[0].message}"
    else:
        headline += " It causes no trouble of its own in the template."
    filling = {f"v_{slot}": term for slot in slots.names}
    prompt = filled(slots, tok, values).texts[0]
    report = evidence(
        headline,
        tokens={"The filled template": tokenize(prompt, tok)},
        rows=[{"Place": p, "Split": split_of(ids, tok), "Ids": ids} for p, ids in placed.items()],
        notes=[
            one.message if one in caused else f"{one.message} An ordinary word has this too."
            for one in found
            if one not in warnings[:1]
        ],
        link=link_to("template_check", template=template, t=tokenizer, **filling),
    )
    return Weighed(weight, report, advice)


def _ids(sentence: TermSentence, tok: Tokenizer) -> list[int]:
    result = tokenize(sentence.text, tok)
    return [result.ids[index] for index in sentence.term(result).tokens]
