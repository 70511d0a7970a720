"""Each headline finds nothing where there is nothing, and finds what was planted."""

from dataclasses import replace

from tests.support import DISTILGPT2, GPT2, ROBERTA
from tokviz.features.versions.diff import diff
from tokviz.features.versions.fit import check_fit
from tokviz.features.versions.report import diff_headline, fit_headline


def test_a_copy_is_identical_and_one_lost_merge_is_found(edited):
    assert diff_headline(diff(GPT2, edited(GPT2))).endswith("identical in all that was compared.")
    lacking = edited(GPT2, lambda file: file["model"]["merges"].pop(5_000))
    assert "differ in merges" in diff_headline(diff(GPT2, lacking))


def test_only_ids_that_moved_are_said_to_be_misread(edited):
    def add(file):
        file["model"]["vocab"]["Ġowlishness"] = 50_257

    assert diff_headline(diff(GPT2, edited(GPT2, add))).endswith("The second adds 1 token.")
    assert diff_headline(diff(GPT2, ROBERTA)).endswith("trained on the first would misread them.")


def test_sizes_are_blamed_only_when_they_are_at_fault():
    fit = check_fit(ROBERTA, DISTILGPT2)
    assert fit_headline(fit).endswith("it has 50,265 ids, and the model has room for 50,257.")
    same_size = replace(fit.ignoring(["past_table"]), rows=fit.ids)
    assert fit_headline(same_size).endswith("its ids stand for different tokens in that model.")
    assert fit_headline(same_size.ignoring(["other_vocabulary"])).endswith("token different ids.")


def test_only_a_models_own_vocabulary_fits():
    assert " fits the model" in fit_headline(check_fit(GPT2, DISTILGPT2))
    assert " does not fit the model" in fit_headline(check_fit(ROBERTA, DISTILGPT2))
