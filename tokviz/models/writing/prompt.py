"""From a side's text to the ids that its model reads. This loads no weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokviz.base import catalog, names
from tokviz.base.errors import TokvizError
from tokviz.models.info import LANGUAGE_MODELS, Kind, describe
from tokviz.models.passage import Passage, read_passage
from tokviz.models.writing import any_model
from tokviz.models.writing.cutting import Strip
from tokviz.models.writing.generation import Steering, Step
from tokviz.models.writing.question import Side
from tokviz.prompts.chat.rendering import reader, render_each
from tokviz.prompts.request import Request
from tokviz.text.visible import require_encodable
from tokviz.tokens.record import Token, Tokenization
from tokviz.tokens.tokenization import segments_of, tokenize
from tokviz.tokens.tokenizer import Tokenizer
from tokviz.tokens.vocabulary import unfinished_end
from tokviz.tokens.words import words

_BLANK = re.compile(r"_{3,}|\[MASK\]|<mask>")
_AS_TYPED = "The last token was left as you typed it"


@dataclass(frozen=True)
class Prompt:
    """A side's tokens. `own` indexes those of the user's text, which a chat template surrounds.

    A server that takes no ids is sent `as_text`, and cuts that itself. Then there are no tokens.
    """

    side: Side
    kind: Kind
    tokenization: Tokenization
    own: range
    steering: Steering
    notes: tuple[str, ...] = ()
    as_text: str | Request | None = None

    @property
    def sent(self) -> list[int] | str | Request:
        """What `any_model.write` takes."""
        return self.ids if self.as_text is None else self.as_text

    @property
    def tokenizer(self) -> Tokenizer:
        """The model's own. Only a model that takes ids has one."""
        return any_model.tokenizer_of(self.side.model)

    @property
    def ids(self) -> list[int]:
        """What the model is given: all but the tokens that healing took back."""
        ids = self.tokenization.ids
        return ids[: len(ids) - len(self.steering.taken_back)]

    @property
    def strip(self) -> Strip:
        """The user's own tokens, ready to cut."""
        ids = self.tokenization.ids[self.own.start : self.own.stop]
        return Strip(self.tokenizer, ids)

    @property
    def continued(self) -> bool:
        """Whether the answer goes on from the prompt's last character."""
        in_chat = self.steering.framed or isinstance(self.as_text, Request)
        return self.kind == "causal" and not in_chat

    def with_ending(self, steps: Sequence[Step]) -> "Prompt":
        """The prompt with these tokens of its answer in place of those that were taken back."""
        whole, entry_of = self.tokenization, self.tokenizer.entry
        tokens, added = list(whole.tokens[: len(self.ids)]), b""
        for at, step in enumerate(steps, len(tokens)):
            if not added and whole.ids[at : at + 1] == [step.id]:  # written again as it was typed
                tokens.append(whole.tokens[at])
                continue
            added += step.adds
            entry, start = entry_of(step.id), tokens[-1].end if tokens else 0
            end = len(whole.text) + len(added.decode(errors="replace"))
            tokens.append(Token(step.id, entry.piece, entry.label, start, end, False, False))
        whole = _with_tokens(
            replace(whole, text=whole.text + added.decode(errors="replace")), tokens
        )
        steering = self.steering._replace(taken_back=())
        return replace(self, tokenization=whole, own=range(len(tokens)), steering=steering)

    def passage(self, start_ids: Sequence[int]) -> Passage:
        """The prompt as it is scored. The scorer adds the start token, and a last blank."""
        whole = self.tokenization
        tokens = whole.tokens
        if self.kind == "masked":
            tokens = tokens[self.own.start : self.own.stop]
        elif self.steering.framed and whole.ids[: len(start_ids)] == list(start_ids):
            tokens = tokens[len(start_ids) :]
        start = tokens[0].start if tokens[0] != whole.tokens[0] else 0
        end = tokens[-1].end if tokens[-1] != whole.tokens[-1] else len(whole.text)
        if len(tokens) < len(whole.tokens):
            moved = [t._replace(start=t.start - start, end=t.end - start) for t in tokens]
            dropped = [at - start for at in whole.dropped if start <= at < end]
            whole = _with_tokens(replace(whole, text=whole.text[start:end], dropped=dropped), moved)
        return Passage(whole, tuple(words(whole)))


def build_prompt(side: Side, chat: bool = False, heal: bool = False) -> Prompt:
    """Tokenize a side: through the chat template, cut as asked, and healed."""
    kind: Kind = "causal"
    if not names.is_served(side.model):
        info = describe(side.model)
        info.require(LANGUAGE_MODELS, "Answering")
        kind = info.kind
    if not side.text:
        raise TokvizError("The prompt is empty. Type a question, or some text to continue.")
    if not any_model.takes_ids(side.model):
        return _as_text(side, chat, heal)
    tokenizer = any_model.tokenizer_of(side.model)
    passage = read_passage(side.text, tokenizer, "The prompt")
    typed = passage.tokenization
    prompt = Prompt(side, kind, typed, range(len(typed.tokens)), Steering())
    if chat:
        prompt = _in_chat(prompt, tokenizer)
    elif kind == "masked":
        prompt = _with_blanks(prompt, tokenizer)
    if passage.caution:
        lost = f"{names.short(side.model)} has no token for part of the prompt, and never sees it."
        prompt = _noted(prompt, lost)
    if side.split is not None:
        prompt = _cut(prompt, side.split)
    return _healed(prompt, tokenizer) if heal else prompt


def _as_text(side: Side, chat: bool, heal: bool) -> Prompt:
    require_encodable(side.text)
    why = f"the server of {names.short(side.model)} takes text, and cuts it into tokens itself"
    if side.split is not None:
        raise TokvizError(
            f"The prompt cannot be cut by hand: {why}. Leave the cuts out, or serve the model "
            "with llama.cpp."
        )
    unknown = Tokenization(side.text, side.model, (), (), [])
    sent = any_model.asking(side.text) if chat else side.text
    notes = (f"{_AS_TYPED}: {why}. Finishing it needs llama.cpp.",) if heal else ()
    return Prompt(side, "causal", unknown, range(0), Steering(), notes, sent)


def _in_chat(prompt: Prompt, tokenizer: Tokenizer) -> Prompt:
    text = prompt.side.text
    if not any_model.has_chat_template(prompt.side.model) or prompt.kind == "masked":
        raise TokvizError(
            f"{names.short(tokenizer.name)} has no chat template, as it is not a chat model. Turn "
            "chat off, or choose a chat model."
        )
    # A stand-in message shows where the template's own text stops.
    messages = [[{"role": "user", "content": content}] for content in (text, "\ue000")]
    requests = [Request(one, add_generation_prompt=True) for one in messages]
    if names.is_served(prompt.side.model):
        rendered, marked = _by_server(prompt.side.model, requests)
    else:
        renderings = [one.required() for one in render_each(requests, tokenizer)]
        rendered, marked = (one.text for one in renderings)
        tokenizer = reader(renderings, tokenizer)
    opening, mark, closing = marked.partition("\ue000")
    if not mark:
        raise TokvizError(
            f"The chat template of {names.short(tokenizer.name)} leaves the message out. Turn chat "
            "off."
        )
    whole = tokenize(rendered, tokenizer)
    start, end = len(opening), len(rendered) - len(closing)
    inside = [i for i, t in enumerate(whole.tokens) if t.end > start and t.start < end]
    if not inside:
        raise TokvizError("The chat template trims the prompt to nothing. Type a few words.")
    # What closes the user's turn closes the model's too, whether or not its config says so.
    closers = [token.id for token in whole.tokens[inside[-1] + 1 :] if token.special]
    if closing.startswith("<|end|><|start|>assistant"):
        # Not so in gpt-oss, where that token also ends the thinking that comes before the reply.
        closers = [i for i, piece in tokenizer.added.items() if piece == "<|return|>"]
    steering = Steering(framed=True, stop_ids=tuple(closers[:1]))
    return replace(
        prompt, tokenization=whole, own=range(inside[0], inside[-1] + 1), steering=steering
    )


def _by_server(model: str, requests: Sequence[Request]) -> list[str]:
    """The prompts that the server's own template makes. Only llama.cpp takes ids."""
    from tokviz.models.writing import llama_cpp, servers

    served = servers.find(model)
    assert isinstance(served, llama_cpp.LlamaCpp)
    return [served.chat_prompt(request) for request in requests]


def _with_blanks(prompt: Prompt, tokenizer: Tokenizer) -> Prompt:
    spellings = (tokenizer.config.get("mask_token"), "[MASK]", "<mask>")
    mask = next((str(piece) for piece in spellings if piece in tokenizer.added.values()), "[MASK]")
    text = _BLANK.sub(lambda _: mask, prompt.side.text)
    if mask in text:
        whole = tokenize(text, tokenizer)
        return replace(prompt, tokenization=whole, own=range(len(whole.tokens)))
    typed = prompt.tokenization
    [blank] = tokenize(mask, tokenizer).tokens[-1:]
    last = blank._replace(start=len(text), end=len(text) + len(mask))
    whole = _with_tokens(replace(typed, text=text + mask), [*typed.tokens, last])
    note = (
        "This kind of model fills blanks, so one was put at the end. Write ___ to place your own."
    )
    return _noted(replace(prompt, tokenization=whole), note)


def _cut(prompt: Prompt, split: str) -> Prompt:
    strip, own = prompt.strip, prompt.own
    cuts = strip.read(split)
    if cuts == strip.usual:
        return _noted(prompt, "That is where the tokenizer cuts it anyway.")
    usual = prompt.tokenization.tokens
    # Where each usual cut lies in the text. A new one is counted back from the next usual one.
    ends = {
        b: token.end
        for (_, b), token in zip(strip.spans(strip.usual), usual[own.start :], strict=False)
    }
    tokens, start = [], usual[own.start].start
    for (_, cut), token_id in zip(strip.spans(cuts), strip.ids(cuts), strict=True):
        later = min(at for at in ends if at >= cut)
        end = max(start, ends[later] - len(strip.data[cut:later].decode(errors="ignore")))
        entry = strip.tokenizer.entry(token_id)
        tokens.append(
            Token(token_id, entry.piece, entry.label, start, end, entry.special, entry.unknown)
        )
        start = end
    whole = _with_tokens(prompt.tokenization, [*usual[: own.start], *tokens, *usual[own.stop :]])
    return replace(prompt, tokenization=whole, own=range(own.start, own.start + len(tokens)))


def _healed(prompt: Prompt, tokenizer: Tokenizer) -> Prompt:
    if prompt.kind != "causal":
        return _noted(
            prompt,
            f"{_AS_TYPED}: this kind of model does not continue the prompt's text. Choose "
            f"one that does, such as {names.short(catalog.DEFAULT_MODEL)}.",
        )
    if prompt.steering.framed:
        return _noted(
            prompt,
            f"{_AS_TYPED}: in a chat the answer is a new message, and does not continue "
            "your last word. Turn chat off to let the model finish it.",
        )
    if not (end := unfinished_end(tokenizer, prompt.tokenization.ids)):
        return _noted(prompt, f"{_AS_TYPED}: no longer token begins as the prompt ends.")
    return replace(prompt, steering=prompt.steering._replace(taken_back=end))


def _noted(prompt: Prompt, note: str) -> Prompt:
    return replace(prompt, notes=(*prompt.notes, note))


def _with_tokens(whole: Tokenization, tokens: Sequence[Token]) -> Tokenization:
    segments = segments_of(whole.text, [(token.start, token.end) for token in tokens], 0)
    return replace(whole, tokens=tuple(tokens), segments=tuple(segments))
