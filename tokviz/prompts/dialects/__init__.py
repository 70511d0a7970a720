"""Reading a request: one small reader for each API, and the settings that they share.

A reader gives each message and tool in the common shape, as a server that takes several APIs
would. What it does not take is unread: see `account`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tokviz.base.errors import TokvizError
from tokviz.prompts.dialects import anthropic, batches, chat_completions, gemini, ollama, responses
from tokviz.prompts.dialects.account import Account, Node
from tokviz.prompts.dialects.turns import SHAPE, Entry, MessageError, Read, parsed
from tokviz.prompts.request import CacheMark, Fields, Path, Request, is_prose, objects, texts_in

__all__ = ["MessageError", "is_request", "is_responses_request", "parsed", "read_request"]

MESSAGES = "chat messages"
OPENAI = "an OpenAI request"
RESPONSES = "an OpenAI Responses request"
ANTHROPIC = "an Anthropic request"
OLLAMA = "an Ollama request"
GEMINI = "a Gemini request"

# Variables that many chat templates read. Any field that is not known reaches them too.
SWITCHES = ("enable_thinking", "reasoning_effort", "xml_tools", "python_tools")

_READERS: dict[str, Callable[[Node], Read]] = {
    MESSAGES: chat_completions.read,
    OPENAI: chat_completions.read,
    RESPONSES: responses.read,
    ANTHROPIC: anthropic.read,
    OLLAMA: ollama.read,
    GEMINI: gemini.read,
}
_REPLY_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict")
# What the APIs' own types list as steering the reply, the bill or the transport.
_SETTINGS = frozenset(
    """
    temperature top_p top_k min_p typical_p n candidate_count best_of seed stop stop_sequences
    logit_bias logprobs top_logprobs frequency_penalty presence_penalty repetition_penalty
    repeat_penalty min_tokens tool_choice function_call parallel_tool_calls max_tool_calls reasoning
    thinking verbosity modalities audio prediction moderation include truncation background
    background_options context_management stream stream_options store storage_routing service_tier
    speed timeout prompt_cache_key prompt_cache_options prompt_cache_retention inference_geo
    diagnostics betas anthropic_version anthropic_beta extra_headers user safety_identifier
    user_profile_id workspace_id access_programs metadata name description chat_template
    """.split()  # noqa: SIM905
)
# Each API's settings for how much to think and write, and the objects that they may stand in.
_EFFORT = re.compile(r"reasoning(_effort)?|(enable_)?think(ing)?(_?[cC]onfig)?|effort|verbosity")
_HOLDERS = re.compile(r"body|params|request|extra_body|text|chat_template_kwargs|\w*[cC]onfig")


def read_request(data: Any) -> Request:
    """The request in a list of messages, the body of a call to an API, or a line of a batch.

    The prompt ends where the model takes over: in a new assistant turn, or inside the last
    message if that is the assistant's. The fields `add_generation_prompt` and
    `continue_final_message` override this.

    >>> request = read_request({"system": "Be brief.", "messages": [{"role": "a", "content": ""}]})
    >>> request.dialect, request.messages[0]["content"], request.origins
    ('an Anthropic request', 'Be brief.', [('system',), ('messages', 0)])
    >>> read_request({"messages": [{"role": "user", "content": "Hi", "note": "Be kind."}]}).unread
    [Unread(path=('messages', 0, 'note'), reason='an unknown field')]
    """
    fields = data if isinstance(data, dict) else {"messages": data}
    try:
        return _plain(fields) or _read(fields)
    except RecursionError:
        raise TokvizError("The request is nested too deeply. Simplify it.") from None


def is_request(data: Any) -> bool:
    """Whether some data is surely a request, though it need not hold a role and a content."""
    fields = data if isinstance(data, dict) else {"messages": data}
    if batches.wrapper_of(fields) or batches.list_of_lines(fields) or is_responses_request(data):
        return True
    if "model" in fields and isinstance(fields.get("contents"), str | list):
        return True
    contents = fields.get("contents")
    turns = [*objects(fields.get("messages")), *objects(fields.get("conversations"))]
    return any("parts" in turn for turn in objects(contents) or objects([contents])) or any(
        turn.keys() >= {"role", "content"} or turn.keys() >= {"from", "value"} for turn in turns
    )


def is_responses_request(data: Any) -> bool:
    """Whether some data is a Responses request, which need not hold a single role."""
    return isinstance(data, dict) and "model" in data and isinstance(data.get("input"), str | list)


def _plain(fields: Fields) -> Request | None:
    """A short cut for what most rows of a data set are: roles and texts, and nothing else."""
    messages, opens = fields.get("messages"), fields.get("add_generation_prompt")
    if type(messages) is not list or not messages or len(fields) != 1 + (opens is False):
        return None
    for one in messages:
        if type(one) is not dict or len(one) != 2:
            return None
        if type(one.get("role")) is not str or type(one.get("content")) is not str:
            return None
    continues = opens is None and messages[-1]["role"] == "assistant"
    opens = opens is None and not continues
    return Request(
        messages, None, opens, continues, dialect=MESSAGES, origins=_first(len(messages))
    )


@lru_cache(maxsize=64)
def _first(messages: int) -> Sequence[Path]:
    return tuple(("messages", index) for index in range(messages))


def _read(fields: Fields) -> Request:
    account = Account()
    request = Node(fields, (), account)
    in_batch = _unwrap(request)
    request.merge("extra_body")  # how OpenAI's client passes a server's own fields
    dialect = _dialect_of({key: value for key, (_, value) in request.left.items()})
    found = _READERS[dialect](request)
    if not found.turns:
        raise TokvizError(f"There is no list of chat messages. {SHAPE}")
    request.take_cache_mark()
    model = request.take("model", str)
    limits, window = [request.take(key, int) for key in _REPLY_LIMITS], request.take("num_ctx", int)
    ending = _ending(request, found.turns[-1].fields)
    variables = found.variables | _variables(request)
    settings = {key: request.get(key) for key in request.left if key in _SETTINGS}
    request.skip(*settings)
    unknown = {key: value for key, (_, value) in request.left.items() if isinstance(key, str)}
    left, tools = list(account.left()), found.tools or []
    # With none but the server's own, the chat template must not announce any.
    has_tools = bool(tools) or (found.tools is not None and fields.get("tools") == [])
    return Request(
        [turn.fields for turn in found.turns],
        [tool.fields for tool in tools] if has_tools else None,
        *ending,
        unknown | variables,
        found.reply_schema,
        dialect=dialect,
        model=model,
        reply_limit=next((n for n in limits if type(n) is int and n > 0), 0),
        window=window if type(window) is int and window > 0 else 0,
        settings=settings,
        effort=dict(_effort(fields)),
        in_batch=in_batch,
        cache_marks=[_placed(mark, found.turns, tools) for mark in account.marks],
        origins=[turn.path for turn in found.turns],
        tool_origins=[tool.path for tool in tools],
        unread=[unread for unread, _ in left],
        unknown={unread.path: value for unread, value in left if value is not None},
    )


def _unwrap(request: Node) -> bool:
    """Bring the request out of a line of a batch. Of several lines, the first is read."""
    if key := batches.list_of_lines(request.value):
        first, *others = request.items(key)
        for line in others:
            line.give_up("another request of the batch")
        request.left, first.left, request.value = request.left | first.left, {}, first.value
    if wrapper := batches.wrapper_of(request.value):
        request.skip(*batches.LABELS)
        request.merge(wrapper)
    return bool(wrapper)


def _dialect_of(fields: Fields) -> str:
    if "messages" not in fields and "input" in fields:
        return RESPONSES
    if "messages" not in fields and "contents" in fields:
        return GEMINI
    messages, model = objects(fields.get("messages")), str(fields.get("model"))
    if (
        isinstance(fields.get("system"), str | list)
        or "claude" in model
        or any("input_schema" in tool for tool in objects(fields.get("tools")))
        or any(kind in ("tool_use", "tool_result", "thinking") for kind in _block_types(messages))
    ):
        return ANTHROPIC
    if "model" not in fields and "options" not in fields:
        return MESSAGES
    if (
        isinstance(fields.get("options"), dict)
        or fields.keys() & {"think", "keep_alive", "format"}
        or any("images" in message or "tool_name" in message for message in messages)
        or (model.count(":") == 1 and "/" not in model)  # a tag, as in qwen3:8b
    ):
        return OLLAMA
    return OPENAI if "model" in fields else MESSAGES


def _block_types(messages: list[Fields]) -> Iterator[Any]:
    return (block.get("type") for one in messages for block in objects(one.get("content")))


def _effort(fields: Fields) -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if _EFFORT.fullmatch(str(key)):
            inner = value.items() if isinstance(value, dict) else [("", value)]
            yield from ((f"{key}.{name}".rstrip("."), one) for name, one in inner)
        elif isinstance(value, dict) and _HOLDERS.fullmatch(str(key)):
            yield from _effort(value)


def _placed(mark: CacheMark, turns: Sequence[Entry], tools: Sequence[Entry]) -> CacheMark:
    """A mark with the tool or the message that it stands in. A tool's result comes first."""

    def holder(entries: Sequence[Entry]) -> int | None:
        inside = (n for n, (path, _) in enumerate(entries) if mark.path[: len(path)] == path)
        return next(inside, None)

    tool = holder(tools)
    if tool is None and mark.path[-3:-2] == ("tools",):  # the server's own, which is not counted
        tool = sum(int(path[-1]) < int(mark.path[-2]) for path, _ in tools) - 1
    return mark._replace(tool=tool, message=holder(turns))


def _ending(request: Node, last: Fields) -> tuple[bool, bool]:
    """Whether the prompt opens a new turn, and whether it continues the last one."""
    opens, continues = request.take("add_generation_prompt"), request.take("continue_final_message")
    for name, value in (("add_generation_prompt", opens), ("continue_final_message", continues)):
        if not (value is None or isinstance(value, bool)):
            raise TokvizError(f"The field {name!r} is not true or false. Set it to one.")
    if opens and continues:
        raise TokvizError(
            "The fields 'add_generation_prompt' and 'continue_final_message' are both true. "
            "Set one to false."
        )
    if continues is None:
        begun = last["role"] == "assistant" and isinstance(last["content"], str)
        continues = opens is None and begun and bool(last["content"] or not last.get("tool_calls"))
    return (not continues if opens is None else opens), continues


def _variables(request: Node) -> Fields:
    """Those that are meant for the chat template. A sentence is unread until it is printed."""
    if not isinstance(request.get("chat_template_kwargs") or {}, dict):
        raise TokvizError(
            "The field 'chat_template_kwargs' is not an object. Write it as "
            '{"enable_thinking": false}.'
        )
    variables = {}
    if isinstance(reasoning := request.get("reasoning"), dict) and "effort" in reasoning:
        variables["reasoning_effort"] = reasoning["effort"]
    if isinstance(request.get("thinking"), bool):  # an object is Anthropic's setting
        variables["thinking"] = request.take("thinking")
    for key in (*SWITCHES, "documents", "sanitize_control_tokens"):
        if key in request.left:
            variables[key] = request.get(key)
            request.skip(key)
    keywords = request.open("chat_template_kwargs")
    for key in [*keywords.left]:
        if key in (*SWITCHES, "documents") or not any(map(is_prose, texts_in(keywords.get(key)))):
            keywords.skip(key)
    return variables | dict(keywords.value)
