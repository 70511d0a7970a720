"""One split word: its figures are the model's own, for every kind of model and text."""

import numpy as np
import pytest

from tests.measuring import MARKUP, drawn
from tests.pages import checked, errors, headlines, open_page
from tests.support import DISTILBERT, FLAN_T5
from tokviz.features.attention.split_word import AROUND, TRIES, follow_word
from tokviz.features.attention.split_word_report import split_word_report
from tokviz.render.terminal import to_text


@pytest.mark.parametrize("model", [DISTILBERT, FLAN_T5])
def test_the_shares_are_those_of_the_heads_own_matrix(cli, model):
    words = ["attention", "We saw a flamingo there", "-m", model, "--json"]
    found = cli(*words, "--split-word", "flamingo").json["split_word"]
    head = cli(*words, "--layer", found["layer"], "--head", found["head"], "--tokens").json
    places = np.flatnonzero(np.array(head["word_ids"]) == head["words"].index("flamingo"))
    row, last = np.array(head["token_matrix"][places[-1]]), found["pieces"][-1]
    assert last["rest"] == pytest.approx(row[places[:-1]].sum(), abs=1e-5)
    assert last["after"] == pytest.approx(row[places[-1] + 1], abs=1e-5)
    assert sum(value for key, value in last.items() if key != "label") == pytest.approx(1)
    assert [len(one["words"]) for one in found["controls"]] == [len(places)] * TRIES


def test_a_word_deep_in_a_long_text_is_read_with_its_neighbours(tiny_name):
    result = follow_word(" a" * 3000 + " flamingo" + " a" * 3000, tiny_name, "flamingo")
    assert result.read == range(3000 - AROUND, 3002 + AROUND)
    assert "the 66 tokens around this word, of the text's 6,002" in to_text(
        split_word_report(result)
    )


def test_a_first_word_is_said_to_have_nothing_else_to_look_at(tiny_name):
    made = split_word_report(follow_word("Kubernetes is hard", tiny_name, "Kubernetes"))
    assert "comes first" in to_text(made) and "text before" not in made.blocks[0].html


@pytest.mark.parametrize(("word", "message"), [("owl", "is one token"), ("cat", "not a word of")])
def test_a_word_with_no_pieces_is_refused(cli, tiny_name, word, message):
    outcome = cli("attention", "an owl", "-m", tiny_name, "--split-word", word)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("the owl", "splits no word of this text"),
        (" ", "splits no word of this text"),
        ("🦉", "the last piece of “🦉”"),
        ("Kubernetes 🦉 and a flamingo", "the last piece of “flamingo”"),
        (MARKUP, "the last piece of"),
    ],
)
def test_the_page_finds_a_word_in_any_text_or_says_that_there_is_none(tiny_name, text, said):
    app = open_page("attention", tab="word", text=text, m=tiny_name, split_word="gone")
    assert not errors(app) and said in headlines(app)[0]
    assert "piece of" not in said or "<img" not in drawn(app, "split-word")["html"]


def test_the_page_opens_on_a_word_that_shows_its_point_and_offers_the_others():
    app = open_page("attention")
    assert "“flamingo” looks back at the rest of its word" in headlines(app)[0]
    checked(app.button_group("attention-split_word").set_value("saxophone").run())
    assert "“saxophone”" in headlines(app)[0]
    assert headlines(open_page("attention", **app.query_params)) == headlines(app)
