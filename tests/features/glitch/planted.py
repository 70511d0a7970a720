"""Small checkpoints with untrained rows planted in them, written by the safetensors library."""

import json
import shutil

import numpy as np
import torch
from safetensors.torch import save_file

from tokviz.base.paths import ASSETS

ENTRIES, ROWS, WIDTH = 1500, 1512, 128  # builtin:bpe, and 12 rows of padding
PLANTED = [400, 777, 1203, 1499]
PADDING = list(range(ENTRIES, ROWS))
INPUT, OUTPUT = "model.embed_tokens.weight", "lm_head.weight"


def matrix(unused=(), rows=ROWS, seed=0):
    """Random rows, of which the `unused` ones point one way."""
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(rows, WIDTH)).astype(np.float32)
    values[list(unused)] = 0.1 * values[list(unused)] + generator.normal(size=WIDTH)
    return values


def untied():
    return {INPUT: matrix(seed=1), OUTPUT: matrix(PADDING + PLANTED)}


def write(folder, tensors=None, dtype=torch.float32, shards=False, tokenizer="bpe", **config):
    """Save a checkpoint, and return its name. A layer of 4 MB stands for the other weights."""
    tensors = untied() if tensors is None else tensors
    tensors = {name: torch.tensor(values).to(dtype) for name, values in tensors.items()}
    config = {"vocab_size": len(next(iter(tensors.values())))} | config
    tensors["model.layers.0.mlp.weight"] = torch.zeros(1000, 1000)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    shutil.copy(ASSETS / "tokenizers" / f"{tokenizer}.json", folder / "tokenizer.json")
    if not shards:
        save_file(tensors, folder / "model.safetensors")
        return str(folder)
    places = {
        name: f"model-{number:05}-of-{len(tensors):05}.safetensors"
        for number, name in enumerate(tensors, 1)
    }
    for name, file in places.items():
        save_file({name: tensors[name]}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return str(folder)
