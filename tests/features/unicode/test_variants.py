"""Variants of a text: their wording, their looks, their maps and their ids."""

import pytest
import unicodedata2
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DISTILBERT, GPT2
from tokviz import load_tokenizer
from tokviz.features.unicode.report import variants_headline
from tokviz.features.unicode.variants import align_variants, measure_variants
from tokviz.text.variants import look, make_variant, own_variant, variants

TEXTS = st.text("aeΣßİﬁé\u0301\u0323 -'\"’….\n한\u1161ｶﾞ👩\u200d", max_size=20)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("lower", "ΟΔΟΣ İ", "οδος i\u0307"),
        ("upper", "straße", "STRASSE"),
        ("title", "it's a cafe\u0301s ﬁne DAY", "It's A Cafe\u0301s Fine Day"),
        ("leading_space", "cat", " cat"),
        ("hyphenated", "ice cream, now", "ice-cream, now"),
        ("unhyphenated", "COVID-19 - yes", "COVID 19 - yes"),
        ("straight", "“It’s”—well…", '"It\'s"--well...'),
        ("curly", "\"It's 'so'\" in the '90s...", "“It’s ‘so’” in the ’90s…"),
        ("lookalike", "pay by", "\u0440ay b\u0443"),
        ("lookalike", "суп", "cуп"),
        ("zero_width", "a therapist", "a thera\u200bpist"),
        ("zero_width", "👩\u200d🔬👍", "👩\u200d🔬\u200b👍"),
    ],
)
def test_a_variant_is_worded_as_its_name_says(name, text, expected):
    assert make_variant(text, name).text == expected


@given(TEXTS)
def test_normal_forms_and_cases_equal_the_librarys(text):
    for form in ("NFC", "NFD", "NFKC", "NFKD"):
        assert make_variant(text, form.lower()).text == unicodedata2.normalize(form, text)
    assert make_variant(text, "lower").text == text.lower()
    assert make_variant(text, "upper").text == text.upper()


@given(TEXTS, TEXTS)
def test_text_between_edits_is_unchanged(text, own):
    for variant in variants(text, [own]):
        old = new = 0
        for edit in variant.map.edits:
            assert text[old : edit.start] == variant.text[new : edit.new_start]
            old, new = edit.end, edit.new_end
        assert text[old:] == variant.text[new:]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("pay", "p\u0430y", "same"),
        ("pay", "pa\u200by", "same"),
        ("5 \xb5g", "5\xa0\u03bcg", "same"),
        ("pay", "pαy", "similar"),
        ("pay", " pay", "similar"),
        ("👩\u200d🔬", "👩🔬", "different"),
        ("می\u200cروم", "میروم", "different"),
        ("abc", "\u202eabc", "different"),
        ("café", "cafe", "different"),
        ("m²", "m2", "different"),
        ("𝐇𝐢 ①", "Hi 1", "different"),
    ],
    ids=ascii,
)
def test_looks(a, b, expected):
    assert look(a, b) == look(b, a) == expected


def test_looks_and_ids_part_ways_in_both_directions():
    gpt2, bert = measure_variants("The café", [GPT2, DISTILBERT], own=["The cafe"])

    def named(outcomes):
        return [outcome.variant.name for outcome in outcomes]

    assert named(gpt2.same_look_other_ids) == ["nfd", "nfkd", "lookalike", "zero_width"]
    assert named(gpt2.other_look_same_ids) == []
    assert named(bert.same_look_other_ids) == ["lookalike"]
    assert named(bert.other_look_same_ids) == ["lower", "upper", "title", "leading_space", "own"]
    assert (
        "Of 10 other ways to write this, 1 looks the same but gets different tokens from"
        in variants_headline(bert)
    )
    for outcome in gpt2.outcomes:
        assert list(outcome.ids) == load_tokenizer(GPT2).encode(outcome.variant.text)


def test_a_removed_id_counts_as_changed():
    [report] = measure_variants("well-known", [DISTILBERT], own=["well known"])
    assert (report.outcomes[-1].changed, report.outcomes[-1].same_ids) == (1, False)


def test_only_the_changed_word_differs_in_an_alignment():
    text = "A ﬁne day, a ﬁne café too"
    chosen = [make_variant(text, "nfd"), own_variant(text, text.replace("A ", "One "))]
    columns = align_variants(text, chosen, GPT2).columns
    assert [text[c.start : c.end] for c in columns if c.differs] == ["A", " café"]


@given(TEXTS, TEXTS, st.sampled_from(["builtin:bpe", "builtin:wordpiece", "builtin:unigram"]))
def test_an_alignment_keeps_every_id_of_every_variant(text, own, tokenizer):
    alignment = align_variants(text, variants(text, [own])[-6:], tokenizer)
    for number, row in enumerate(alignment.rows):
        assert [i for c in alignment.columns for i in alignment.ids(c, number)] == row.ids
