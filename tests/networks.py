"""Plain transformers models to check against, and tiny ones to break."""

import json
import shutil
from functools import lru_cache

import pytest

from tests.support import DISTILGPT2
from tokviz.base.hub import open_repo
from tokviz.models.info import describe

_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "masked": "AutoModelForMaskedLM",
    "encoder-decoder": "AutoModelForSeq2SeqLM",
}


@pytest.fixture(scope="session")
def plain():
    """A model and tokenizer loaded by transformers alone. Only the latest is kept."""
    import torch
    import transformers

    @lru_cache(maxsize=1)
    def load(name):
        loader = getattr(transformers, _CLASSES[describe(name).kind])
        folder = open_repo(name).folder
        network = loader.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
        return network.eval().requires_grad_(False), transformers.AutoTokenizer.from_pretrained(
            folder
        )

    return load


@pytest.fixture(scope="session")
def tiny_name(tiny):
    """One tiny model for the tests that leave it whole."""
    return str(tiny())


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Save a small random model with GPT-2's tokenizer, and give its folder."""
    import torch
    import transformers

    def save(family="gpt2", edit=None, **settings):
        folder = tmp_path_factory.mktemp("tiny")
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        ids = {"vocab_size": 50257, "bos_token_id": 50256, "eos_token_id": 50256}
        config = transformers.AutoConfig.for_model(family, **{**sizes, **ids, **settings})
        loader = "encoder-decoder" if config.is_encoder_decoder else "causal"
        with torch.random.fork_rng():
            torch.manual_seed(0)
            getattr(transformers, _CLASSES[loader]).from_config(config).save_pretrained(folder)
        shutil.copy(open_repo(DISTILGPT2).fetch("tokenizer.json"), folder)
        saved = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps({**saved, **(edit or {})}))
        return folder

    return save
