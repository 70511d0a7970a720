import pytest

from tests.support import GPT2
from tokviz import load_tokenizer


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """An untrained GPT-2 of one narrow layer, for what does not depend on a model's knowledge."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    folder = tmp_path_factory.mktemp("models") / "tiny"
    torch.manual_seed(0)
    GPT2LMHeadModel(GPT2Config(n_layer=1, n_head=2, n_embd=16)).save_pretrained(folder)
    (folder / "tokenizer.json").write_text(load_tokenizer(GPT2).source, encoding="utf-8")
    return str(folder)
