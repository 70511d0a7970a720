"""What real tokenizers do with each finding."""

import pytest

from tests.support import DISTILBERT, FLAN_T5, GPT2, XLMR
from tokviz import load_tokenizer
from tokviz.features.unicode.audit import measure_audit
from tokviz.features.unicode.report import of_audit


@pytest.mark.parametrize(
    ("text", "tokenizer", "summary"),
    [
        ("Hel\u200blo", GPT2, "kept: 2 more tokens"),
        ("Hel\u200blo", DISTILBERT, "dropped: same ids"),
        ("cafe\u0301", XLMR, "normalized: same ids"),
        ("wait…", GPT2, "kept: other ids"),
        ("ok\U000e0068", FLAN_T5, "unknown token: 1 more token"),
        ("caf\ufffd", GPT2, "kept"),
        ("a\ud800b", GPT2, "refused"),
    ],
    ids=ascii,
)
def test_the_fate_of_a_span(text, tokenizer, summary):
    [effect] = measure_audit(text, [tokenizer]).measured[0].effects
    assert effect.summary == summary


@pytest.mark.parametrize("tokenizer", [GPT2, DISTILBERT, XLMR])
def test_the_cost_measured_in_a_passage_is_the_cost_in_the_whole_text(tokenizer):
    filler = "Plain words stand on either side of it. " * 5
    report = measure_audit(f"{filler}Ask P\u0430yPal now. {filler}", [tokenizer])
    [row], encode = report.measured, load_tokenizer(tokenizer).encode
    assert row.tokens == len(encode(report.text))
    assert row.effects[0].extra == row.tokens - row.cleaned_tokens > 0


def test_the_headline_sets_the_text_beside_its_cleaned_form():
    assert of_audit(measure_audit("Hel\u200blo…", [GPT2])).headline == (
        "1 warning and 1 note: this text has something invisible. gpt2 needs 4 tokens for your "
        "text, and 2 once it is cleaned."
    )


def test_a_short_list_keeps_the_warnings():
    report = measure_audit("a… " * 5 + "b\u200b", [GPT2], most=2)
    assert len(report.findings) == 6
    assert [f.severity for f in report.listed] == ["note", "warning"]
    assert len(report.measured[0].effects) == 2
