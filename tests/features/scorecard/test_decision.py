"""The decision on a user's file: it finds no winner where there is none, and a planted one."""

import json
import tracemalloc

import pytest

import tokviz
from tests.planted import planted
from tests.support import GPT2, ROOT
from tokviz.base import catalog
from tokviz.features.scorecard import documents
from tokviz.files.reading import DataFile
from tokviz.render.document import to_html
from tokviz.render.terminal import to_text
from tokviz.text.changes import changed
from tokviz.tokens.model_limit import model_limit

A, B = planted("a"), planted("b")  # a token for each character
OWL, CAT = planted("owl", "owls"), planted("cat", "cats")
LOSSY = planted("lossy", cut=".+")  # one unknown token for a whole line
MESSAGES = ROOT / "assets/samples/messages.csv"


@pytest.fixture(autouse=True)
def planted_models_state_no_limit(monkeypatch):
    """They have no repository to ask."""

    def limit(tok):
        return None if tok in (A, B, OWL, CAT, LOSSY) else model_limit(tok)

    monkeypatch.setattr("tokviz.prompts.counter.model_limit", limit)


def scores(toks, data=("owls",), window=100, **prices):
    """A million calls with no reply, so that a month costs the price times the tokens."""
    pairs = {name: price if type(price) is tuple else (price, 0) for name, price in prices.items()}
    return tokviz.scorecard(
        toks,
        data=data,
        group="kind" if isinstance(data[0], dict) else None,
        calls=10**6,
        output_tokens=0,
        prices=pairs,
        windows=window if isinstance(window, dict) else {"": window},
    )


def decided(*given, **options):
    return scores(*given, **options).to_dict()


def test_equal_models_at_equal_prices_tie_in_any_order():
    for toks, who in (([A, B], "a and b"), ([B, A], "b and a")):
        made = decided(toks, a=1, b=1)
        assert made["headline"] == (
            f"{who} tie as the cheapest models that can read all of your text: $4.00 a month each."
        )
        assert sorted(made["cheapest"]) == ["a", "b"] and made["would_change"] == []


def test_a_gap_of_under_one_percent_is_called_almost_none():
    assert "but b costs almost the same." in decided([A, B], a=1, b=1.005)["headline"]


def test_a_planted_saving_is_found_with_the_rise_in_price_that_would_undo_it():
    assert decided([A, B], a=1.5, b=1)["headline"] == (
        "b is the cheapest model that can read all of your text: $4.00 a month, $2.00 (33%) less "
        "than a. a would win if the prices of b rose by over 50%."
    )
    assert "stays the same with each kind of messy" in to_text(scores([A, B], a=2, b=1).report())


def test_fewer_tokens_at_a_higher_price_is_no_win():
    made = scores([OWL, A], owl=5, a=1)
    assert made.to_dict()["cheapest"] == ["a"]
    assert "owl needs 75% fewer tokens than a, and costs $1.00 a month more" in to_text(
        made.report()
    )


def test_the_lowest_bill_does_not_win_by_losing_text_or_by_not_fitting():
    assert decided([LOSSY, A], lossy=1, a=1)["headline"] == (
        "a is the only model here that can read all of your text: $4.00 a month. "
        "lossy would cost only $1.00, but it loses text in the document."
    )
    made = decided([A, B], ["owl", "owls"], {"a": 3, "b": 4}, a=1, b=2)
    assert [one["fits"] for one in made["decision"]] == [0.5, 1] and made["cheapest"] == ["b"]
    assert made["headline"].endswith("it has too small a window for 1 of 2 documents.")


def test_with_none_that_fits_and_keeps_the_text_none_is_named():
    made = decided([A, LOSSY], window=3, a=1, lossy=1)
    assert made["cheapest"] == [] and made["headline"] == (
        "No model here can read all of your text: a has too small a window for the document; lossy "
        "loses text in the document. Try another model, or split the long documents."
    )


def test_a_model_with_no_price_neither_wins_nor_is_passed_over_in_silence():
    made = decided([OWL, A], a=1)
    assert [one["per_month"] for one in made["decision"]] == [None, pytest.approx(4)]
    assert made["headline"] == (
        "a is the only model with a price that can read all of your text: $4.00 a month. owl has "
        "no price: it would be cheaper below about $4.00 for a million tokens, in and out."
    )
    made = decided([A, OWL])
    assert made["cheapest"] == [] and "owl needs the fewest tokens: 1.0 tokens" in made["headline"]
    assert "a and b tie for the fewest tokens" in decided([A, B])["headline"]


@pytest.mark.usefixtures("tiktoken_files")
def test_a_single_model_is_not_called_cheapest_and_an_unknown_window_is_no_fit():
    assert decided([A], a=1)["headline"] == (
        "a can read all of your text, for $4.00 a month. Add a model to compare it with."
    )
    made = tokviz.scorecard(GPT2, data=["Hello world"], prices={"gpt2": (1, 0)}).to_dict()
    assert made["decision"][0]["window"] == 1024
    made = tokviz.scorecard("tiktoken:cl100k_base", data=["Hi"], prices={"": (1, 0)}).to_dict()
    assert made["decision"][0]["fits"] is None and "cl100k_base is not known" in made["headline"]


def test_a_group_or_a_kind_of_mess_that_turns_the_answer_is_named():
    rows = [{"kind": "birds", "text": "owls"}] * 3 + [{"kind": "pets", "text": "cats"}]
    made = decided([OWL, CAT], rows, owl=1, cat=1)
    assert made["would_change"][0] == (
        "For pets alone, cat is cheaper: sending it those documents would save $0.75 a month."
    )
    for one in made["decision"]:
        assert sum(group["per_month"] for group in one["groups"]) == pytest.approx(one["per_month"])
    said = decided([OWL, A], owl=2, a=1)["would_change"]
    assert "If all the text were written in capitals, a would be the answer." in said
    assert decided([OWL], window=2, owl=1)["would_change"][-1].endswith("too long for owl.")


def test_the_reply_that_turns_the_answer_is_the_shortest_that_does():
    said = decided([A, B], a=(1, 2), b=(6, 1))["would_change"]  # 4 + 2n against 24 + n
    assert said[0] == "With replies of 21 tokens or more, b would be cheaper."


@pytest.mark.usefixtures("tiktoken_files")
def test_each_call_pays_for_its_own_length_and_its_own_cap_on_the_reply():
    made = tokviz.scorecard(
        GPT2, data=[" a" * 8_000, " a" * 130_000], price_as="gemini-1.5-pro", output_tokens=0
    ).to_dict()
    assert made["decision"][0]["per_month"] == pytest.approx((8_000 * 1.25 + 130_000 * 2.5) / 20)
    asked = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}
    rows = [asked | {"max_tokens": 1}, asked]
    [one] = tokviz.scorecard("gpt-4o", data=rows).to_dict()["decision"]
    assert one["per_month"] == pytest.approx((one["mean_tokens"] * 2.5 + 100.5 * 10) / 10)


def test_a_document_that_leaves_no_room_for_the_reply_gets_a_warning():
    made = tokviz.scorecard(GPT2, data=[" a" * 1_000, "a"], prices={"": (1, 1)})
    assert "With 1 of 2 documents, the window of gpt2 has too little" in to_text(made.report())


@pytest.mark.usefixtures("tiktoken_files")
def test_an_unread_part_gives_at_least_and_is_named():
    parts = [
        {"type": "text", "text": "What?"},
        {"type": "image_url", "image_url": {"url": "a.png"}},
    ]
    made = tokviz.scorecard("gpt-4o", data=[{"messages": [{"role": "user", "content": parts}]}])
    said = made.to_dict()["headline"]
    assert "for at least $" in said and "leaves out 'messages[0].content[1]" in said


@pytest.mark.usefixtures("tiktoken_files")
def test_a_conversation_does_not_get_cheap_by_going_without_its_template_or_its_tools():
    turns = [{"role": "user", "content": "Hi"}]
    tool = {"type": "function", "function": {"name": "get_weather", "parameters": {}}}
    models, prices = [GPT2, catalog.CHAT_MODEL, "gpt-4o"], {"": (1, 1)}
    rows = [{"messages": turns, "tools": [tool]}]
    made = tokviz.scorecard(models, data=rows, prices=prices).to_dict()
    assert made["cheapest"] == ["gpt-4o"] and made["decision"][1]["keeps"] == 0
    assert "the only model with a chat template that can read" in made["headline"]
    alone = tokviz.scorecard(GPT2, data=rows, prices=prices).to_dict()
    assert "for at least $" in alone["headline"]


def test_the_command_counts_as_corpus_does_and_the_mess_as_the_library_does(cli):
    words = ["-t", GPT2, "-t", "builtin:wordpiece", "--group", "language", "--json"]
    made = cli("scorecard", "--data", MESSAGES, "--price", "2,1,10", "--calls", 1000, *words).json
    counted = cli("corpus", MESSAGES, *words).json["results"]
    means = [one["tokens"] / 80 for one in counted]
    assert [one["mean_tokens"] for one in made["decision"]] == pytest.approx(means)
    assert made["decision"][0]["per_month"] == pytest.approx((means[0] * 2 + 200 * 10) / 1000)
    texts, tok = ["Crème brûlée for Zoë, please. " * 9, "WHERE is it?"], tokviz.load_tokenizer(GPT2)
    [one] = tokviz.scorecard(tok, data=texts).to_dict()["decision"]
    clean = sum(map(len, tok.encode_batch(texts)))
    assert {mess["change"]: mess["relative"] * clean for mess in one["messy"]} == pytest.approx(
        {c: sum(len(tok.encode(changed(t, c))) for t in texts) for c in documents.MESSY}
    )


def test_a_long_file_is_sampled_for_its_mess_alone_in_flat_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(documents, "ALL_MESSY", 1_000)
    monkeypatch.setattr("tokviz.prompts.documents.CHUNK_DOCUMENTS", 50)
    monkeypatch.setattr("tokviz.files.sources.BLOCK", 4_096)
    peaks, heard = [], []
    for rows in (2_000, 4_000):
        (path := tmp_path / "long.txt").write_text("owls owls\n" * (rows - 1) + "owls é\n")
        tracemalloc.start()
        made = tokviz.scorecard(
            OWL, data=path, windows={"": 9}, progress=lambda *a: heard.append(1)
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    [one] = (printed := made.to_dict())["decision"]
    assert printed["messy_sampled"] and one["messy"][1]["relative"] == pytest.approx(3, 0.01)
    assert (one["mean_tokens"], one["keeps"]) == (3, 1 - 1 / 4_000)
    assert peaks[1] < peaks[0] + 100_000 and len(heard) == 120


def test_groups_and_file_names_stay_text():
    row = json.dumps({"kind": "<img src=x>", "text": "owls"}).encode()
    made = tokviz.scorecard([A, LOSSY], data=[DataFile(row, "<u>.jsonl")], group="kind")
    saved = to_html(made.report())
    assert "&lt;img src=x&gt;" in saved and "<img src=x>" not in saved and "<u>" not in saved


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["--price", "1,1,1"], "Add --data FILE"),
        (["--data", MESSAGES, "--price", "other=1,1,1"], "Name one of these: builtin:bpe"),
        (["--data", MESSAGES, "--window", "wide"], "NAME=N"),
        (["--data", MESSAGES, "--window", "0"], "whole number from 1"),
        (["--data", MESSAGES, "--group", "region"], "language"),
    ],
)
def test_bad_input_is_told_what_to_do(cli, words, remedy):
    outcome = cli("scorecard", "-t", "builtin:bpe", *words)
    assert outcome.status == 2 and remedy in outcome.err
