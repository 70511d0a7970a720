import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.support import DISTILBERT, DISTILGPT2, FLAN_T5, GPT2, PYTHIA, ROBERTA, SMOLLM2
from tokviz.base.errors import TokvizError
from tokviz.features.versions.fit import check_fit


def severities(found):
    return {finding.kind: finding.severity for finding in found.findings}


@pytest.fixture
def model(tmp_path):
    def save(rows=None, **config):
        folder = tmp_path / "model"
        folder.mkdir()
        (folder / "config.json").write_text(json.dumps(config))
        if rows:
            save_file({"wte.weight": np.zeros((rows, 2), "float32")}, folder / "model.safetensors")
        return str(folder)

    return save


@pytest.mark.parametrize(
    ("name", "ids", "rows", "notes"),
    [
        (DISTILGPT2, 50_257, 50_257, {"no_pad"}),
        (PYTHIA, 50_277, 50_304, {"spare_rows"}),
        (FLAN_T5, 32_100, 32_128, {"spare_rows"}),
        (SMOLLM2, 49_152, 49_152, {"pad_is_end"}),
        (DISTILBERT, 30_522, 30_522, set()),
        (ROBERTA, 50_265, 50_265, set()),
    ],
)
def test_a_models_own_tokenizer_fits(name, ids, rows, notes):
    found = check_fit(name, name)
    assert (found.fits, found.ids, found.rows, set(severities(found))) == (True, ids, rows, notes)


def test_another_vocabulary_of_nearly_the_same_size_does_not_fit():
    found = severities(check_fit(GPT2, ROBERTA))
    assert found["other_vocabulary"] == found["special_id"] == "warning"


def test_the_weights_decide_how_many_rows_there_are(model):
    found = check_fit("builtin:bpe", model(rows=1498, vocab_size=1500))
    assert not found.fits
    assert found.findings[0].message.startswith("2 ids are past the embedding table, from id 1498")


def test_the_config_serves_without_weights(model):
    found = check_fit("builtin:bpe", model(vocab_size=32_000))
    assert (found.rows, severities(found)["spare_rows"]) == (32_000, "warning")
    assert "config.json" in found.rows_from


@pytest.mark.parametrize(("end", "agrees"), [(0, True), ([7, 0], True), (7, False), (9999, False)])
def test_the_end_token_must_be_one_of_the_models(end, agrees, model):
    assert check_fit("builtin:bpe", model(rows=1500, eos_token_id=end)).fits == agrees


def test_a_stated_role_that_disagrees_is_named(edited, model):
    tokenizer = edited("builtin:wordpiece", config={"pad_token": "[MASK]"})
    [finding, *_] = check_fit(tokenizer, model(rows=1500, pad_token_id=0)).findings
    assert "padding token is id 0, and the tokenizer's is id 4" in finding.message


def test_what_is_not_a_model_is_refused(model):
    with pytest.raises(TokvizError, match="neither safetensors weights nor"):
        check_fit(GPT2, model())
    with pytest.raises(TokvizError, match="not a model"):
        check_fit(GPT2, "builtin:bpe")
