"""Tokenizers that are real ones with one edit."""

import json
from itertools import count

import pytest

from tokviz.tokens.loading import load_tokenizer


@pytest.fixture
def edited(tmp_path):
    """`edited(name, edit)` saves a copy as a bare file; with `config`, as a folder."""
    numbers = count()

    def save(name, edit=None, config=None, **layout):
        file = json.loads(load_tokenizer(name).source)
        if edit:
            edit(file)
        folder = tmp_path / f"copy{next(numbers)}"
        folder.mkdir()
        (folder / "tokenizer.json").write_text(json.dumps(file, **layout), encoding="utf-8")
        if config is None:
            return str(folder / "tokenizer.json")
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return str(folder)

    return save
