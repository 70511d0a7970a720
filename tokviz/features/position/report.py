"""A sweep, a window's cuts and the cost of length as Reports."""

from functools import partial

from tokviz.base.phrases import NAT, SLIGHT, count, how_likely, listed, size
from tokviz.features.position import pictures
from tokviz.features.position.cost import Cost
from tokviz.features.position.cuts import Cuts
from tokviz.features.position.harder import WordChanges, word_changes
from tokviz.models.facts import model_json
from tokviz.models.fillers import BASELINE_TOKENS, SHORTEST
from tokviz.models.sweep import Sweep
from tokviz.render.curves import OFFSET_IN_WORDS, point_rows, sweep_headline, where
from tokviz.render.report import Beside, Block, Chart, Details, Note, Report, Sentence, Table
from tokviz.render.tables import Row
from tokviz.text.visible import excerpt
from tokviz.tokens.words import Word

_METHODS = {
    "shift": """
The text's tokens get later position numbers, with nothing in between. The start token stays at
position 0, so the text's first token sits at the offset (the places moved) + 1. The **control**,
which is what the result is compared with, moves the start token too: a model that learned a vector
for each position can then break down, while one that sees only distances does not change at all.
""",
    "filler": """
The text follows so many tokens of unrelated prose, which ends a sentence and then has two line
breaks. A longer preamble only begins earlier. The **control**, which is what the result is compared
with, is the end of the same prose, usually its last 32 tokens, so the text meets the same words
both times. No preamble at all (0) is drawn too, but is no fair control: a model expects other
things at the start of a document.

Each preamble ends at another place in the prose, and the band is their range. The shipped prose is
model-written. This changes the context as well as the position; the next section changes
position alone.
""",
}
_CURVES = """
**Surprise** (`loss`) is the mean of minus the natural logarithm of each token's probability, so one
more unit, a *nat*, is 2.7 times less likely. **Guesses changed** (`divergence`) is the KL
divergence of each token's predicted probabilities from those of the unmoved text, or after the
short preamble. **Inner state changed** (`drift`) is the cosine distance between the hidden states
behind them, averaged over the layers.

A word's control is the text's single-token words, except the first word; the grey band is their
range. Rare words are also the ones that get split, so a difference does not show that the split
caused it.
"""
_CUTS = """
The text is **cut** at its end, as libraries do when told to truncate, leaving room for the
tokenizer's own start and end tokens. Some chat servers drop the oldest messages instead. A word
counts as lost if any part of it is. A model's **own window** is the one that its files state; its
answer must fit there too.
"""
_COST = """
**Time** is the best of up to three passes through the model's layers, on this machine.
**Attention weights** are the bytes that all heads return when asked for them; an ordinary pass
never holds them all at once. Only attention grows as n², so time grows more slowly until the input
is long.
"""
_ABSOLUTE = "This model is told each token's own position, so any move can change it."
_TOGETHER = {
    "rotary": "This model sees only the distances between tokens, so it notices a move only as "
    "distance from the start token.",
    "relative": "This model sees only the distances between tokens, so it notices a move only as "
    "distance from a start token, if it has one.",
    "unknown": "How this model tells positions apart was not recognised.",
}
_MEANINGS = {
    "loss": "Surprise (loss)",
    "loss_low": "Lowest",
    "loss_high": "Highest",
    "loss_together": "With the start token moved too",
    "control_change": "Unsplit words (control change)",
}
_NOISE = 1.2  # times; two timings of one pass can differ by this much


def sweep_report(sweep: Sweep, word: Word | None = None) -> Report:
    """The words that got harder, the whole text against offset, then one word of it."""
    blocks = _curves(sweep, None, "sweep", sweep_headline(sweep))
    blocks[1:1] = [Note(note) for note in sweep_notes(sweep)]
    if max(sweep.offsets):
        changes = word_changes(sweep)
        said = harder_sentence(changes)
        blocks[:0] = [pictures.harder_picture(changes), *([Sentence(said)] if said else [])]
    if word is not None:
        headline = word_headline(sweep, word)
        title = "One word, beside the words that are not split"
        blocks.append(Report(headline, _curves(sweep, word, "word", headline), title))
    blocks.append(Note(sweep.model.summary))
    return Report(sweep_headline(sweep), blocks, method=_METHODS[sweep.mode] + _CURVES)


def harder_sentence(changes: WordChanges) -> str:
    """What the picture shows, in words. Empty for a text that has none."""
    real = set(changes.sweep.passage.choices)
    words = [change for change in changes.words if change.word in real]
    harder, easier = ([w for w in words if w.verdict == v] for v in ("harder", "easier"))
    if not harder and not easier:
        return "No word is clearly harder or easier to predict." if words else ""
    said = (
        f"Of your {count(len(words), 'word')}, {len(harder) or 'none'} got clearly "
        f"harder to predict, and {len(easier) or 'none'} easier."
    )
    if not harder:
        return said
    most = how_likely(max(change.rise for change in harder))
    worst = [change.word for change in harder if how_likely(change.rise) == most]
    named = listed(dict.fromkeys(f"“{excerpt(word.text)}”" for word in worst))
    if len({word.text for word in worst}) > 1:
        return f"{said} {named} suffer most: each is {most}."
    said += f" {named} suffers most: it is {most}."
    if changes.sweep.mode == "filler" and worst[0].tokens[0] == 0:
        said += " As the first word, it is guessed from the prose alone."
    return said


def word_headline(sweep: Sweep, word: Word) -> str:
    """A word's change at the last offset, beside its controls'."""
    point = sweep.last
    which = "each token of " if len(word.tokens) > 1 else ""
    said = (
        f"{where(sweep)}, {which}“{excerpt(word.text)}” is on average "
        f"{how_likely(sweep.change('loss', [word]).mean[point])}."
    )
    if not (controls := sweep.controls(word)):
        return f"{said} The text has no unsplit word to compare it with."
    others = count(len(controls), "unsplit word")
    change = how_likely(sweep.change("loss", controls).mean[point])
    return f"{said} For comparison, {others} {'is' if len(controls) == 1 else 'are'} {change}."


def sweep_notes(sweep: Sweep) -> list[str]:
    """What a reader must know to interpret this sweep."""
    notes = [sweep.measure.meaning] if sweep.model.kind != "causal" else []
    if sweep.together is not None:
        rise = max(sweep.together - sweep.baseline.mean(), key=abs)
        control = f"makes the average token up to {how_likely(rise)}"
        notes.append(
            "Real prompts have words in front, not empty places: this tests position alone. "
            f"{_TOGETHER.get(sweep.model.scheme, _ABSOLUTE)} Moving the start token too "
            f"{'changes almost nothing' if abs(rise) < SLIGHT else control}."
        )
    if sweep.mode == "filler" and any(0 < offset < SHORTEST for offset in sweep.offsets):
        notes.append(
            f"A preamble of under {SHORTEST} tokens is little but line breaks, so it shows "
            f"what they do, not what length does. Try {BASELINE_TOKENS} or more."
        )
    window, stretch = sweep.model.window, sweep.model.stretch
    reach = max(sweep.offsets) + len(sweep.passage.ids)
    if window and reach > window:
        notes.append(
            f"Some of this model's layers see only the nearest {window:,} tokens, so further "
            "along, they no longer see the start token."
        )
    if stretch and reach >= stretch:
        notes.append(
            f"Past {stretch:,} tokens, this model stretches all its positions (LongRoPE), "
            "which changes its predictions too."
        )
    if sweep.mode == "shift" and sweep.model.recurrent and max(sweep.offsets):
        notes.append("Only this model's attention layers notice the move.")
    if sweep.repeated:
        notes.append("The prose is too short for the longest preamble, so it repeats.")
    return notes + ([sweep.passage.caution] if sweep.passage.caution else [])


def _curves(sweep: Sweep, word: Word | None, name: str, alt: str) -> list[Block]:
    curve = partial(pictures.offset_chart, sweep, word)
    moved = [
        Chart(f"{name}-divergence", partial(curve, "divergence"), "How far the guesses change"),
        Chart(f"{name}-states", partial(curve, "state_distance"), "How far the states change"),
    ]
    place = f"in place of “{word.text[:40]}”" if word else "after the text"
    label = f"What the model expects {place}"
    if len(sweep.loss) > 1:
        label += " (first preamble)"
    predictions = [
        {"offset": offset, "rank": rank, **prediction._asdict()}
        for point, offset in enumerate(sweep.offsets)
        for rank, prediction in enumerate(sweep.predictions(point, word), 1)
    ]
    top = Chart(f"{name}-top", partial(pictures.predictions_chart, sweep, word), label)
    meanings = {"offset": f"{OFFSET_IN_WORDS[sweep.mode]} (offset)", **_MEANINGS}
    figures = Table(name, point_rows(sweep, word), meanings=meanings)
    return [
        Chart(f"{name}-loss", partial(curve, "loss"), alt),
        Details(label, [top, Table(f"{name}-top", predictions, meanings=meanings)]),
        Details("The figures", [Beside(moved), Note(_key(sweep, word)), figures], printed=True),
    ]


def _key(sweep: Sweep, word: Word | None) -> str:
    """A terminal's columns have the names that JSON gives them, so this says what they mean."""
    if word:
        return (
            "“Change” is the rise in this word's loss, and “control change” that of unsplit words."
        )
    offset = "how far the text is moved" if sweep.mode == "shift" else "the preamble's length"
    return (
        f"“Offset” is {offset}, and “loss” is the surprise per token, in nats. {NAT} “Divergence” "
        "is how far the model's guesses change, and “drift” how far its inner state does."
    )


def cuts_report(cuts: Cuts) -> Report:
    """Each tokenizer's cut in the text."""
    rows = [
        {**row, "tokenizer": name, "lost": excerpt(row["lost"])}
        for name, row in zip(cuts.names, cuts_json(cuts)["cuts"], strict=True)
    ]
    blocks: list[Block] = [pictures.cuts_picture(cuts)]
    blocks += [Sentence(said) for said in (_remedy(cuts), own_windows_sentence(cuts)) if said]
    blocks.append(Details("The figures", [Table("cuts", rows)], printed=True))
    return Report(cuts_headline(cuts), blocks, method=_CUTS)


def cuts_headline(cuts: Cuts) -> str:
    """Whether the text fits, and how many words are lost at worst and at best."""
    window = f"a window of {count(cuts.window, 'token')}"
    named = list(zip(cuts.names, cuts.cuts, strict=True))
    fitting = [name for name, cut in named if not cut.lost_tokens]
    if len(fitting) == len(named):
        least, most = (pick(cut.tokens for cut in cuts.cuts) for pick in (min, max))
        takes = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        return f"The text fits in {window}: it takes {takes}."
    losers: dict[int, list[str]] = {}  # by the number of words lost
    for name, cut in named:
        if cut.lost_tokens:
            losers.setdefault(cut.lost_words, []).append(name)
    most, least = max(losers), min(losers)
    said = f"The text does not fit in {window}"
    if fitting:
        said = f"The text fits in {window} only with {listed(fitting)}"
    elif most == least:
        return f"{said}: it loses {_lost(most, cuts.words)}."
    said += f". It loses {_lost(most, cuts.words)} with {listed(losers[most])}"
    if most == least:
        return f"{said}."
    return f"{said}, and {least or 'no word'} with {listed(losers[least])}."


def _lost(words: int, of: int) -> str:
    if not words:
        return "its end, but no word"
    if words == of:
        return "all or part of every word"
    return "its last word" if words == 1 else f"the last {words:,} of its {of:,} words"


def _remedy(cuts: Cuts) -> str:
    if not any(cut.lost_tokens for cut in cuts.cuts):
        return ""
    return (
        "The model never sees what is struck out. Shorten the text, put what matters first, or "
        f"allow {max(cut.tokens for cut in cuts.cuts):,} tokens."
    )


def own_windows_sentence(cuts: Cuts) -> str:
    """The window that was tried could pass for the models' own, so this gives theirs."""
    too_small: list[str] = []
    enough: list[str] = []
    for name, cut in zip(cuts.names, cuts.cuts, strict=True):
        if cut.own_window:
            fits = cut.tokens <= cut.own_window
            (enough if fits else too_small).append(f"{name} ({cut.own_window:,} tokens)")
    said = [f"is too long for {listed(too_small)}"] if too_small else []
    said += [f"fits {listed(enough)}"] if enough else []
    return f"With each model's own window, the text {', but '.join(said)}." if said else ""


def cuts_json(cuts: Cuts) -> Row:
    """Each tokenizer's cut, with all that it loses."""
    rows = [
        {
            "tokenizer": cut.tokenizer,
            "tokens": cut.tokens,
            "lost_tokens": cut.lost_tokens,
            "lost_words": cut.lost_words,
            "cut_at": cut.at,
            "cut_inside": cut.inside,
            "lost": cuts.text[cut.at :],
        }
        for cut in cuts.cuts
    ]
    return {"window": cuts.window, "cuts": rows}


def cost_report(cost: Cost) -> Report:
    """Time and attention memory against length."""
    growth = (
        f"At the long end, twice the tokens take {2 ** cost.power('seconds'):.1f} times the time, "
        f"and {2 ** cost.power('attention_bytes'):.1f} times the attention memory."
    )
    charts = [
        Chart(f"cost-{field}", partial(pictures.cost_chart, cost, field), growth)
        for field in ("seconds", "attention_bytes")
    ]
    table = Table("cost", cost_json(cost)["lengths"], {"attention_bytes": "bytes"})
    blocks: list[Block] = [Beside(charts), Note(growth), table, Note(cost.model.summary)]
    return Report(cost_headline(cost), blocks, method=_COST)


def cost_headline(cost: Cost) -> str:
    """The result in one line."""
    first, last = cost.points[0], cost.points[-1]
    seconds = f"{last.seconds:.2f} s" if last.seconds >= 0.01 else "under 0.01 s"
    return (
        f"On {cost.model.short}, {last.length / first.length:.0f} times the tokens take "
        f"{_growth(last.seconds / first.seconds)} time and "
        f"{_growth(last.attention_bytes / first.attention_bytes)} attention memory: "
        f"{seconds} and {size(last.attention_bytes)} for {last.length:,} tokens."
    )


def _growth(factor: float) -> str:
    if factor < _NOISE:
        return "hardly any more" if factor > 1 else "no more"
    return f"{factor:,.0f} times the" if factor >= 10 else f"{factor:.2g} times the"


def cost_json(cost: Cost) -> Row:
    """Time and memory by length."""
    lengths = [point._asdict() for point in cost.points]
    return {**model_json(cost.model), "device": cost.model.device, "lengths": lengths}
