"""Each headline finds nothing where there is nothing, and finds what was planted."""

import string

from tests.planted import planted
from tokviz.features.unicode.audit import measure_audit
from tokviz.features.unicode.report import of_audit, of_cleaning, of_twins, variants_headline
from tokviz.features.unicode.twins import find_twins
from tokviz.features.unicode.variants import measure_variants

LETTERS = planted("letters", letters=string.printable + "\u200b\u0430")
BLIND = planted("blind", cut=r"[\s\S]+")  # every text is one unknown token


def effect(text, tok):
    return measure_audit(text, [tok]).measured[0].effects[0].summary


def test_plain_text_gets_the_all_clear_and_no_changes():
    for text in ("Please choose a new password.", "Он вынес сор.", ""):
        audit = measure_audit(text, [LETTERS])
        assert of_audit(audit).headline == "No invisible, look-alike or broken characters."
        assert of_cleaning(audit).headline.strip() == "No changes."


def test_planted_faults_are_counted_with_what_they_cost():
    audit = measure_audit("Enter \u0430 wo\u200brd", [LETTERS])
    cost = "letters needs 13 tokens for your text, and 12 once it is cleaned."
    found = "this text has a look-alike letter and something invisible"
    assert of_audit(audit).headline == f"2 warnings: {found}. {cost}"
    assert of_cleaning(audit).headline == f"2 changes made. {cost}"


def test_neither_a_note_nor_an_ignored_warning_gets_the_all_clear():
    assert of_audit(measure_audit("Type “\u0430” here")).headline.startswith("No warnings. 1 note")
    ignoring = measure_audit("wo\u200brd", ignore=["invisible"])
    assert of_audit(ignoring).headline == "Nothing was found but 1 ignored finding."


def test_an_effect_is_claimed_only_where_the_ids_change():
    assert effect("wo\u200brd", "builtin:wordpiece") == "dropped: same ids"
    assert effect("wo\u200brd", LETTERS) == "kept: 1 more token"
    assert effect("p\u0430y", LETTERS) == "kept: other ids"


def test_no_variant_gets_other_tokens_from_a_tokenizer_that_sees_no_difference():
    [result] = measure_variants("a cat", [BLIND], own=["a cat"])
    assert variants_headline(result).startswith("Of 6 other ways to write this, none looks")
    assert result.own[0].verdict == "same text"


def test_variants_that_only_look_the_same_are_found():
    [result] = measure_variants("a cat", [LETTERS])
    assert variants_headline(result) == (
        "Of 6 other ways to write this, 2 look the same but get different tokens from letters. "
        "None looks different but gets the same tokens."
    )


def test_a_vocabulary_without_twins_has_none():
    assert of_twins(find_twins(planted("plain", "owl", letters="abc")), []).headline == (
        "None of the 4 tokens of plain has a twin that differs only in a character's form, "
        "a look-alike, a capital or a space."
    )


def test_planted_twins_are_counted_under_the_rules_that_were_tried():
    tok = planted("twins", "owl", "Owl", letters="ab\u0430")
    assert of_twins(find_twins(tok), []).headline.startswith(
        "4 of the 5 tokens of twins have a twin"
    )
    assert of_twins(find_twins(tok), []).headline.endswith(
        "For 2, it is a character's form or a look-alike."
    )
    assert of_twins(find_twins(tok, ["case"]), []).headline == (
        "2 of the 5 tokens of twins have a twin that differs only in a capital."
    )
    assert of_twins(find_twins(tok, ["space"]), []).headline.endswith(
        "has a twin that differs only in a space."
    )
