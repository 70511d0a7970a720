"""Models in real servers, against the same model in our process."""

import pytest

from scripts import servers as programs
from scripts.write_gguf import MODEL
from tokviz.base.errors import LimitError
from tokviz.models.writing import servers
from tokviz.models.writing.any_model import asking, continue_all, tokenizer_of, write
from tokviz.models.writing.generation import NO_ID, UNSTEERED, ServerError, Steering
from tokviz.models.writing.openai_like import OpenAILike
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.tokens.vocabulary import unfinished_end

EMOJI = "😀🎉😀🎉😀🎉😀🎉"


@pytest.fixture(autouse=True)
def disconnected():
    servers.forget()
    yield
    servers.forget()


def assert_alike(theirs, ours):
    assert (theirs.prompt_ids, theirs.ids) == (ours.prompt_ids, ours.ids)
    assert (theirs.text, theirs.ending) == (ours.text, ours.ending)
    for their, our in zip(theirs.steps, ours.steps, strict=True):
        assert (their.label, their.own, their.adds) == (our.label, our.own, our.adds)
        assert their.probability == pytest.approx(our.probability, abs=0.02)
        assert their.top[0].id == our.top[0].id
        assert [c.probability for c in their.top] == pytest.approx(
            [c.probability for c in our.top], abs=0.02
        )


def test_llama_cpp_at_float32_writes_what_our_process_does(llama_cpp_f32):
    served, tok = servers.named(llama_cpp_f32.address), load_tokenizer(MODEL)
    link = tok.encode("See https:")
    owed = unfinished_end(tokenizer_of(served), link)
    assert owed == unfinished_end(tok, link) != ()
    [half, *_] = tok.encode("🎉")
    cases = [
        (asking("Say hi."), 14, UNSTEERED),
        (EMOJI, 7, UNSTEERED),  # it ends inside a character
        ("Party 🎉 party 🎉 party 🎉", 9, UNSTEERED),  # a stream meets a split character
        (link[: -len(owed)], 3, Steering(taken_back=owed)),
        ("One two three", 4, Steering(picks=((1, 30_000),))),
        ("One two three", 4, Steering(picks=((1, half),))),
    ]
    for prompt, most, steering in cases:
        ours = write(MODEL, prompt, most, steering=steering)
        assert_alike(write(served, prompt, most, steering=steering), ours)
    assert write(served, EMOJI, 6, top=0).text == "🎉🎉"

    ids = tok.encode("Owls hunt 😀 at night")
    expected = write(MODEL, ids, 1).expected[1:]
    scored = servers.find(served).score(servers.find(served).start_ids, ids)
    assert [step.id for step in scored] == ids
    assert [step.probability for step in scored] == pytest.approx(expected, rel=0.05)


def test_llama_cpp_tokenizes_samples_by_seed_and_stays_in_its_window(llama_cpp):
    served, text = servers.named(llama_cpp.address), "Café 😀 \x04x<|im_end|>"
    theirs, ours = tokenize(text, tokenizer_of(served)), tokenize(text, MODEL)
    assert (theirs.tokens, theirs.dropped) == (ours.tokens, ours.dropped)
    first, again, other = (write(served, "Once upon", 5, 1.5, seed).ids for seed in (1, 1, 2))
    assert first == again != other
    assert continue_all(served, ["1 2 3 4 5", "a b c d e"], 2) == [" 6", " f g"]
    # In a grammar, each of these would make the server abort: end tokens, NUL, half a character.
    odd = [100, 200, 2, 0, 190, 10_813, 300, 400]
    assert [step.id for step in servers.find(served).score([1], odd)] == odd
    with pytest.raises(LimitError, match="window of smollm2 is 2,048"):
        write(served, [30] * 2_047, 5)


def test_ollama_streams_the_likeliest_tokens_through_both_of_its_apis(ollama):
    model = servers.find(servers.named(f"{ollama.address}#smollm2"))
    assert (model.kind, model.takes_ids, model.may_cost) == ("ollama", False, False)
    shown = []
    own = model.write(asking("Say hi."), 4, progress=lambda *said: shown.append(said))
    like_openai = OpenAILike("served:same", model.served_as, model.connection, "/v1")
    for written in (own, like_openai.write(asking("Say hi."), 4)):
        assert written.text == "".join(step.label for step in written.steps) == own.text
        assert (written.ids, written.ending) == ([NO_ID] * 4, "length")
        assert all(step.top[0].label == step.label and step.top[9] for step in written.steps)
        assert written.prompt_tokens == 12
    assert any(said[2:] and said[2] and len(said[2].steps) == 1 for said in shown)
    assert model.write(EMOJI, 6).text == "🎉🎉"
    with pytest.raises(ServerError, match="too long"):  # where it would cut the prompt unasked
        model.write(asking("owl " * 3_000), 1)


def test_a_real_server_wants_its_key_and_may_stop_in_an_answer(server_programs, monkeypatch):
    monkeypatch.setenv("OWL_KEY", "a-key-for-this-test")
    with programs.llama_cpp(key="a-key-for-this-test") as running:
        with pytest.raises(ServerError, match="wants a key"):
            servers.named(running.address)

        def kill(done, message, partial=None):
            if partial:
                running.process.kill()

        with pytest.raises(ServerError, match="stopped before") as caught:
            write(servers.named(running.address, "OWL_KEY"), "1 2 3 4 5", 500, progress=kill)
    assert caught.value.written.text.startswith(" ")
