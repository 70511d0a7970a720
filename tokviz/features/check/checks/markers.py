"""`foreign_marker`: chat markers that are plain text here: another family's, or the model's own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from tokviz.base.phrases import count, listed
from tokviz.features.check.checks.draft import Draft, columns, replacing
from tokviz.prompts.chat.rendering import own_chat_template
from tokviz.prompts.filled import Prompts
from tokviz.prompts.request import write_messages
from tokviz.text.visible import excerpt
from tokviz.tokens.tokenizer import Span, Tokenizer

FAMILIES = {
    "ChatML": "<|im_start|> <|im_end|> <|im_sep|>",
    "Llama": "<|begin_of_text|> <|end_of_text|> <|start_header_id|> <|end_header_id|> <|eot_id|> "
    "<|eom_id|> <|python_tag|> <|header_start|> <|header_end|> <|eot|> <<SYS>> <</SYS>>",
    "Llama or Mistral": "[INST] [/INST] <s> </s>",
    "Mistral": "[SYSTEM_PROMPT] [/SYSTEM_PROMPT] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_CALLS] "
    "[TOOL_RESULTS] [/TOOL_RESULTS]",
    "Gemma": "<start_of_turn> <end_of_turn> <|turn> <turn|> <bos> <eos>",
    "Phi": "<|system|> <|user|> <|assistant|> <|end|>",
    "gpt-oss": "<|start|> <|message|> <|channel|> <|return|>",
    "Granite": "<|start_of_role|> <|end_of_role|>",
    "DeepSeek": "<｜begin▁of▁sentence｜> <｜end▁of▁sentence｜> <｜User｜> <｜Assistant｜>",
}
FAMILY = {marker: family for family, markers in FAMILIES.items() for marker in markers.split()}
_ANY = "|".join(map(re.escape, FAMILY))
_ALSO_HTML = ("<s>", "</s>")
# Llama 2, the first Mistral and Zephyr were trained on these as plain text.
_MEANT_AS_TEXT = ("[INST]", "[/INST]", "<<SYS>>", "<</SYS>>", *FAMILIES["Phi"].split()[:3])
_SHAPE = re.compile(r"<[^<>\s]{1,40}>|\[/?[A-Z_]{3,30}\]")
_ROLE = r"(?P<role>system|user|assistant|model|tool)\b"
ROLE_OPENERS = r"(?:<\|im_start\|>|<\|start_header_id\|>|<\|header_start\|>|<start_of_turn>"
ROLE_OPENERS += r"|<\|turn>|<\|start\|>|<\|start_of_role\|>)"
_IMPLIED = {
    "[INST]": "user",
    "[/INST]": "assistant",
    "<<SYS>>": "system",
    "<</SYS>>": "user",
    "[SYSTEM_PROMPT]": "system",
    "<|system|>": "system",
    "<|user|>": "user",
    "<|assistant|>": "assistant",
    "<｜User｜>": "user",
    "<｜Assistant｜>": "assistant",
}
_ONE = re.compile(rf"{ROLE_OPENERS}\s?{_ROLE}|{_ANY}")
_RUN = re.compile(rf"(?<!\s)(?:\s*+(?:{ROLE_OPENERS}\s?{_ROLE}|{_ANY}))+\s*")


def find(prompts: Prompts) -> Iterator[Draft]:
    """Markers that are not one token here, unless this model is meant to read them as text."""
    tok, template, text = prompts.tok, prompts.template, prompts.skeleton.text
    broken = _broken_markers(prompts)
    if broken:
        yield _own_draft(broken, prompts.loaded)
    if not re.search(_ANY, "\n".join([text, *chain.from_iterable(prompts.given)])):
        return
    own, native = own_chat_template(prompts.loaded), native_markers(tok)
    foreign = [marker for marker in FAMILY if marker not in native and marker not in broken]
    pattern = re.compile("|".join(map(re.escape, foreign)) or "(?!)")
    matches = list(pattern.finditer(text))
    # Alone and inside a text, <s> is more likely HTML.
    telling = [match for match in matches if match[0] not in _ALSO_HTML]
    if telling or (
        matches and (matches[0].start() == 0 or text.count("<s>") != text.count("</s>"))
    ):
        first = (telling or matches)[0]
        message = (
            f"{first[0]} is a {FAMILY[first[0]]} marker. Here it is plain text, in "
            f"{count(len(tok.encode(first[0])), 'token')}, and marks nothing."
        )
        if first[0] in tok.added.values():  # the marker is the right one, so it is left alone
            message += (
                " The vocabulary has it, but no typed text becomes that token. Have your program "
                "put in its id, or use the model's tokenizer.json."
            )
            yield Draft("foreign_marker", message, first.span())
        elif (
            own
            and not (template.is_chat or template.has_logic or template.saved)
            and (messages := _as_messages(template.text))
        ):
            remedy = "Use this model's own chat format"
            yield Draft("foreign_marker", message, first.span(), remedy=remedy, rewritten=messages)
        else:
            edits = replacing(prompts, _RUN, _in_plain_words)
            edits = [e for e in edits if pattern.search(text, e.start, e.end)]
            remedy = "Write the turns in plain words"
            yield Draft("foreign_marker", message, first.span(), remedy=remedy, edits=edits)
    in_values = [m for m in foreign if m not in _ALSO_HTML]
    typed = re.compile("|".join(map(re.escape, in_values)) or "(?!)")
    for column in columns(prompts):
        if rows := column.matching(typed):
            marker = typed.findall(column.values[rows[0]])[0]
            yield Draft(
                "foreign_marker",
                f"The value for “{excerpt(column.name)}” holds {marker}, a {FAMILY[marker]} "
                "marker. It is plain text here, and would be a special token for that family.",
                column.span,
                rows,
                column.first_match(rows[0], typed),
                "Take markers out of the values",
                swaps=column.swaps(rows, lambda value: typed.sub(" ", value).strip(" ")),
                severity="note",
            )


@lru_cache(maxsize=16)
def native_markers(tok: Tokenizer) -> frozenset[str]:
    """The markers that work: typing one gives its token, or the chat template means it as text."""
    own, ids = own_chat_template(tok) or "", {text: i for i, text in tok.added.items()}
    return frozenset(
        marker
        for marker, typed in zip(FAMILY, tok.encode_batch(list(FAMILY)), strict=True)
        if (ids[marker] in typed if marker in ids else marker in own and not _fault(tok, marker))
    )


def _broken_markers(prompts: Prompts) -> dict[str, Span]:
    """The model's own markers that its tokenizer does not treat as such, each where it first is."""
    tok, skeleton = prompts.loaded, prompts.skeleton
    own = own_chat_template(tok) or ""
    found: dict[str, Span] = {}
    for match in _SHAPE.finditer(skeleton.text):
        marker = match[0]
        written = marker in own or (prompts.chat and not skeleton.sources[match.start()])
        if (written or (marker in FAMILY and marker not in _ALSO_HTML)) and _fault(tok, marker):
            found.setdefault(marker, match.span())
    return found


@lru_cache(maxsize=1024)
def _fault(tok: Tokenizer, marker: str) -> str | None:
    """A marker is "promoted" (see `Origin`), an "ordinary" entry that is split, or "absent"."""
    if marker in tok.origin.promoted:
        return "promoted"
    if marker in tok.added.values() or marker in map(tok.piece, tok.encode(marker)):
        return None
    own = own_chat_template(tok) or ""
    # Listing a vocabulary takes a while, and with no chat template only a GGUF has this fault.
    if (own or tok.origin.assembled) and marker in _shaped_entries(tok):
        return "ordinary"
    needed = marker in FAMILY and marker not in _MEANT_AS_TEXT
    return "absent" if needed and marker in own else None


@lru_cache(maxsize=16)
def _shaped_entries(tok: Tokenizer) -> frozenset[str]:
    pieces = filter(None, map(tok.piece, range(tok.size)))
    return frozenset(filter(_SHAPE.fullmatch, pieces))


def _own_draft(broken: dict[str, Span], tok: Tokenizer) -> Draft:
    """No change to the prompt mends these, so there is no fix to offer."""
    first = min(broken, key=lambda marker: _fault(tok, marker) == "promoted")
    fault, split = _fault(tok, first), count(len(tok.encode(first)), "token")
    if fault == "absent":
        message = (
            f"The chat template writes {first}, but the tokenizer has no such token. It is plain "
            f"text, in {split}. Add it as a special token before you train, or use the template "
            "that the model was trained with."
        )
    else:
        effect = (
            "llama.cpp and Ollama mend that as they load it, but another program may split it"
            if fault == "promoted"
            else f"So it reaches the model as plain text, in {split}, and marks nothing"
        )
        message = (
            f"{tok.origin.file} stores {first} as an ordinary token, not as a special token. "
            f"{effect}. Mark it as special in the model's tokenizer, and export the file again."
        )
    if others := [marker for marker in broken if marker != first][:5]:
        message += f" Do the same for {listed(others)}."
    return Draft("foreign_marker", message, broken[first])


def _opened(run: str) -> str | None:
    """The role whose turn a run of markers opens."""
    roles = [match["role"] or _IMPLIED.get(match[0]) for match in _ONE.finditer(run)]
    role = next(filter(None, reversed(roles)), None)
    return "assistant" if role == "model" else role


def _in_plain_words(run: re.Match[str]) -> str:
    role, first, last = _opened(run[0]), run.start() == 0, run.end() == len(run.string)
    if role is None:
        return "" if first or last else "\n"
    return ("" if first else "\n") + f"{role.capitalize()}:" + ("" if last else " ")


def _as_messages(text: str) -> str | None:
    """A marked-up prompt as chat messages, if it has a turn of the user's.

    >>> _as_messages("[INST] Hi {name} [/INST]")
    '[{"role": "user", "content": "Hi {name}"}]'
    """
    turns, role, at = [], "user", 0
    for run in _RUN.finditer(text):
        turns.append((role, text[at : run.start()]))
        role, at = _opened(run[0]) or role, run.end()
    turns.append((role, text[at:]))
    messages = [{"role": role, "content": content} for role, content in turns if content.strip()]
    return write_messages(messages) if any(m["role"] == "user" for m in messages) else None
