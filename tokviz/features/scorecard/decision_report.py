"""A decision in words and pictures, for someone who must choose a model and pay for it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.base.phrases import count, listed, percent
from tokviz.features.scorecard.decision import LONGEST_REPLY, Decision, Figures, Option, Upset
from tokviz.features.scorecard.documents import ALL_MESSY, MESSY, ONE_IN
from tokviz.features.scorecard.heat_map import Cell, Line, heat_map
from tokviz.prompts import prices
from tokviz.prompts.bill import OWN
from tokviz.prompts.documents import left_out
from tokviz.prompts.prices import dollars
from tokviz.prompts.rows import RULES
from tokviz.render.bills import money
from tokviz.render.bills.pictures import money_picture
from tokviz.render.report import Block, Details, Link, Note, Report, Sentence, Table
from tokviz.text.changes import CHANGES
from tokviz.text.visible import excerpt

METHOD = f"""
Each document is one **call**, and a month has the same mix of documents as the file. Every call is
priced alone, so a long one pays a seller's price for long prompts. Your own instructions, a chat
template around a plain text, and any discount for a cache or a batch are not in the bill.

Only a model that **can read all of your text** can win, and that takes two things. Nothing is
**lost**: no character is unknown or dropped, no accent, capital, space or line break is changed,
and its chat template leaves nothing out. And every document **fits**, with its start and end
tokens, in the model's **window**: the most tokens that it takes as input.

The messy rows are the same documents with one change each. Typos swap, drop or double one letter
in one word of ten. Past the first {ALL_MESSY:,} characters, one document in {ONE_IN} is changed.
Replies of up to {LONGEST_REPLY:,} tokens are tried, to see whether another model would win.
"""
_SLIGHT = 0.01  # a share that nobody should choose a model by
_GROUPS_DRAWN, _NAMED = 12, 3


def of_decision(decision: Decision) -> Report:
    """The answer, what would change it, the figures behind it, and what they do not show."""
    blocks: list[Block] = [
        *_bars(decision),
        Note(_scope(decision)),
        *map(Sentence, _no_win(decision)),
        _overview(decision),
        *_warnings(decision),
    ]
    if changes := [*would_change(decision), *_holds(decision)]:
        blocks.append(_section("What would change the answer", *map(Sentence, changes)))
    blocks += [*_by_group(decision), _when_messy(decision), _QUALITY]
    table = Table("decision", list(_rows(decision)), _FORMATS)
    blocks.append(Details("Prices and assumptions", list(_assumptions(decision)), printed=True))
    blocks.append(Details("Every figure as a table", [table]))
    return Report(headline(decision), blocks, method=METHOD)


def headline(decision: Decision) -> str:
    """The cheapest model that keeps the text and fits, by how much, and what would change that."""
    said = [_answer(decision) if decision.winners else _no_answer(decision)]
    said.append(left_out(decision.counts.unread))
    if all(option.counts.bare for option in decision.options):
        said.append("With no chat template, only the messages' own text is counted.")
    return " ".join(filter(None, [*said, *would_change(decision)[:1]]))


def _answer(decision: Decision) -> str:
    winners, options = decision.winners, decision.options
    best, who = winners[0], _names(winners)
    paid = f"{_at_least(decision)}{dollars(best.paid)} a month"
    does, unknown = _qualifies(winners)
    if len(options) == 1:
        return f"{who} {does}, for {paid}.{unknown} Add a model to compare it with."
    among = _among(options, priced=any(o.usable and not o.bill for o in options))
    if len(winners) > 1:
        lead = f"{who} tie as the cheapest models{among} that {does}: {paid} each"
    elif decision.runners_up:
        lead = f"{who} is the cheapest model{among} that {does}: {paid}"
    else:
        lead = f"{who} is the only model{among or ' here'} that {does}: {paid}"
    if not (second := decision.runners_up):
        return f"{lead}.{unknown}"
    gap = second[0].paid - best.paid
    if (share := gap / second[0].paid) < _SLIGHT:
        return f"{lead}, but {_names(second)} {_verb(second, 'cost')} almost the same.{unknown}"
    less = f"{dollars(gap)} ({_share(share) if share > 0.99 else percent(share)}) less"
    return f"{lead}, {less} than {_names(second)}.{unknown}"


def _no_answer(decision: Decision) -> str:
    """No model that could be used has a price, or none could be used."""
    options = decision.options
    usable = sorted((o for o in options if o.usable), key=lambda o: o.whole.mean_tokens)
    if not usable:
        faults = "; ".join(f"{option.name} {_fault(option)}" for option in options)
        lead = "No model here can read all of your text: " if options[1:] else ""
        cut = ", or split the long documents" if any(o.whole.over for o in options) else ""
        return f"{lead}{faults}. Try another model{cut}."
    fewest = usable[0].whole.mean_tokens
    first = [option for option in usable if option.whole.mean_tokens == fewest]
    each = f"{_at_least(decision)}{_tokens(fewest)} tokens per document"
    does, unknown = _qualifies(first)
    if len(usable) == 1:
        only = f" is the only model{_among(options) or ' here'} that" if options[1:] else ""
        return f"{first[0].name}{only} {does}, at {each}.{unknown} Give its price to get its cost."
    lead = f"No model{_among(options)} that can read all of your text has a price yet."
    if rest := usable[len(first) :]:
        share = 1 - fewest / rest[0].whole.mean_tokens
        each += f", {percent(share) if share >= _SLIGHT else 'under 1%'} fewer than {rest[0].name}"
    needs = f"{_names(first)} {'tie for' if first[1:] else 'needs'} the fewest tokens: {each}."
    return f"{lead} Of them, {needs}{unknown} Give their prices to find the cheapest."


def _among(options: Sequence[Option], priced: bool = False) -> str:
    """What else a model needed in order to be in the running, in words that follow "model"."""
    needed = ["a price"] * priced + ["a chat template"] * any(o.unfair for o in options)
    return f" with {listed(needed)}" if needed else ""


def _qualifies(options: Sequence[Option]) -> tuple[str, str]:
    """What some usable models are known to do, and a sentence on what is not known."""
    if unknown := [option for option in options if not option.window]:
        doubt = f" Your text may not fit, as the window of {_names(unknown)} is not known."
        return f"{_verb(options, 'lose')} none of your text", doubt
    return "can read all of your text", ""


def _fault(option: Option) -> str:
    """Why a model cannot win, in words that follow its name."""
    whole = option.whole
    faults = [
        f"loses text in {_some(whole.lost, whole)}" if whole.lost else "",
        f"has too small a window for {_some(whole.over, whole)}" if whole.over else "",
        "has no chat template for these conversations" if option.unfair else "",
    ]
    return " and ".join(filter(None, faults))


def would_change(decision: Decision) -> list[str]:
    """A sentence for each thing that would make another model the answer."""
    return [_upset(upset, decision) for upset in decision.upsets]


def _holds(decision: Decision) -> Iterator[str]:
    """What was tried against the next cheapest model, and changed nothing."""
    tried = {
        "group": "for each group alone" if decision.options[0].groups else "",
        "messy": "with each kind of messy text below",
        "reply": f"with replies of up to {LONGEST_REPLY:,} tokens",
    }
    found = {upset.kind for upset in decision.upsets}
    same = [words for kind, words in tried.items() if words and kind not in found]
    if same and decision.runners_up:
        yield f"The answer stays the same {listed(same)}."


def _upset(upset: Upset, decision: Decision) -> str:
    best, rival, about = decision.winners[0], upset.rival, upset.about
    if upset.kind == "messy" or rival is None:
        when = f"If all the text were written {CHANGES[about[0]].words}"
        if rival is None:
            return f"{when}, some of it would be too long for {best.name}."
        why = f", as some would be too long for {best.name}" if best.messy[about[0]].over else ""
        return f"{when}, {rival.name} would be the answer{why}."
    match upset.kind:
        case "unusable":
            return f"{rival.name} would cost only {dollars(rival.paid)}, but it {_fault(rival)}."
        case "unpriced":
            return (
                f"{rival.name} has no price: it would be cheaper below about "
                f"{dollars(upset.amount)} for a million tokens, in and out."
            )
        case "group":
            groups = [excerpt(group) for group in about]
            if len(groups) > _NAMED + 1:
                groups[_NAMED:] = [count(len(groups) - _NAMED, "other group")]
            return (
                f"For {listed(groups)} alone, {rival.name} is cheaper: sending it those documents "
                f"would save {dollars(upset.amount)} a month."
            )
        case "reply":
            way = "more" if upset.amount > decision.usage.output_tokens else "fewer"
            length = f"replies of {count(int(upset.amount), 'token')} or {way}"
            return f"With {length if upset.amount else 'no reply'}, {rival.name} would be cheaper."
    who = _names(decision.winners)
    if not best.paid:
        return f"{rival.name} would win if {who} cost over {dollars(rival.paid)} a month to run."
    rise = math.ceil(round(100 * rival.paid / best.paid, 6))  # up, so that "over" is true
    by = f"rose by over {rise - 100}%"
    if rise >= 200:
        by = f"were over {math.ceil(rise / 10) / 10:,.1f} times as high"
    return f"{rival.name} would win if the prices of {who} {by}."


def _no_win(decision: Decision) -> Iterator[str]:
    """The clearest case of a model that needs fewer tokens than another, and still costs more."""
    priced = sorted((o for o in decision.options if o.usable and o.bill), key=lambda o: o.paid)
    for cheap in priced:
        dearer = [option for option in priced if option.paid > cheap.paid * (1 + _SLIGHT)]
        lean = min(dearer, key=lambda option: option.whole.mean_tokens, default=cheap)
        if lean.whole.mean_tokens < cheap.whole.mean_tokens * (1 - _SLIGHT):
            fewer = percent(1 - lean.whole.mean_tokens / cheap.whole.mean_tokens)
            yield (
                f"Fewer tokens do not always cost less: {lean.name} needs {fewer} fewer tokens "
                f"than {cheap.name}, and costs {dollars(lean.paid - cheap.paid)} a month more."
            )
            return


def _scope(decision: Decision) -> str:
    counts, usage = decision.counts, decision.usage
    files = listed(file.name for file in counts.files)
    capped = any(0 < s.reply_limit < usage.output_tokens for s in counts.models[0].whole)
    return (
        f"For the {count(counts.documents, 'document')} in {files}, at "
        f"{count(usage.calls, 'call')} a month. A call is one document, with a reply of "
        f"{count(usage.output_tokens, 'token')}{', or as few as its row allows' if capped else ''}."
        " A token is a piece of text, the unit that sellers charge by. A model's window is the "
        "most tokens that it can read at once."
    )


def _bars(decision: Decision) -> Iterator[Block]:
    def label(option: Option) -> str:
        if option in decision.winners and decision.options[1:]:
            return f"★ {option.name}"
        return option.name if option.usable else f"{option.name} ({_remark(option, option.whole)})"

    ordered = sorted(decision.options, key=lambda option: (not option.usable, option.paid))
    if costs := [(label(option), option.cost) for option in ordered if option.cost is not None]:
        yield money_picture(costs, decision.usage.calls)


def _overview(decision: Decision) -> Block:
    options = decision.options
    paid = _money(decision, [option.whole for option in options], decision.winners)

    def fits(option: Option) -> Cell:
        if (share := option.fits(option.whole)) is None:
            return Cell("?", "window not known")
        fault = "does not fit" if share < 1 else ""
        return Cell(_share(share), f"in {option.window:,} tokens", fault=fault)

    def keeps(whole: Figures) -> Cell:
        share = _share(1 - whole.lost / whole.documents)
        return Cell(share, fault="loses text" if whole.lost else "")

    tokens = [Cell(_at_least(decision) + _tokens(o.whole.mean_tokens)) for o in options]
    lines = [
        Line("Cost per month", paid),
        Line("Tokens per document", tokens),
        Line("Documents that fit", [fits(option) for option in options]),
        Line("With nothing lost", [keeps(option.whole) for option in options]),
    ]
    return heat_map("overview", "Model", [option.name for option in options], lines)


def _warnings(decision: Decision) -> Iterator[Note]:
    if lost := [_loss(option) for option in decision.options if option.counts.losses]:
        yield Note(" ".join(lost), "warning")
    for option in decision.winners:
        if option.cramped:
            said = f"With {_some(option.cramped, option.whole)}, the window of {option.name} has"
            yield Note(f"{said} too little room left for the whole reply.", "warning")
        if option.bill and option.bill.borrowed:
            yield Note(money.borrowed(option.bill), "info")
    for one in decision.counts.unread[:_NAMED]:
        where = f"in {count(one.rows, 'row')}, first at line {one.line:,} of {one.file}"
        yield Note(f"Not counted: '{excerpt(one.path)}' ({one.reason}), {where}.", "info")


def _loss(option: Option) -> str:
    """A model's commonest way of losing text, and where to see it."""
    loss = max(option.counts.losses, key=lambda one: one.documents)
    rest = option.whole.lost - loss.documents
    return (
        f"{option.name} {loss.what} in {_some(loss.documents, option.whole)}, first at line "
        f"{loss.line:,} of {loss.file}{f', and loses other text in {rest:,} more' if rest else ''}."
    )


def _by_group(decision: Decision) -> Iterator[Report]:
    options = decision.options
    if not (groups := options[0].groups):
        return
    largest = sorted(groups, key=lambda group: -groups[group].documents)[:_GROUPS_DRAWN]
    lines = []
    for group in largest:
        figures = [option.groups[group] for option in options]
        cells = _money(decision, figures, decision.in_group(group))
        each = [f"{_tokens(one.mean_tokens)} tokens" for one in figures]
        lines.append(Line(excerpt(group), list(map(_with_remark, cells, each))))
    said = "Each group's part of the month's bill, and its tokens per document."
    if len(groups) > len(largest):
        said += f" These are the {len(largest)} largest of {len(groups):,}; the table has them all."
    picture = heat_map("by-group", "Group", [option.name for option in options], lines)
    yield _section("By group", picture, Note(said))


def _when_messy(decision: Decision) -> Report:
    options = decision.options
    lines = [Line("As written", _money(decision, [o.whole for o in options], decision.winners))]
    for change in MESSY:
        cells = _money(decision, [o.messy[change] for o in options], decision.when_messy(change))
        more = [f"{option.relative(change) or 1:.2f}× the tokens" for option in options]
        lines.append(Line(CHANGES[change].words.capitalize(), list(map(_with_remark, cells, more))))
    said = "Real text is messy. This is a month's bill for the same documents, written in each way."
    if decision.counts.sampled:
        said += " The file is large, so the messy rows are estimated from a sample."
    picture = heat_map("messy", "The text", [option.name for option in options], lines)
    return _section("If the text is messy", picture, Note(said))


def _money(decision: Decision, figures: Sequence[Figures], winners: Sequence[Option]) -> list[Cell]:
    pairs = list(zip(decision.options, figures, strict=True))
    least = next((one.per_month for option, one in pairs if option in winners), None)
    return [
        Cell(
            "no price" if one.per_month is None else _at_least(decision) + dollars(one.per_month),
            _remark(option, one),
            best=option in winners,
            behind=one.per_month / least if one.per_month and least else None,
            fault=_remark(option, one),
        )
        for option, one in pairs
    ]


def _remark(option: Option, figures: Figures) -> str:
    if figures.lost or figures.over:
        return "loses text" if figures.lost else "does not fit"
    return "has no chat template" if option.unfair else ""


def _with_remark(cell: Cell, remark: str) -> Cell:
    return cell._replace(remark=f"{remark}, {cell.remark}" if cell.remark else remark)


def _assumptions(decision: Decision) -> Iterator[Note]:
    bills = [option.bill for option in decision.options if option.bill]
    yield from (Note(money.rates(bill)) for bill in bills)
    if any(bill.price.seller != OWN for bill in bills):
        yield Note(prices.source())
    if bills:
        yield Note(
            "This assumes no discount for a cache, and replies of the same length from every "
            "model. A model's hidden reasoning is billed as part of its reply."
        )
    if estimated := [option for option in decision.options if option.counts.estimate]:
        yield Note(f"For {_names(estimated)}, messages are estimated by OpenAI's published rule.")
    yield from (Note(RULES[rule].says) for rule in decision.counts.rules)
    for name, detected in decision.counts.files:
        yield Note(f"How {name} was read: {'; '.join(detected)}.")


_FORMATS = {"tokens a document": "%.1f", "dollars a month": "%.2f", "share that fits": "percent"}


def _rows(decision: Decision) -> Iterator[dict[str, Any]]:
    for option in decision.options:
        parts = [("all", "as written", option.whole)]
        parts += [("all", CHANGES[change].words, one) for change, one in option.messy.items()]
        parts += [(group, "as written", one) for group, one in option.groups.items()]
        for group, written, figures in parts:
            yield {
                "model": option.name,
                "group": group,
                "text": written,
                "documents": figures.documents,
                "tokens a document": figures.mean_tokens,
                "dollars a month": figures.per_month,
                "share that fits": option.fits(figures),
                "loses text": bool(figures.lost),
            }


def _section(title: str, *blocks: Block) -> Report:
    return Report(title=title, blocks=blocks)


_QUALITY = _section(
    "Cost is not quality",
    Sentence(
        "These figures do not show how good a model's answers are, so try the cheapest on your own "
        "task before you commit. tokviz's quiz asks any model your own questions. For a model that "
        "runs on your computer, see also “Does it know the language?”, “Two models, word by word” "
        "and Template search."
    ),
    Link("Ask it your own questions, in a quiz", "ask", {"tab": "quiz"}),
    Link("Does it know the language?", "scorecard", {"tab": "knowledge"}),
    Link("Two models, word by word", "scorecard", {"tab": "models"}),
    Link("Score it on labelled data", "template_search"),
)


def _at_least(decision: Decision) -> str:
    return "at least " if decision.at_least else ""


def _names(options: Sequence[Option]) -> str:
    return listed(option.name for option in options)


def _verb(options: Sequence[Option], verb: str) -> str:
    return verb if options[1:] else f"{verb}s"


def _some(number: int, figures: Figures) -> str:
    if number < figures.documents:
        return f"{number:,} of {count(figures.documents, 'document')}"
    return "every document" if number > 1 else "the document"


def _tokens(mean: float) -> str:
    return f"{mean:,.0f}" if mean >= 100 else f"{mean:.1f}"


def _share(share: float) -> str:
    """A share in which nearly all is never rounded to all.

    >>> _share(1), _share(0.99999), _share(0.875)
    ('100%', '99.9%', '87.5%')
    """
    return f"{round(100 * (min(share, 0.999) if share < 1 else 1), 1):g}%"
