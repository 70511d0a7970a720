"""Tokenizer files are read exactly, or refused."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest
import transformers

from tests.pages import checked, components, errors, open_page, plain
from tests.support import DISTILBERT, FLAN_T5, GPT2, PYTHIA, ROBERTA, SMOLLM2
from tests.tokens import gguf_files
from tokviz import TokvizError, load_tokenizer, tokenize
from tokviz.tokens.formats.gguf_head import read_head
from tokviz.tokens.loading import tokenizer_folder

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
PUBLISHED = ["bert-bge", "deepseek-coder", "falcon", "gpt-2", "llama-spm", "mpt", "phi-3"]
BITS = [
    *"aZ7 \n\t.'/(é中я🤖",
    "  ",
    "'s",
    "'LL",
    "iPhone",
    " the",
    "2024",
    "e\u0301",
    "नमस्ते",
    "\r\n",
]
TEXTS = ["".join(random.Random(seed).choices(BITS, k=12)) for seed in range(300)]


def vectors(data, name):
    texts = (data / "gguf/texts.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    lines = (data / f"gguf/{name}.out").read_text().split("\n")[: len(texts)]
    assert len(texts) == 46
    return texts, [list(map(int, line.split())) for line in lines]


def as_gguf(folder, name, pre, **general):
    source = (tokenizer_folder(name) / "tokenizer.json").read_text(encoding="utf-8")
    return gguf_files.write(folder / "model.gguf", gguf_files.from_json(source, pre), **general)


@pytest.mark.parametrize("name", [*PUBLISHED, "starcoder"])
def test_a_published_gguf_gives_all_46_texts(data, name):
    texts, expected = vectors(data, name)
    tok = load_tokenizer(data / f"gguf/{name}.gguf")
    assert [tokenize(text, tok).ids for text in texts] == expected


def test_llama_3s_ranks_give_all_46_texts(data, wheels):
    texts, expected = vectors(data, "llama3")
    tok = load_tokenizer(f"llama3:{wheels}/llama3/tokenizer.model")
    assert [tokenize(text, tok).ids for text in texts] == expected
    assert tok.encode("<|eot_id|>", special=True) == [128000, 128009]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pre"),
    [
        (SMOLLM3, "smaug-bpe"),
        (SMOLLM3, "llama-bpe"),
        (SMOLLM2, "smollm"),
        (PYTHIA, "olmo"),
        (ROBERTA, "roberta-bpe"),
        ("answerdotai/ModernBERT-base", "modern-bert"),
    ],
)
def test_a_rule_equals_a_real_tokenizer_that_has_it(tmp_path, name, pre):
    converted = load_tokenizer(as_gguf(tmp_path, name, pre))
    assert converted.encode_batch(TEXTS) == load_tokenizer(name).encode_batch(TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "pre"),
    [("Qwen2Tokenizer", "qwen2"), ("Qwen3_5Tokenizer", "qwen35"), ("CohereTokenizer", "command-r")],
)
def test_a_rule_equals_transformers_own_class(tmp_path, kind, pre):
    source = (tokenizer_folder(SMOLLM3) / "tokenizer.json").read_text(encoding="utf-8")
    model = json.loads(source)["model"]
    merges = [tuple(m.split(" ")) if isinstance(m, str) else tuple(m) for m in model["merges"]]
    theirs = getattr(transformers, kind)(vocab=model["vocab"], merges=merges)
    converted = load_tokenizer(as_gguf(tmp_path, SMOLLM3, pre))
    assert converted.encode_batch(TEXTS) == theirs(TEXTS, add_special_tokens=False)["input_ids"]


def test_a_sentencepiece_gguf_equals_its_model(tmp_path, wheels):
    original = wheels / "mistral/tokenizer.model.v1"
    path = gguf_files.write(tmp_path / "a.gguf", gguf_files.from_sentencepiece(original), ">")
    assert load_tokenizer(path).encode_batch(TEXTS) == load_tokenizer(original).encode_batch(TEXTS)


def test_an_unknown_rule_is_refused_by_its_name(tmp_path):
    with pytest.raises(TokvizError, match="the rule 'brand-new', which tokviz does not know"):
        load_tokenizer(as_gguf(tmp_path, GPT2, "brand-new"))


def test_only_the_head_of_a_large_gguf_is_read_and_its_chat_template_runs(cli, tmp_path):
    jinja = "{% for m in messages %}Q: {{ m.content }}{% endfor %}"
    path = as_gguf(tmp_path, GPT2, "gpt-2", tokenizer_chat_template=jinja)
    head = os.path.getsize(path)
    os.truncate(path, 8 * 2**30)  # a hole, which takes no room
    with open(path, "rb") as file:
        read_head(file, "model.gguf")
        assert file.tell() == head
    (tmp_path / "p.json").write_text('[{"role": "user", "content": "Hi"}]')
    result = cli("template", "check", tmp_path / "p.json", "-t", path, "--json").json["results"][0]
    assert result["chat"]["prompt"] == "Q: Hi"


def test_a_cut_off_gguf_is_named(tmp_path):
    path = as_gguf(tmp_path, GPT2, "gpt-2")
    os.truncate(path, 5_000)
    with pytest.raises(TokvizError, match="ends in the middle of its tokenizer"):
        load_tokenizer(path)


def test_ollamas_name_leads_to_its_blob(tmp_path, monkeypatch):
    manifest = tmp_path / "manifests/registry.ollama.ai/library/tiny/latest"
    manifest.parent.mkdir(parents=True)
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:abc"}
    manifest.write_text(json.dumps({"schemaVersion": 2, "layers": [layer]}))
    (tmp_path / "blobs").mkdir()
    shutil.move(as_gguf(tmp_path, GPT2, "gpt-2"), tmp_path / "blobs/sha256-abc")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    assert load_tokenizer("ollama:tiny").encode("Hello world") == [15496, 995]


def test_tekken_gives_what_mistrals_own_library_does(wheels):
    """The ids are from mistral-common 1.13.1."""
    tok = load_tokenizer(wheels / "mistral/tekken_240911.json")
    assert tok.encode("iPhone 2024, naïve  नमस्ते!\n") == [
        1105,
        16742,
        1032,
        1050,
        1048,
        1050,
        1052,
        1044,
        98355,
        1032,
        4148,
        3525,
        22475,
        1803,
        11330,
    ]
    assert (tok.size, tok.encode("[INST]", special=True)) == (131_072, [1, 3])


def test_a_rank_file_with_no_family_or_the_wrong_one_is_refused(wheels):
    for name in (f"{wheels}/llama4/tokenizer.model", f"llama3:{wheels}/llama4/tokenizer.model"):
        with pytest.raises(TokvizError, match="as in llama4:PATH"):
            load_tokenizer(name)


def old_files(name, folder):
    """The files that an older release of a tokenizer had, alone in a folder."""
    load_tokenizer(name).copy().model.save(str(folder))
    return folder / ("vocab.txt" if name == DISTILBERT else "vocab.json")


@pytest.mark.parametrize(("name", "assumed"), [(DISTILBERT, "lower"), (GPT2, "GPT-2's is assumed")])
def test_old_vocabulary_files_equal_their_original_and_say_what_was_assumed(
    cli, tmp_path, name, assumed
):
    path = old_files(name, tmp_path)
    assert load_tokenizer(path).encode_batch(TEXTS) == load_tokenizer(name).encode_batch(TEXTS)
    assert assumed in cli("compare", "Hi", "-t", path).out
    assert assumed in cli("trace", "tokenizing", "-t", path, "--json").json["assumed"][0]
    assert assumed in plain(open_page("compare", t=str(path)).info[0].value)


def test_a_pair_with_another_rule_is_refused(tmp_path):
    with pytest.raises(TokvizError, match="GPT-2's is not the one"):
        load_tokenizer(old_files(SMOLLM3, tmp_path))


def test_a_pair_and_a_rank_file_can_be_uploaded(tmp_path, wheels):
    old_files(GPT2, tmp_path)
    pair = [tmp_path / "merges.txt", tmp_path / "vocab.json"]
    for paths, shown in ((pair, "vocab.json"), ([wheels / "llama3/tokenizer.model"], "llama3:")):
        app = open_page("compare", t=FLAN_T5)
        app.file_uploader[0].set_value([(p.name, p.read_bytes(), "text/plain") for p in paths])
        assert not errors(checked(app.run()))
        assert shown in components(app, "token_view")[0]["html"]


@pytest.mark.parametrize("kind", ["json", "gguf"])
def test_an_added_token_decodes_as_its_text_and_not_as_the_byte_that_it_spells(tmp_path, kind):
    engine, path = load_tokenizer("builtin:bpe").copy(), tmp_path / f"added.{kind}"
    engine.add_tokens(["ü", "señor"])
    if kind == "json":
        engine.save(str(path))
    else:
        gguf_files.write(path, gguf_files.from_json(engine.to_str(), "gpt-2"))
    tok, text = load_tokenizer(path), "Grüße, señor 雨"
    assert {"ü", "señor"} <= {tok.added.get(i) for i in tok.encode(text)}
    assert tok.decode(tok.encode(text)) == text


@pytest.mark.parametrize("name", ["gpt-2", "bert-bge", "llama-spm"])
def test_a_gguf_can_be_traced(cli, data, name):
    path = data / f"gguf/{name}.gguf"
    traced = cli("trace", "untokenizable", "-t", path, "--json").json
    assert traced["ids"] == load_tokenizer(path).encode("untokenizable")


def test_a_gguf_differs_from_its_original_only_where_it_was_changed(cli, data, tmp_path):
    same = cli("diff", GPT2, data / "gguf/gpt-2.gguf", "--json").json
    assert not {"vocabulary", "merges", "behaviour"} & {f["kind"] for f in same["findings"]}
    changed = cli("diff", SMOLLM3, as_gguf(tmp_path, SMOLLM3, "gpt-4o"), "--json").json
    assert "iPhone" in [example["text"] for example in changed["examples"]]


@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_harmony_is_the_same_under_any_hash_seed(cli, tiktoken_files, tmp_path, seed):
    name, saved = "tiktoken:o200k_harmony", tmp_path / "harmony.json"
    cli("diff", name, "--save", saved)
    for words in (["diff", saved, name], ["compare", "a<|endofprompt|>", "-t", name]):
        command = [sys.executable, "-m", "tokviz", *words]
        done = subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, text=True)
        assert done.returncode == 0


def test_the_picker_offers_current_models_by_their_makers():
    options = [" ".join(label.split()) for label in open_page("compare").multiselect[0].options]
    assert {"o3 (OpenAI o3)", "llama-3 (Meta Llama 3; needs a licence)"} <= set(options)
    assert all(any(f in o for o in options) for f in ("qwen", "gemma", "mistral", "phi"))
