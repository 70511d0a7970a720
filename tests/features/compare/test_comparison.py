import csv
import io
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import DISTILBERT, GPT2, XLMR
from tokviz.features.compare.comparison import agreement, gaps, headline
from tokviz.render.tables import to_csv
from tokviz.tokens import vocabulary
from tokviz.tokens.alignment import align

TEXTS = st.text(st.sampled_from("ab cé\u0301\u200d\n🤖न्.雨"), max_size=30)


def rows(text, special=False):
    return [tokviz.tokenize(text, name, special) for name in (GPT2, DISTILBERT, XLMR)]


@given(TEXTS, st.booleans())
def test_the_listed_spans_explain_the_whole_difference_in_count(text, special):
    results = rows(text, special)
    found = gaps(align(results))
    rest = {len(r.tokens) - sum(gap.counts[i] for gap in found) for i, r in enumerate(results)}
    assert len(rest) == 1


@given(TEXTS)
def test_columns_hold_every_segment_once(text):
    results = rows(text)
    columns = align(results).columns
    for index, result in enumerate(results):
        assert tuple(s for column in columns for s in column.cells[index]) == result.segments


def test_agreement_is_shared_cuts_over_all_cuts():
    gpt2, bert, _ = rows("Tokenizers disagree")  # Token|izers| disagree, Token|izer|s| disagree
    assert agreement(gpt2, bert) == pytest.approx(2 / 3)
    assert agreement(gpt2, gpt2) == 1


def test_a_count_bought_by_losing_text_is_called_that():
    assert "lost by distilbert" in headline(rows("🤖🤖"))
    assert "lost" not in headline(rows("plain"))


def test_siblings_differ_only_in_space_and_case():
    tok = tokviz.load_tokenizer(GPT2)
    assert {e.label for e in vocabulary.siblings(tok, 995)} == {
        "world",
        "World",
        " World",
        " WORLD",
    }


@pytest.mark.parametrize("cell", ["=1+1", " +1", "-1", "@a", "\t=1", "\r=1"])
def test_a_csv_cell_cannot_become_a_formula(cell):
    assert list(csv.reader(io.StringIO(to_csv([{"a": cell}]), newline="")))[1] == ["'" + cell]


def test_the_command_gives_each_tokenizers_ids(cli):
    out = cli("compare", "Hello world", "-t", GPT2, "-t", DISTILBERT, "--special", "--json").json
    assert [(r["tokenizer"], r["count"], r["ids"]) for r in out["results"]] == [
        (GPT2, 2, [15496, 995]),
        (DISTILBERT, 4, [101, 7592, 2088, 102]),
    ]


def test_the_command_keeps_a_files_cr_lf(cli, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb")
    out = cli("compare", "--file", tmp_path / "a.txt", "-t", GPT2, "--json").json
    assert out["results"][0]["ids"] == [64, 201, 198, 65]


def test_the_command_prints_the_others_when_one_fails(cli, tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"model": ')
    outcome = cli("compare", "hi", "-t", tmp_path / "tokenizer.json", "-t", GPT2)
    assert outcome.status == 2
    assert "gpt2" in outcome.out
    assert outcome.err.count("\n") == 1


def test_an_exported_svg_is_well_formed_whatever_the_text(cli, tmp_path):
    assert cli("compare", "<a>&\0\ufffe שלום", "--export", tmp_path / "a.svg").status == 0
    assert "שלום" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_a_notebook_gets_the_token_view_with_text_escaped():
    html = tokviz.show(rows("<b>x"))._repr_html_()
    assert 'class="flow"' in html
    assert "<b>x" not in html
