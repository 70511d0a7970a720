"""A model's answers, for people."""

from dataclasses import replace

from tokviz.base.phrases import nth
from tokviz.features.ask.answering import Answer, Answers, Effect, one_model_twice
from tokviz.features.ask.pictures import answers_picture, chance
from tokviz.models.writing.generation import NO_ID
from tokviz.models.writing.question import OPTIONS, Question
from tokviz.render import commands, variant
from tokviz.render.report import Block, Details, Note, Report, Sentence, Table
from tokviz.text.visible import excerpt, visible
from tokviz.text.words import is_word, word_spans
from tokviz.tokens import spelling

METHOD = """
The model gives every token of its vocabulary a **probability** of coming next. One is chosen and
added to the text, and the model is asked again. At temperature 0 the likeliest is always chosen.
Above it one is drawn by chance, and the same seed gives the same draws (`choose`). The shades and
the top ten are the model's own probabilities, before any temperature. A masked model does not
write: it fills each blank.

A token of the prompt is **surprising** if the model gave it a low probability after those before
it. A plain prompt gets the model's start token in front. Two answers are compared as text, so the
same words in other tokens count as the same. If one prompt already holds what the other side writes
first, such as a space, the whole texts are compared. An answer with a token that you picked is
**steered**, and two sides are compared without your picks.

**Let it finish the last token**, known as token healing, takes back the end of the prompt, if a
longer token begins with it. The model must then write either that end as it was, or a token that
begins with it; there the probabilities are among those tokens alone.

A **served** model runs on a server, which draws its own tokens above temperature 0, and does not
say how surprising the prompt was.
"""
_QUOTED = 70  # characters of an answer in a headline


def answers_report(answers: Answers, effect: Effect | None = None) -> Report:
    """The answers, and under them how much the second prompt changed."""
    notes = [Note(note, "info") for note in notes_on(answers)]
    blocks: list[Block] = [answers_picture(answers), *notes]
    if len(answers.sides) == 1 and (doubt := _least_sure(answers.sides[0])):
        blocks.append(Sentence(doubt))
    if effect:
        blocks.append(effect_report(answers.question, effect))
    blocks.append(token_tables(answers))
    command = command_for(answers.question)
    return Report(headline(answers), blocks, method=method_for(effect is not None), command=command)


def method_for(with_effect: bool) -> str:
    """How the answers are made, and how two prompts are compared."""
    return METHOD + variant.METHOD if with_effect else METHOD


def effect_report(question: Question, effect: Effect) -> Report:
    """The change from one prompt to the other, beside its control."""
    if effect.measured is None:
        return Report(blocks=[Note(effect.why_not, "info")])
    first, second = question.sides
    section = variant.variant_report(effect.measured, (first.title, second.title))
    blocks = list(section.blocks)
    if effect.healed:
        blocks.insert(0, Note("Each prompt is measured with the end that the model gave it."))
    return replace(section, title="How much changed?", blocks=blocks, method="")


def headline(answers: Answers) -> str:
    """What was written, or where two answers differ. A pick is never credited to the prompt."""
    first = answers.sides[0]
    picks = "your pick" if len(answers.question.picks) == 1 else "your picks"
    steered = [f"“{side.prompt.side.title}”" for side in answers.sides if side.steered]
    if len(answers.sides) == 1:
        verb = "fills in" if first.prompt.kind == "masked" else "writes"
        said = f"{first.written.model.short} {verb} {_quoted(first.written.text)}."
        if first.written.reasoning and not first.written.text:
            said = f"{first.written.model.short} has only thought so far. Allow more tokens."
        return f"Steered by {picks}, {said}" if steered else said
    only_cut = answers.question.versus is None and answers.question.against is None
    if not steered:
        said = _comparison(answers)
        if only_cut and answers.parted:
            return f"With the same text cut another way, {said}"
        return said[0].upper() + said[1:]
    which = f"The answer under {steered[0]} is" if len(steered) == 1 else "Both answers are"
    if answers.unsteered is None:  # it was stopped
        return f"{which} steered by {picks}, so the two cannot be compared."
    said = f"Without {picks}, {_comparison(answers.unsteered)} {which} steered."
    if only_cut and _agree(answers.unsteered):
        return f"The cut changed nothing. {said}"
    return said


def _agree(answers: Answers) -> bool:
    """Whether both sides wrote some text, and the same."""
    return not answers.parted and len(answers.shared) > max(map(len, answers.head_starts))


def _comparison(answers: Answers) -> str:
    # What one side wrote only to catch up with the other's prompt is part of neither answer.
    skipped = max(map(len, answers.head_starts))
    one, other = (text[skipped:].decode(errors="replace") for text in answers.texts)
    ended = all(side.written.ending == "finished" for side in answers.sides)
    if _agree(answers):
        so_far = "" if ended else ", as far as they go"
        return f"both answers are the same{so_far}: {_quoted(min(one, other, key=len))}."
    if not answers.parted:
        if ended:
            return "neither side writes anything."
        return "the answers are too short to compare. Allow more tokens."
    # The opening that they share, in whole words.
    shared = len(answers.shared[skipped:].decode(errors="ignore"))
    spans = [span for span in {*word_spans(one)} & {*word_spans(other)} if span[1] <= shared]
    words = sum(is_word(one[start:end]) for start, end in spans)
    opening = max((end for _, end in spans), default=0)
    when = nth(words + 1, "word") if words else "the start"
    rests = [text[opening if words else 0 :] for text in (one, other)]
    quotes = [_quoted(rest, _QUOTED // 2) for rest in rests]
    if quotes[0] == quotes[1]:  # the difference is in the spaces, or far into a long word
        start = max(shared - _QUOTED // 4, opening)
        quotes = [f"“{visible(t[start:][: _QUOTED // 2], spaces=True)}”" for t in (one, other)]
    return f"the answers differ from {when}: one goes {quotes[0]} and the other {quotes[1]}."


def token_tables(answers: Answers) -> Details:
    """Every token that was read or written, with its probability."""
    written = [
        {
            "Side": side.prompt.side.title,
            "Place": place,
            "Token": spelling.shown(step.label),
            "Id": known(step.id),
            "Probability": step.probability,
            "Likeliest here": "  ".join(spelling.shown(choice.label) for choice in step.top),
        }
        for side in answers.sides
        for place, step in enumerate(side.written.steps, 1)
    ]
    read = [
        {
            "Side": side.prompt.side.title,
            "Token": spelling.shown(side.prompt.tokenizer.label(token_id)),
            "Id": token_id,
            "Probability": side.written.expected[at] if side.written.expected else None,
        }
        for side in answers.sides
        for at, token_id in enumerate(side.written.prompt_ids)
    ]
    formats = {"Probability": "%.3g"}
    tables = [Table("answer-tokens", written, formats), Table("prompt-tokens", read, formats)]
    return Details("Every token of the answer and the prompt", tables)


def known(token_id: int) -> int | None:
    """A token's id, or None where the server gave none."""
    return None if token_id == NO_ID else token_id


def command_for(question: Question) -> list[str]:
    """The words after `tokviz` that ask this question."""
    words = ["ask", *commands.text_argument(question.prompt), *commands.model("-m", question.model)]
    for name, option in OPTIONS.items():
        value = getattr(question, name)
        if value == option.default or (name == "seed" and not question.temperature):
            continue
        if name == "versus" and commands.text_argument(value) != [value]:
            words += ["--versus-file", "variant.txt"]
        elif name == "against":
            words += commands.model(option.flag, value)
        else:
            words += commands.flags(option.flag, [str(value)]) if option.metavar else [option.flag]
    picks = [f"{pick.side + 1}:{pick.place + 1}:{pick.id}" for pick in question.picks]
    return [*words, *commands.flags("--pick", picks)]


def notes_on(answers: Answers) -> list[str]:
    """What was changed, left out or not done, each said once."""
    notes: list[str] = []
    for number, (prompt, written) in enumerate(answers.sides):
        notes += [*prompt.notes, *written.notes]
        if taken := prompt.steering.taken_back:
            end = "".join(t.label for t in prompt.tokenization.tokens[-len(taken) :])
            notes.append(
                f"“{spelling.shown(end)}” was taken off the end of the prompt. The model wrote "
                "it again, free to make it the start of a longer token."
            )
        if not written.model.stops_known and written.ending == "length":
            notes.append(
                f"The list of tokens at which {written.model.short} stops could not be downloaded, "
                f"so it may run on. When you are online, run tokviz prefetch {prompt.side.model}."
            )
        late = (p.side == number and p.place >= len(written.steps) for p in answers.question.picks)
        if any(late) and written.ending != "writing":
            notes.append("A token was picked for a place past the end of the answer, and not used.")
    as_text = [side.prompt.as_text is not None for side in answers.sides]
    if any(as_text) and not all(as_text):
        framing = "its own chat template" if answers.question.chat else "no start token"
        notes.append(
            f"One side's server is sent only text, and may use {framing}. So even the same model "
            "can be given other tokens there, and answer differently."
        )
    if answers.question.served and one_model_twice(answers.question):
        notes.append(
            "A server gives only its likeliest tokens, so how much its whole guess changed is not "
            "measured. One pair of answers can differ by chance: a quiz asks many questions."
        )
    return list(dict.fromkeys(notes))


def _least_sure(side: Answer) -> str:
    steps = (step for step in side.written.steps if not step.picked)
    own = [(step.probability, step.label) for step in steps if step.probability is not None]
    if not own:
        return ""
    probability, label = min(own, key=lambda pair: pair[0])
    return (
        f"It was least sure of “{spelling.shown(label)}”, which it gave a chance of "
        f"{chance(probability)}."
    )


def _quoted(text: str, most: int = _QUOTED) -> str:
    """The start of an answer. It ends with a whole word, unless that would halve it.

    >>> _quoted("12 letters, including", 16), _quoted("a supercalifragilistic", 10)
    ('“12 letters,…”', '“a supercal…”')
    """
    text = text.strip() or text
    if len(text) > most and (space := text.rfind(" ", most // 2, most + 1)) > 0:
        most = space
    return f"“{excerpt(text, most)}”" if text else "nothing"
