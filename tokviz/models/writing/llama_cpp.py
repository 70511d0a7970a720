"""A model in llama.cpp's server, which takes and gives token ids.

Most of an answer is streamed. Some places are read one at a time instead, and the token chosen
here: a pick, a healed token, and each part of a character, which a stream would merge into one.
"""

import codecs
import random
import re
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial
from itertools import takewhile
from urllib.parse import quote

from tokviz.base import limits, names
from tokviz.base.cache import Cache
from tokviz.base.errors import LimitError, TokvizError
from tokviz.base.progress import Progress, silent
from tokviz.models.writing.connection import Connection, Json, Waiting
from tokviz.models.writing.generation import (
    TOP,
    Choice,
    Ending,
    ServerError,
    Steering,
    Step,
    owed_tokens,
    without_owed,
)
from tokviz.models.writing.llama_tokenizer import WHOLE_VOCABULARY, LlamaTokenizer, forcing
from tokviz.models.writing.served import (
    Draft,
    Prompt,
    Received,
    ServedModel,
    count_of,
    probability_of,
    text_in,
    wire_messages,
    wire_tools,
)
from tokviz.prompts.request import Request
from tokviz.tokens.vocabulary import beginning_with

Chances = dict[int, float]  # tokens' probabilities at one place, the likeliest first

_LIKELY = 256  # tokens that are read at one place; the rest only when one of them is needed
_MARKER = re.compile(rb"\0|<.+>|\[.+\]")  # llama.cpp knows some end tokens by their text alone
_CALM = 3  # whole tokens in a row, after which a stream is worth starting again


class LlamaCpp(ServedModel):
    """It can do all that a model in our process can, short of showing its insides."""

    kind = "llama.cpp"
    server_title = "llama.cpp"
    window_setting = (
        "Start llama-server with a larger --ctx-size (-c). With --parallel, its slots share that."
    )
    takes_ids = True

    def __init__(self, name: str, served_as: str, connection: Connection, base: str) -> None:
        super().__init__(name, served_as, connection, base)
        self._props: Json = {}
        self._tokenizers: Cache[LlamaTokenizer] = Cache(1)

    def adopt(self, props: Json) -> None:
        """Take on what `/props` says. The server may have been started again with other flags."""
        if any(self._props.get(key) != props.get(key) for key in ("model_path", "chat_template")):
            self._tokenizers.take("")
        self._props = props
        self.window = count_of((props.get("default_generation_settings") or {}).get("n_ctx"))
        self.slots = min(count_of(props.get("total_slots")) or self.slots, 32)
        self.has_chat_template = props.get("chat_template") != ""

    @property
    def cannot(self) -> str:
        return (
            f"{names.short(self.name)} runs in llama.cpp, which does not show its attention, its "
            "states or its gradients."
        )

    @property
    def tokenizer(self) -> LlamaTokenizer:
        """The server's own. Its vocabulary is read once."""

        def read() -> LlamaTokenizer:
            with self.connection.untrusted():
                self._read_props()
                return LlamaTokenizer(self.name, self._post, self._props)

        return self._tokenizers.get("", read)

    @property
    def start_ids(self) -> tuple[int, ...]:
        """What goes before a text: as in our process, a start token even if none is added."""
        tok = self.tokenizer
        stated = (tok.config.get(role) for role in ("bos_token", "eos_token"))
        ids = [i for text in stated for i, name in tok.added.items() if name == text]
        return tok.start_ids or tuple(ids[:1])

    def chat_prompt(self, request: Request, waiting: Waiting = bool) -> str:
        """The text that the server's template makes, with any start token that it then adds."""
        tok = self.tokenizer
        with self.connection.untrusted():
            text = text_in(self._post("/apply-template", _chat(request), waiting)["prompt"])
        return tok.decode(tok.start_ids) + text

    def score(
        self, before: Sequence[int], ids: Sequence[int], progress: Progress = silent
    ) -> list[Step]:
        """The probability of each of `ids`. They are forced, and it stays the model's own."""
        draft = Draft(self, max(len(ids), 1), 0.0, 0, TOP, progress)
        self._require_readable([*before, *ids])
        steps: list[Step] = []
        with self.connection.untrusted():
            while len(steps) < len(ids):
                progress(len(steps) / len(ids), "Scoring")
                read, rest = [*before, *ids[: len(steps)]], ids[len(steps) :]
                run = list(takewhile(self._suits_a_grammar, rest))
                forced = self._forced_run(read, run, draft) if run[1:] else []
                steps += forced or [self._forced_one(read, rest[0], draft)]
        return steps

    def _suits_a_grammar(self, token_id: int) -> bool:
        """The server aborts, for everyone, on a grammar that allows no token.

        That is so for part of a character, a NUL, and whatever may end an answer.
        """
        data = self.tokenizer.spelled(token_id)
        is_text = token_id not in self.tokenizer.special_ids and _is_whole(data)
        return is_text and not _MARKER.search(data)

    def _forced_run(self, before: Sequence[int], ids: Sequence[int], draft: Draft) -> list[Step]:
        """Many tokens in one call, as far as the server follows them."""
        grammar = "root ::= " + " ".join(f"<[{token_id}]>" for token_id in ids)
        body = _sampling(before, len(ids), draft) | {"grammar": grammar}
        steps: list[Step] = []
        events = self.connection.stream(*self._addressed("/completion", body), draft.waiting)
        try:
            with closing(events):
                for token_id, event in zip(ids, events, strict=False):
                    if event.get("tokens") != [token_id]:
                        break
                    steps.append(self._streamed(event, TOP))
                    draft.progress(len(steps) / draft.most, "Scoring")
        except ServerError as error:
            if not error.status:  # an older build refuses such a grammar, which is only slower
                raise
        return steps

    def _forced_one(self, before: Sequence[int], token_id: int, draft: Draft) -> Step:
        if _is_whole(self.tokenizer.spelled(token_id)):
            body = forcing(before, token_id) | {"n_probs": TOP, "return_tokens": True}
            reply = self._post("/completion", body, draft.waiting)
            if reply.get("tokens") == [token_id] and reply.get("completion_probabilities"):
                return self._streamed(reply, TOP)
        return self._step(self._chances(before, [token_id], draft), token_id, token_id, TOP)

    def receive(self, sent: Request | str, waiting: Waiting = bool) -> Received:
        post = partial(self._post, waiting=waiting)
        prompt = pieces = tokens = refusal = None
        with self.connection.untrusted():
            self._read_props()
            try:
                if isinstance(sent, str):
                    prompt, path, body = sent, "/v1/completions", {"prompt": sent}
                else:
                    path, body = "/v1/chat/completions", _chat(sent)
                    prompt = text_in(post("/apply-template", body)["prompt"])
                asked = {"content": prompt, "add_special": True, "with_pieces": True}
                pieces = tuple(map(_piece, post("/tokenize", asked)["tokens"]))
                tokens = len(pieces)
                reply = post(path, body | {"max_tokens": 1})
                tokens = count_of(reply["usage"]["prompt_tokens"]) or tokens
            except ServerError as error:
                if error.status not in (400, 500):
                    raise
                # The one token may be half a character, which says nothing about the prompt.
                refusal = None if pieces and error.status == 500 else error
        return Received(tokens, self.window, prompt, prompt, pieces, refusal)

    def _write(self, prompt: Prompt, steering: Steering, draft: Draft) -> Ending:
        draft.waiting()
        tok, steps, picks = self.tokenizer, draft.steps, dict(steering.picks)
        if isinstance(prompt, Request):
            ids = tok.encode(self.chat_prompt(prompt, draft.waiting))
        else:
            own = tok.encode(prompt) if isinstance(prompt, str) else prompt
            ids = [*(() if steering.framed else self.start_ids), *own]
        self._require_readable([*ids, *steering.taken_back])
        if not all(map(tok.has, picks.values())):
            raise TokvizError(
                f"A picked token is not one of the model's. Pick ids 0 to {tok.size - 1}."
            )
        draft.prompt_ids, draft.prompt_tokens = tuple(ids), len(ids)
        # The prompt's own end is not counted, when it has to be written again.
        wanted = draft.most + max(len(steering.taken_back) - 1, 0)
        most = draft.most = min(wanted, self.facts.context - len(ids))
        ended, merged = False, None
        while len(steps) < most and not ended:
            place, written = len(steps), [*ids, *(step.id for step in steps)]
            steered = place in picks or owed_tokens(steering.taken_back, steps)
            if steered or merged is not None or self._among_parts(written, place):
                draft.add(self._chosen(written, steering, merged, draft))
                ended, merged = self._ends(written, steps[-1].id, steering, draft), None
            else:
                until = min([most, *(at for at in picks if at > place)])
                ended, merged = self._stream(written, until - place, steering, draft)
        return "finished" if ended else "length" if most == wanted else "window"

    def _stream(
        self, ids: Sequence[int], count: int, steering: Steering, draft: Draft
    ) -> tuple[bool, bytes | None]:
        """Add tokens while they are whole. Says if the answer ended, and what came merged."""
        path, body = self._addressed("/completion", _sampling(ids, count, draft))
        start, last = len(draft.steps), None
        try:
            with closing(self.connection.stream(path, body, draft.waiting)) as events:
                for event in events:
                    place = start + event["tokens_predicted"]
                    if event.get("stop"):
                        last = event
                    elif place > len(draft.steps) + 1:
                        return False, event["content"].encode(errors="replace")
                    elif place > len(draft.steps):
                        draft.add(self._streamed(event, draft.top))
                        if draft.steps[-1].id in steering.stop_ids:
                            return True, None
        except ServerError as error:
            if "Failed to parse input" not in error.words:
                raise
            return False, b""  # its way to say that the text ends in part of a character
        if last is None:
            raise self.connection.stopped()
        if start + last["tokens_predicted"] > len(draft.steps):
            return False, b""
        if last.get("stop_type") != "eos" and len(draft.steps) == start:
            raise self.connection.stopped()
        return last.get("stop_type") == "eos", None

    def _among_parts(self, ids: Sequence[int], written: int) -> bool:
        """Whether the text stops inside a character, or has just held parts of some."""
        tok, reader = self.tokenizer, codecs.getincrementaldecoder("utf-8")("ignore")
        reader.decode(b"".join(map(tok.spelled, ids[-4:])))
        recent = map(tok.spelled, ids[len(ids) - min(written, _CALM) :])
        return bool(reader.getstate()[0]) or not all(map(_is_whole, recent))

    def _chosen(
        self, ids: Sequence[int], steering: Steering, merged: bytes | None, draft: Draft
    ) -> Step:
        """One token, chosen as the loop in our process does."""
        tok, place = self.tokenizer, len(draft.steps)
        pick = dict(steering.picks).get(place)
        needed = [] if pick is None else [pick]
        if owed := owed_tokens(steering.taken_back, draft.steps):
            # Allow only the next token as it was typed, or one that begins with all the text owed.
            allowed = {owed[0], *beginning_with(tok, b"".join(map(tok.spelled, owed)))}
            chances = self._chances(ids, allowed, draft)
            kept = {i: max(p, 1e-38) for i, p in chances.items() if i in allowed}
            total = sum(kept.values())
            chances = {i: p / total for i, p in kept.items()}
        else:
            chances = self._chances(ids, needed, draft)
        own = next(iter(chances))
        if draft.temperature:
            drawn = chances
            if merged is not None:  # the server has drawn already, and it was such a token
                parts = {i: p for i, p in chances.items() if not _is_whole(tok.spelled(i))}
                fitting = {i: p for i, p in parts.items() if merged.startswith(tok.spelled(i))}
                drawn = fitting or parts or chances
            own = _draw(drawn, draft.temperature, f"{draft.seed}:{place}")
        step = self._step(chances, own, own if pick is None else pick, draft.top)
        return without_owed(step, owed, b"".join(map(tok.spelled, owed))) if owed else step

    def _chances(self, ids: Sequence[int], needed: Collection[int], draft: Draft) -> Chances:
        post = partial(self._post, waiting=draft.waiting)
        for count in (_LIKELY, WHOLE_VOCABULARY)[len(needed) > _LIKELY :]:
            listed = self.tokenizer.likeliest(ids, count, post)
            chances = {int(one["id"]): probability_of(one["logprob"]) for one in listed}
            if chances and all(token_id in chances for token_id in needed):
                return chances
        raise ValueError("a token of the vocabulary is missing")

    def _ends(self, ids: Sequence[int], token_id: int, steering: Steering, draft: Draft) -> bool:
        """Whether a token ends an answer. The server lists no such tokens, but stops at them."""
        if token_id in steering.stop_ids or token_id not in self.tokenizer.special_ids:
            return token_id in steering.stop_ids
        reply = self._post("/completion", forcing(ids, token_id), draft.waiting)
        return reply.get("stop_type") == "eos"

    def _streamed(self, event: Json, top: int) -> Step:
        token_id = int(event["tokens"][-1])
        if not event.get("completion_probabilities"):
            return self._step({}, token_id, token_id, top)._replace(probability=None)
        entry = event["completion_probabilities"][-1]
        listed = [*entry["top_logprobs"], entry]
        chances = {int(one["id"]): probability_of(one["logprob"]) for one in listed}
        return self._step(chances, token_id, token_id, top)

    def _step(self, chances: Chances, own: int, chosen: int, top: int) -> Step:
        tok = self.tokenizer
        likeliest = [pair for pair, _ in zip(chances.items(), range(top), strict=False)]
        choices = tuple(Choice(i, tok.label(i), p) for i, p in likeliest if p > 0)
        adds = b"" if chosen in tok.special_ids else tok.spelled(chosen)
        return Step(chosen, tok.label(chosen), chances.get(chosen, 0.0), choices, own, adds)

    def _require_readable(self, ids: Sequence[int]) -> None:
        limits.PROMPT_TOKENS.check(len(ids))
        if len(ids) >= self.facts.context:
            self._read_props()  # it may have been raised since
        if len(ids) >= self.facts.context:
            raise LimitError(
                f"The prompt takes {len(ids):,} tokens, and the window of {self.facts.short} is "
                f"{self.facts.context:,}, so there is no room for an answer. {self.window_setting}"
            )
        for token_id in set(ids):
            self.tokenizer.entry(token_id)

    def _read_props(self) -> None:
        # A server that routes between several models may have to load this one first.
        props = self.connection.call(f"{self.base}/props?model={quote(self.served_as, safe='')}")
        self.adopt(props)

    def _addressed(self, path: str, body: Json) -> tuple[str, Json]:
        return self.base + path, {"model": self.served_as, **body}

    def _post(self, path: str, body: Json, waiting: Waiting = bool) -> Json:
        return self.connection.call(*self._addressed(path, body), waiting)


def _chat(request: Request) -> Json:
    body = {"messages": wire_messages(request), **wire_tools(request)}
    if request.variables:
        body["chat_template_kwargs"] = dict(request.variables)
    # It continues a last message of the assistant's unasked, and refuses to be told so.
    opens = request.add_generation_prompt or request.continue_final_message
    return body if opens else body | {"add_generation_prompt": False}


def _sampling(ids: Sequence[int], count: int, draft: Draft) -> Json:
    return {
        "prompt": list(ids),
        "n_predict": count,
        "n_probs": draft.top,
        "stream": True,
        "samplers": ["temperature"],  # with no penalty for repeats, and no token cut off
        "temperature": draft.temperature,
        "seed": random.Random(f"{draft.seed}:{len(draft.steps)}").getrandbits(31),
    }


def _draw(chances: Chances, temperature: float, seed: str) -> int:
    """A token in proportion to probability ** (1 / temperature)."""
    highest = max(chances.values()) or 1
    weights = [(p / highest) ** (1 / temperature) + 1e-300 for p in chances.values()]
    return random.Random(seed).choices(list(chances), weights)[0]


def _is_whole(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _piece(token: Json) -> tuple[int, bytes]:
    piece = token["piece"]  # a list of bytes where they make no text
    return int(token["id"]), bytes(piece) if isinstance(piece, list) else text_in(piece).encode()
