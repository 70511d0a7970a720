import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DISTILBERT, FLAN_T5, GPT2, ROBERTA, SMOLLM2
from tokviz.base.errors import TokvizError
from tokviz.features.inputs.spans import add_mark, label_spans


def test_each_scheme_labels_a_split_word():
    found = label_spans("[Ada tokenizers](ORG) ran", DISTILBERT)
    assert {scheme: row.labels[1:-1] for scheme, row in found.rows.items()} == {
        "first": ("B-ORG", "I-ORG", None, None, "O"),
        "all": ("B-ORG", "I-ORG", "I-ORG", "I-ORG", "O"),
        "first-last": ("B-ORG", "I-ORG", None, "I-ORG", "O"),
    }
    assert (found.back, found.findings) == (found.spans, ())


@pytest.mark.parametrize("name", [DISTILBERT, GPT2, ROBERTA, FLAN_T5])
def test_a_tokens_leading_space_is_no_misfit(name):
    found = label_spans("To [Zoë](PER) [Aoife Lee](PER)'s  [ice ](X).", name)
    assert (found.back, found.findings) == (found.spans, ())


@pytest.mark.parametrize(
    ("marked", "kinds", "words"),
    [
        ("a [Paris](LOC)ian", ["boundary"], "mark “Parisian”"),
        ("[foot](A)[ball](B)", ["boundary", "lost_entity"], "“ball” has no token"),
        ("a [\u200b](X) b", ["lost_entity", "no_token"], "produces no token"),
    ],
)
def test_what_does_not_fit_is_reported(marked, kinds, words):
    found = label_spans(marked, DISTILBERT).findings
    assert [finding.kind for finding in found] == kinds
    assert words in found[-1].message


PIECES = st.lists(
    st.sampled_from(
        ["a", "the", " ", "\n", ".", "é", "e\u0301", "中", "🦜", "\u200b", "\x04", "ﬁ", "</s>"]
    ),
    max_size=5,
).map("".join)


@pytest.mark.parametrize("name", [DISTILBERT, ROBERTA, FLAN_T5, SMOLLM2])
@given(st.lists(st.tuples(PIECES, PIECES), max_size=4))
def test_every_span_comes_back_or_is_reported(name, stretches):
    found = label_spans("".join(f"{plain}[{marked}](X)" for plain, marked in stretches), name)
    reported = sum(finding.kind != "no_token" for finding in found.findings)
    assert len(set(found.spans) & set(found.back)) + reported >= len(found.spans)
    assert len({tuple(row.entities()) for row in found.rows.values()}) == 1


def test_marking_needs_a_phrase_that_is_there_and_a_plain_type():
    for phrase, kind in (("Oslo", "LOC"), ("Rome", "a b"), (" ", "LOC")):
        with pytest.raises(TokvizError):
            add_mark("Rome", phrase, kind)
