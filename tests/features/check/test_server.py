"""`template check --server`: faults planted in real servers are found, and none where none is."""

import json

import pytest
from playwright.sync_api import expect

from scripts import servers as programs
from scripts.drive import settle
from scripts.write_gguf import MODEL
from tests.faulty_server import faulty_server, posts
from tests.pages import errors, headlines, open_page, plain, press
from tokviz.base.errors import TokvizError
from tokviz.models.writing import servers
from tokviz.models.writing.server_check import send
from tokviz.prompts.request import Request

SYSTEM = {"role": "system", "content": "Answer as the ferry desk would."}
QUESTION = {"role": "user", "content": "When is high tide?"}
CHAT = {"messages": [SYSTEM, QUESTION]}
LONG = {
    "messages": [
        SYSTEM,
        {"role": "user", "content": "My ticket is 4711. " + "It rains. " * 100},
        {"role": "assistant", "content": "Noted."},
        QUESTION,
    ]
}
TOOL = {"name": "get_tide", "description": "Look up the tides of a harbour.", "parameters": {}}
TOOLS = CHAT | {"tools": [{"type": "function", "function": TOOL}]}
TURNS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n\n"
)
WITH_TOOLS = "{% for t in tools or [] %}{{ t | tojson }}{% endfor %}" + TURNS
WITH_PARTS = TURNS.replace("m.content", "m.content if m.content is string else m.content[0].text")


@pytest.fixture(autouse=True)
def disconnected():
    servers.forget()
    yield
    servers.forget()


@pytest.fixture
def check(cli, tmp_path):
    def run(request, address, *more, template=None, tokenizer=MODEL, as_json=True):
        path = tmp_path / ("prompt.txt" if isinstance(request, str) else "request.json")
        path.write_text(request if isinstance(request, str) else json.dumps(request))
        if template:
            (tmp_path / "chat.jinja").write_text(template)
            more += ("--chat-template", tmp_path / "chat.jinja")
        more += ("-t", tokenizer) * bool(tokenizer) + ("--json",) * as_json
        return cli("template", "check", path, "--server", address, *more)

    return run


def found(outcome):
    assert outcome.status < 2, outcome.err
    return {f["kind"]: f["message"] for f in outcome.json["findings"] if "server" in f["kind"]}


def test_a_sound_server_raises_nothing(check, llama_cpp, ollama):
    for address, level in ((llama_cpp.address, "tokens"), (f"{ollama.address}#smollm2", "text")):
        for request in (CHAT, "Owls hunt at"):
            sound = check(request, address, tokenizer=None)  # the model's name tells its tokenizer
            server = sound.json["server"]
            assert (sound.status, found(sound), server["compared"]) == (0, {}, level)
            assert server["tokens"] == sound.json["results"][0]["budget"]["max"]
            assert (server["window"], sound.err.count("charge")) == (2_048, 0)
            assert "that we expect" in sound.json["headline"] and address not in sound.out
    said = check(CHAT, llama_cpp.address, as_json=False).out
    assert "Compared, for smollm2: every token" in said and "Not compared:" in said


def test_a_lost_tool_is_found(check, llama_cpp, ollama):
    lost = check(TOOLS, llama_cpp.address, template=WITH_TOOLS)
    assert lost.status == 1 and "leaves out the tool get_tide" in found(lost)["server_differs"]
    refused = check(TOOLS, f"{ollama.address}#smollm2", template=WITH_TOOLS)
    assert "takes no tools" in found(refused)["server_differs"]
    # Our own template drops it too: the two agree, and that is no all-clear.
    both = check(TOOLS, llama_cpp.address)
    assert found(both) == {} and "itself leaves out the tool get_tide" in both.json["headline"]


def test_llama_cpp_with_a_wrong_template_and_a_small_window(check, server_programs, tmp_path):
    wrong = "{% for m in messages %}### {{ m.role }}: {{ m.content }}\n{% endfor %}### assistant:"
    with programs.llama_cpp(template=wrong, window=256) as running:
        other = check(CHAT, running.address)
        assert list(found(other)) == ["server_differs"] and other.json["server"]["differs_at"] == 0
        assert other.json["headline"] == "llama.cpp uses another chat template."
        assert check(CHAT, running.address, "--ignore", "server_differs").status == 0
        long = check(LONG, running.address, "--export", tmp_path / "out.html", template=wrong)
        assert list(found(long)) == ["server_truncates"]
        assert all(w in found(long)["server_truncates"] for w in ("refuses", "256", "--ctx-size"))
        assert running.address not in (tmp_path / "out.html").read_text()


def test_ollama_drops_a_turn_or_cuts_one_in_silence(check, ollama):
    small = ollama.create("narrow", "PARAMETER num_ctx 256")
    dropped = check(LONG, small)
    assert list(found(dropped)) == ["server_truncates"] and dropped.json["server"]["window"] == 256
    said = found(dropped)["server_truncates"]
    assert all(words in said for words in ("message 2 (user)", "My ticket is 4711", "num_ctx"))
    assert found(check(LONG | {"options": {"num_ctx": 512}}, small)) == {}
    cut = check({"messages": LONG["messages"][:2]}, small)
    assert list(found(cut)) == ["server_truncates"] and cut.json["server"]["tokens"] <= 256
    assert "My ticket is 4711" in cut.json["server"]["lost"][0]["text"]


def test_each_likely_cause_is_named(check, ollama):
    own = f"{ollama.address}#smollm2"
    turn = "<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n"

    def templated(name, start="", each=turn):
        text = start + "{{ range .Messages }}" + each + "{{ end }}<|im_start|>assistant\n"
        return ollama.create(name, f'TEMPLATE """{text}"""')

    no_system = '{{ if ne .Role "system" }}' + turn + "{{ end }}"
    for cause, request, address in [
        ("lost_default_system", {"messages": [QUESTION]}, own),
        ("not_continued", {"messages": [SYSTEM, QUESTION, LONG["messages"][2]]}, own),
        ("lost_system", CHAT, templated("deaf", each=no_system)),
        ("double_start", CHAT, templated("twice", "<|im_start|>")),
    ]:
        outcome = check(request, address)
        assert (outcome.status, outcome.json["server"]["causes"]) == (1, [cause])
    other = check("Photosynthesis in Kyrgyzstan, 1987", own, tokenizer="builtin:bpe")
    assert other.json["server"]["causes"] == ["tokenizer"]


def counting(tokens):
    return lambda call: call.reply({"choices": [], "usage": {"prompt_tokens": tokens}})


@pytest.fixture
def by_length(check):
    """The check of a request, by a server that counts what `read` would be under our template."""

    def run(request, read, more=0, models=({"id": "owl"},)):
        options = {"template": WITH_TOOLS, "tokenizer": "builtin:bpe"}
        with faulty_server(counting(1)) as server:
            tokens = check(read, server.address, **options).json["server"]["expected_tokens"]
        with faulty_server(counting(tokens + more), models) as server:
            outcome = check(request, server.address, **options)
        [sent] = posts(server)
        assert sent["max_tokens"] == 1 and "may charge" in outcome.err
        return outcome

    return run


def test_a_length_alone_is_compared_and_said_to_be_no_more(by_length):
    same = by_length(TOOLS, TOOLS)
    assert (found(same), same.json["server"]["prompt"]) == ({}, None)
    assert "the text itself was not compared" in same.json["headline"]
    assert same.json["server"]["partial"]
    assert "probably leaves out the tool" in found(by_length(TOOLS, CHAT))["server_differs"]
    assert by_length(CHAT, {"messages": [QUESTION]}).json["server"]["causes"] == ["lost_system"]
    assert by_length(CHAT, CHAT, 7).json["server"]["causes"] == ["template"]
    rest = {"messages": [SYSTEM, *LONG["messages"][2:]]}
    assert "seems to drop message 2 (user)" in found(by_length(LONG, rest))["server_truncates"]


def test_several_files_get_no_all_clear_from_lengths_alone(check, cli, tmp_path):
    options = {"template": TURNS, "tokenizer": "builtin:bpe"}
    with faulty_server(counting(1)) as server:
        tokens = check(CHAT, server.address, **options).json["server"]["expected_tokens"]
    (tmp_path / "copy.json").write_text(json.dumps(CHAT))
    flags = ["-t", "builtin:bpe", "--chat-template", tmp_path / "chat.jinja", "--json"]
    with faulty_server(counting(tokens)) as server:
        outcome = cli("template", "check", tmp_path / "*.json", "--server", server.address, *flags)
    assert "2 files could be checked only in part" in outcome.json["headline"]


def test_a_refusal_gives_the_window_and_any_other_failure_is_an_error(check):
    options = {"template": TURNS, "tokenizer": "builtin:bpe"}
    said = "This model's maximum context length is 64 tokens and your request has 90 input tokens."
    with faulty_server(lambda call: call.reply({"error": {"message": said}}, 400)) as server:
        refused = check(LONG, server.address, **options)
    assert "--max-model-len" in found(refused)["server_truncates"]
    assert (refused.json["server"]["window"], refused.json["server"]["tokens"]) == (64, 90)
    with faulty_server(lambda call: call.reply({"error": "Roles must alternate"}, 400)) as server:
        failed = check(CHAT, server.address, **options)
        assert failed.status == 2 and "Roles must alternate" in failed.err
        assert "Name it with -t" in check(CHAT, server.address, tokenizer=None).err
    with faulty_server(lambda call: call.reply({})) as server:
        assert "will not say" in check(CHAT, server.address, **options).json["headline"]


def test_only_the_longest_prompt_is_sent_and_only_its_text(check, tmp_path):
    (tmp_path / "values.csv").write_text("place\nOslo\nLlanfairpwllgwyngyll by the sea\nRome\n")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    content = [{"type": "text", "text": "Tides in {place}?"}, image]
    with faulty_server(counting(5)) as server:
        outcome = check(
            {"model": "owl", "messages": [{"role": "user", "content": content}]},
            server.address,
            *("--values", tmp_path / "values.csv"),
            template=TURNS,
            tokenizer="builtin:bpe",
            as_json=False,
        )
    [sent] = posts(server)
    assert sent["messages"][0]["content"] == "Tides in Llanfairpwllgwyngyll by the sea?"
    assert "all but the longest of the 3 prompts (row 2)" in " ".join(outcome.out.split())


def test_what_was_not_sent_or_not_compared_comes_before_an_all_clear(check, llama_cpp, tmp_path):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    pictured = {"role": "user", "content": [{"type": "text", "text": "Tides?"}, image]}
    schema = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}
    (tmp_path / "values.csv").write_text("place\nOslo\nRome by the sea\n")
    for request, more, named in [
        ({"messages": [SYSTEM, pictured]}, (), "messages[1].content[1]"),
        (CHAT | {"briefing": "The ferry leaves at nine each day."}, (), "briefing"),
        (CHAT | {"response_format": schema}, (), "response_format"),
        ("Tides in {place}?", ("--values", tmp_path / "values.csv"), "the 2 prompts (row 2)"),
        ("Tides in {place}?", (), "real values"),
    ]:
        chat = None if isinstance(request, str) else WITH_PARTS
        result = check(request, llama_cpp.address, *more, template=chat).json
        first, second, *_ = result["headline"].split(". ")
        assert first.startswith("This check is partial") and named in first
        assert second.startswith("For what was sent") and result["server"]["partial"]
    assert not check(CHAT, llama_cpp.address).json["server"]["partial"]


def test_the_page_says_so_too(llama_cpp):
    servers.connect(llama_cpp.address)
    request = json.dumps(CHAT | {"briefing": "The ferry leaves at nine each day."})
    app = open_page("template_check", tab="server", template=request, t=MODEL)
    said = headlines(press(app, "Send it to the server"))[-1]
    assert said.startswith("This check is partial") and "briefing" in said


def test_the_page_sends_only_at_a_click_and_never_to_an_address_in_a_link():
    query = {"tab": "server", "template": "Owls hunt at night", "t": "builtin:bpe"}
    with faulty_server(counting(500)) as server:
        assert not headlines(open_page("template_check", server=server.address, **query))[1:]
        app = open_page("template_check", server="served:owl", **query)
        assert "No connected server has “owl”" in errors(app)[0] and server.seen == []
        servers.connect(server.address)
        app = open_page("template_check", **query)
        assert any("may charge" in plain(box.value) for box in app.info) and posts(server) == []
        app = press(app, "Send it to the server").run()
        assert headlines(app) == ["The server probably cuts the same text into other tokens."] * 2
        assert len(posts(server)) == 1
        press(app, "Send it again")
        assert len(posts(server)) == 2


def test_a_visitor_cannot_resize_a_shared_servers_window(monkeypatch):
    with faulty_server(counting(5)) as server:
        model = servers.named(server.address)
        monkeypatch.setenv("TOKVIZ_SHARED", "1")
        with pytest.raises(TokvizError, match="Take num_ctx out"):
            send(model, Request([QUESTION], window=10**6))
        assert posts(server) == []


@pytest.mark.browser
def test_someone_types_an_address_clicks_connect_and_sends_the_prompt(visit):
    with faulty_server(counting(500)) as server:
        page = visit("template_check", tab="server", template="Owls hunt", t="builtin:bpe", v=2)
        page.get_by_role("button", name="Connect a server").click()
        settle(page).get_by_label("Another address").fill(server.address)
        assert server.seen == []
        page.get_by_role("button", name="Connect", exact=True).click()
        page.get_by_role("button", name="Send it to the server").click()
        expect(page.get_by_text("cuts the same text into other tokens").first).to_be_visible()
        assert len(posts(server)) == 1
