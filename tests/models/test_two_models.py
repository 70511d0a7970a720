import math

import pytest
import torch

from tests.support import DISTILGPT2, FLAN_T5, PYTHIA
from tokviz.models.two_models import compare_models


@pytest.mark.parametrize("other", [PYTHIA, FLAN_T5])
def test_two_models_words_add_up_to_their_totals(other, plain):
    text = 'Say "5 µg".\n\nTurboIN  🦉 ok'
    pair = compare_models(text, DISTILGPT2, other, offsets=[0, 5])
    assert "".join(word.text for word in pair.words) == "".join(text.split())
    assert "TurboIN" in [word.text for word in pair.words]
    for column, one in enumerate(pair.sweeps):
        bits = sum(word.bits[column] for word in pair.words)
        assert bits / len(text.encode()) == pytest.approx(pair.bits_per_byte[column], rel=1e-5)
        assert sum(word.tokens[column] for word in pair.words) == len(one.passage.ids)
    network, tokenizer = plain(DISTILGPT2)
    ids = torch.tensor([[50256, *tokenizer.encode(text)]])
    nats = float(network(ids, labels=ids).loss) * (ids.shape[1] - 1)
    assert pair.bits_per_byte[0] == pytest.approx(nats / math.log(2) / len(text.encode()), rel=1e-4)
    assert len(pair.cautions) == (2 if other == FLAN_T5 else 0)
