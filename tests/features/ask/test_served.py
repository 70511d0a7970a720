"""Ask, the pickers and the lessons with served models. All but the guards use real servers."""

import socket
import threading
import time

import psutil
import pytest
from playwright.sync_api import expect

import tokviz
from scripts import drive
from scripts import servers as programs
from tests.measuring import command
from tests.pages import checked, errors, headlines, open_page, pictures, plain, press
from tokviz.lessons.course import load_course
from tokviz.models.writing import servers
from tokviz.ui.runner.threads import THREADS

SERVED = "served:smollm2"


@pytest.fixture(autouse=True)
def disconnected():
    yield
    servers.forget()
    THREADS.forget()


@pytest.fixture
def uncalled():
    """An address of this test's own, which must get no call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            listener.accept()


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


def labels(app):
    return [plain(button.label) for button in app.button]


@pytest.mark.parametrize(
    ("route", "setting", "more"),
    [("ask", "m", {}), ("position", "m", {}), ("lessons", "letters-model", {"lesson": "letters"})],
)
def test_an_address_in_a_link_is_neither_called_nor_passed_on(route, setting, more, uncalled):
    app = open_page(route, **{setting: f"{uncalled}#smollm2"}, **more)
    assert "Choose a model from the list" in errors(app)[0]
    assert "127.0.0.1" not in str(app.query_params) + errors(app)[0]


def test_a_link_says_so_when_no_server_has_its_model():
    app = open_page("ask", m="served:qwen3:8b")
    assert "No connected server has “qwen3:8b”" in errors(app)[0] and not headlines(app)
    assert "Ollama at 127.0.0.1:11434" in labels(app)


@pytest.mark.parametrize("shared", ["1", "0"])
def test_a_visitor_cannot_connect(shared, monkeypatch):
    monkeypatch.setenv("TOKVIZ_SHARED", shared)  # with "0", the request is not known to be local
    assert "Connect" not in labels(open_page("ask", m="served:qwen3:8b"))


@pytest.mark.parametrize("line", ['model = "{}"\n[inputs]', '[inputs]\nother = "{}"'])
def test_a_lesson_file_names_no_address(line, tmp_path, uncalled):
    head = 'version = 1\nclaim = "So."\nexperiment = "numbers"\n'
    (tmp_path / "mine.toml").write_text(f"{head}{line.format(uncalled)}\nnumber = 6799")
    assert "cannot name a server's address" in load_course(tmp_path).problems[0]


@pytest.mark.parametrize("words", ["position hi", "attention hi", "assemble a|b", "term owl"])
def test_a_command_that_looks_inside_its_model_says_so(words, cli, uncalled):
    done = cli(*words.split(), "-m", uncalled)
    assert done.status == 2 and "can only write" in done.err


def test_llama_cpp_takes_cuts_healing_and_picks(llama_cpp, cli):
    def ask(*words):
        return cli("ask", *words, "-m", llama_cpp.address, "--max-new-tokens", 3, "--json").json

    usual, cut = ask("Spell strawberry", "--chat", "--split", "st|raw|berry")["answers"]
    assert len(cut["prompt_ids"]) == len(usual["prompt_ids"]) + 2
    assert usual["model"] == SERVED and len(usual["tokens"][0]["top"]) == 10
    [healed] = ask("Our shop is online at https:", "--heal")["answers"]
    assert healed["healed_ids"] and healed["text"].startswith("//")
    [own] = ask("Salt and")["answers"]
    other = own["tokens"][0]["top"][1]["id"]
    [steered] = ask("Salt and", "--pick", f"1:1:{other}")["answers"]
    assert steered["steered"] and steered["ids"][0] == other != own["ids"][0]


def test_ollama_stands_beside_llama_cpp_and_says_what_it_cannot_do(llama_cpp, ollama, cli):
    address = f"{ollama.address}#smollm2"
    asked = tokviz.ask("Once upon a", llama_cpp.address, 3, against=address, heal=True).to_dict()
    assert any("Finishing it needs llama.cpp" in note for note in asked["notes"])
    assert any("may use no start token" in note for note in asked["notes"])
    first = asked["answers"][1]["tokens"][0]
    assert first["id"] is None and first["label"] == first["top"][0]["label"] == " time"
    refused = cli("ask", "Once upon a", "-m", address, "--split", "O|nce")
    assert refused.status == 2 and "cannot be cut by hand" in refused.err
    app = open_page(
        "ask", text="Once upon a", m=SERVED, against=f"{SERVED}:latest", length=1, chat=0
    )
    assert headlines(app)[0].startswith("Both answers are the same")
    assert pictures(app)[-1]["data"]["pickable"] == [True, False]
    assert "takes text and no token ids" in captions(app)


def test_a_user_connects_and_sets_a_served_model_beside_their_own(llama_cpp, little, cli):
    app = open_page("ask", text="Once upon a", m=SERVED, against=little, length=2, chat=0)
    app.text_input("ask-m-address").set_value(llama_cpp.address)
    app = press(app, "Connect")
    assert not errors(app) and "time" in headlines(app)[0]
    assert app.query_params["m"] in (SERVED, [SERVED]) and "127." not in str(app.query_params)
    assert headlines(app)[0] in " ".join(cli(*command(app)).out.split())
    elsewhere = open_page("position", tab="filler", m=SERVED)
    assert "runs in a server, so distilgpt2 stands in" in plain(elsewhere.info[0].value)


def test_what_arrived_stays_when_the_server_dies_and_no_key_shows(server_programs, monkeypatch):
    monkeypatch.setenv("OUR_KEY", "sesame-4711")
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    with programs.llama_cpp(key="sesame-4711") as server:
        servers.connect(server.address, "OUR_KEY")

        def end_it_midway():
            while server.process.poll() is None:
                if any(job.partial for job in list(THREADS._running.values())):
                    server.process.kill()
                time.sleep(0.01)

        threading.Thread(target=end_it_midway, daemon=True).start()
        app = open_page("ask", text="1, 2, 3, 4,", m=SERVED, length=128, chat=0)
    for shown in (app, checked(app.run())):
        assert "stopped before its answer was complete" in errors(shown)[0]
        assert 'data-place="0"' in pictures(shown)[-1]["html"] and "Try again" in labels(shown)
    told = " ".join([*errors(app), *command(app), captions(app), str(app.query_params)])
    assert "--key-env" in told and "sesame" not in told and server.address not in told


def test_a_call_that_may_cost_money_waits_for_a_click(llama_cpp, monkeypatch):
    servers.connect(llama_cpp.address)
    monkeypatch.setattr(type(servers.find(SERVED)), "may_cost", True)
    app = open_page("ask", text="Once upon a", m=SERVED, length=1, chat=0)
    assert not headlines(app) and "may charge" in captions(app)
    assert "time" in headlines(press(app, "Ask"))[0]


def test_a_visitor_stops_a_served_answer_and_the_app_loads_no_torch(llama_cpp, visitor):
    down = f"http://127.0.0.1:{drive.free_port()}"
    with drive.serving("--server", down, "--server", llama_cpp.address) as address:
        page = visitor().new_page()
        page.goto(f"{address}/ask?text=1,+2,+3,+4,&m={SERVED}&length=1000&chat=0&v=2")
        expect(page.locator(".end", has_text="…")).to_be_visible()
        cancelled = llama_cpp.log.count("cancel task")
        page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Stopped before the end.")).to_be_visible()
        assert 0 < drive.settle(page).locator(".answer .t").count() < 1000
        deadline = time.monotonic() + 30
        while llama_cpp.log.count("cancel task") == cancelled:
            assert time.monotonic() < deadline, "the server was not told to stop"
            time.sleep(0.1)
        [app] = (one for one in psutil.Process().children() if down in one.cmdline())
        assert not any("libtorch" in mapped.path for mapped in app.memory_maps())
