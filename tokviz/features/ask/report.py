"""A model's answers, for people."""

from collections.abc import Iterator
from dataclasses import replace

from tokviz.base.phrases import count
from tokviz.features.ask.answering import Answer, Answers, Effect
from tokviz.features.ask.pictures import answers_picture, chance
from tokviz.features.ask.question import MAX_NEW_TOKENS, Question
from tokviz.render import commands, variant
from tokviz.render.report import Block, Details, Note, Report, Sentence, Table
from tokviz.text.visible import excerpt
from tokviz.tokens import spelling
from tokviz.tokens.loading import load_tokenizer

METHOD = """
The model gives every token of its vocabulary a **probability** of coming next. One is chosen and
added to the text, and the model is asked again. At temperature 0 the likeliest is always chosen.
Above it one is drawn by chance, and the same seed gives the same draws (`choose`). The shades and
the top ten are the model's own probabilities, before any temperature. A masked model does not
write: it fills each blank.

A token of the prompt is **surprising** if the model gave it a low probability after those before
it. A plain prompt gets the model's start token in front. Two answers are compared as text, so the
same words in other tokens count as the same.

**Healing** takes back the end of the prompt, if a longer token begins with it. The model must then
write either that end as it was, or a token that begins with it; there the probabilities are among
those tokens alone.
"""
_QUOTED = 70  # characters of an answer in a headline


def answers_report(answers: Answers, effect: Effect | None = None) -> Report:
    """The answers, and under them how much the second prompt changed."""
    blocks: list[Block] = [answers_picture(answers), *_notes(answers)]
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
    return replace(section, title="How much changed?", method="")


def headline(answers: Answers) -> str:
    """What was written, or where two answers part."""
    first, *others = answers.sides
    if not others:
        verb = "fills in" if first.prompt.kind == "masked" else "writes"
        return f"{first.written.model.short} {verb} {_quoted(first.written.text)}."
    second = others[0]
    if not answers.parted:
        return f"Both answers are the same, as far as they go: {_quoted(first.written.text)}."
    opening = answers.shared.decode(errors="ignore")
    opening = opening[: max(opening.rfind(" "), opening.rfind("\n"), 0)]  # whole words only
    when = f"after {count(len(opening.split()), 'word')}" if opening.strip() else "at once"
    one, other = (_quoted(s.written.text[len(opening) :], _QUOTED // 2) for s in (first, second))
    return f"The answers part {when}: one goes {one} and the other {other}."


def token_tables(answers: Answers) -> Details:
    """Every token that was read or written, with its probability."""
    written = [
        {
            "Side": side.prompt.side.title,
            "Place": place,
            "Token": spelling.shown(step.label),
            "Id": step.id,
            "Probability": step.probability,
            "Likeliest here": "  ".join(spelling.shown(choice.label) for choice in step.top),
        }
        for side in answers.sides
        for place, step in enumerate(side.written.steps, 1)
    ]
    read = [
        {
            "Side": side.prompt.side.title,
            "Token": spelling.shown(load_tokenizer(side.prompt.side.model).label(token_id)),
            "Id": token_id,
            "Probability": side.written.expected[at] if side.written.expected else None,
        }
        for side in answers.sides
        for at, token_id in enumerate(side.written.prompt_ids)
    ]
    formats = {"Probability": "%.3g"}
    tables = [Table("answer-tokens", written, formats), Table("prompt-tokens", read, formats)]
    return Details("Every token of the answer and the prompt", tables)


def command_for(question: Question) -> list[str]:
    """The words after `tokviz` that ask this question."""
    words = ["ask", *commands.text_argument(question.prompt), "-m", question.model]
    if question.chat:
        words.append("--chat")
    if question.heal:
        words.append("--heal")
    if question.max_new_tokens != MAX_NEW_TOKENS:
        words += ["--max-new-tokens", str(question.max_new_tokens)]
    if question.versus is not None:
        plain = commands.text_argument(question.versus) == [question.versus]
        words += ["--versus", question.versus] if plain else ["--versus-file", "variant.txt"]
    if question.against is not None:
        words += ["--against", question.against]
    if question.split is not None:
        words.append(f"--split={question.split}")
    if question.temperature:
        words += ["--temperature", f"{question.temperature:g}", "--seed", str(question.seed)]
    picks = [f"{pick.side + 1}:{pick.place + 1}:{pick.id}" for pick in question.picks]
    return [*words, *commands.flags("--pick", picks)]


def notes_on(answers: Answers) -> list[str]:
    """What was changed, left out or not done, each said once."""
    notes: list[str] = []
    for number, (prompt, written) in enumerate(answers.sides):
        notes += prompt.notes
        if taken := prompt.steering.taken_back:
            end = "".join(t.label for t in prompt.tokenization.tokens[-len(taken) :])
            notes.append(
                f"Healed: “{spelling.shown(end)}” was taken off the prompt, and the model wrote "
                "it again, free to make it the start of a longer token."
            )
        late = (p.side == number and p.place >= len(written.steps) for p in answers.question.picks)
        if any(late) and written.ending != "writing":
            notes.append("A token was picked for a place past the end of the answer, and not used.")
    return list(dict.fromkeys(notes))


def _notes(answers: Answers) -> Iterator[Note]:
    return (Note(note, "info") for note in notes_on(answers))


def _least_sure(side: Answer) -> str:
    own = [step for step in side.written.steps if not step.picked]
    if not own:
        return ""
    step = min(own, key=lambda step: step.probability)
    return (
        f"It was least sure of “{spelling.shown(step.label)}”, which it gave a chance of "
        f"{chance(step.probability)}."
    )


def _quoted(text: str, most: int = _QUOTED) -> str:
    return f"“{excerpt(text.strip() or text, most)}”" if text else "nothing"
