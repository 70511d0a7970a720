"""A model that needs no download: random weights, and the built-in BPE tokenizer."""

import json
import shutil

import pytest

from tokviz.base.paths import ASSETS

CHAT_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}<|endoftext|>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def save_little(folder, seed=0):
    import torch
    import transformers

    config = transformers.GPT2Config(
        vocab_size=1500, n_embd=16, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    shutil.copy(ASSETS / "tokenizers" / "bpe.json", folder / "tokenizer.json")
    roles = {"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(roles))
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    return folder


@pytest.fixture(scope="session")
def little(tmp_path_factory):
    """Its folder."""
    return str(save_little(tmp_path_factory.mktemp("models") / "little"))
