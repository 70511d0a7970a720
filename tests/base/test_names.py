import pytest

from tests.support import GPT2, ROOT
from tokviz import TokvizError
from tokviz.base import catalog, familiar, names, settings

pytestmark = pytest.mark.quick


@pytest.fixture
def shared(monkeypatch):
    monkeypatch.setenv("TOKVIZ_SHARED", "1")


@pytest.mark.parametrize(
    ("address", "expected"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), (None, True)],
)
def test_any_address_but_loopback_is_shared(monkeypatch, address, expected):
    monkeypatch.setattr("os.environ", {})
    settings.default_to_shared(address)
    assert settings.shared() is expected


def test_a_shared_server_refuses_files_alike_whether_or_not_they_exist(shared):
    for path in (ROOT / "assets/tokenizers/bpe.json", ROOT / "assets", ROOT / "missing.json"):
        with pytest.raises(TokvizError, match="allow-list"):
            names.resolve(str(path))


@pytest.mark.parametrize("name", ["someone/else", f"{GPT2}@other", "builtin:../x", "private:../x"])
def test_a_shared_server_takes_only_what_its_host_lists(shared, name):
    assert names.resolve("gpt2").location == GPT2
    with pytest.raises(TokvizError):
        names.resolve(name)


def test_a_host_can_list_a_folder_instead_of_the_usual_names(shared, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKVIZ_ALLOW", str(tmp_path))
    assert names.resolve(str(tmp_path)).kind == "folder"
    assert not names.allowed(GPT2)


@pytest.mark.parametrize(
    ("name", "location"),
    [
        ("gpt-4o", "o200k_base"),
        ("GPT 4o", "o200k_base"),
        ("gpt-4-o", "o200k_base"),  # tiktoken's table alone would take this for a GPT-4
        ("gpt-4o-2024-08-06", "o200k_base"),
        ("tiktoken:gpt-4", "cl100k_base"),
        ("text-davinci-003", "p50k_base"),
        ("o200k_harmony", "o200k_harmony"),
        ("tiktoken:gpt2", "gpt2"),
        ("GPT-2", GPT2),
        ("gpt-oss-20b", "openai/gpt-oss-20b"),
        ("llama3.2", "meta-llama/Llama-3.2-1B-Instruct"),
        ("Qwen 3", "Qwen/Qwen3-0.6B"),
        ("granite4", "ibm-granite/granite-4.0-micro"),
        ("ModernBERT-base", "answerdotai/ModernBERT-base"),
        *((old, old) for old in ("gpt2-xl", "bert-base-uncased", "roberta-large", "t5-small")),
        ("Helsinki-NLP/opus-mt-en-de", "Helsinki-NLP/opus-mt-en-de"),
        ("Xenova/claude-tokenizer", "Xenova/claude-tokenizer"),
    ],
)
def test_a_familiar_name_leads_to_its_makers_files(name, location):
    assert names.resolve(name).location == location


def test_every_model_in_the_catalogue_is_found_under_both_its_spellings():
    assert len(familiar.models()) >= 30
    for model in familiar.models():
        assert names.known_as(model.name) == names.known_as(model.typed) == model
        assert model.source.endswith(names.resolve(model.typed).location)
        assert model.source != "tiktoken:None"
        assert bool(model.licence) == model.has_weights


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://huggingface.co/org/name", ("org/name", "", None)),
        ("huggingface.co/org/name/?library=transformers#usage", ("org/name", "", None)),
        ("https://hf.co/org/name/tree/main", ("org/name", "", None)),
        ("https://huggingface.co/org/name/discussions/3", ("org/name", "", None)),
        ("https://huggingface.co/gpt2/blob/main/tokenizer.json", (GPT2, "", None)),
        ("https://huggingface.co/org/name/tree/v2/a/b", ("org/name", "a/b", "v2")),
        ("https://huggingface.co/org/name/tree/refs%2Fpr%2F7", ("org/name", "", "refs/pr/7")),
        ("https://huggingface.co/org/name/resolve/abc/a/vocab.txt", ("org/name", "a", "abc")),
        ("org/name/tokenizer@v2", ("org/name", "tokenizer", "v2")),
    ],
)
def test_a_pasted_address_gives_its_repository_folder_and_revision(url, expected):
    source = names.resolve(url)
    assert (source.location, source.subfolder, source.revision) == expected


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("claude", "not published"),
        ("Claude Sonnet 4.5", "not published"),
        ("anthropic/claude-3-haiku", "not published"),
        ("gemini-2.5-pro", "not published"),
        ("lama-3.2", "Did you mean llama-3.2"),
        ("gtp-4o", "Did you mean gpt-4o"),
        ("qwen", "Did you mean qwen3.5, qwen3, "),
        ("chatgpt", "Did you mean gpt-5"),
        ("llama3:missing.model", "not a file or folder here"),
        ("tokviz/no/such", "not a file or folder here"),
        ("https://example.org/org/name", "not a hub id"),
        ("https://huggingface.co/org/name/blob/main/a.gguf", "Download it"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained_without_asking_the_hub(name, said, monkeypatch):
    monkeypatch.chdir(ROOT)
    with pytest.raises(TokvizError, match=said):
        names.resolve(name)


def test_someone_turned_away_learns_of_the_licence_or_the_typo():
    assert "huggingface.co/google/gemma-3-1b-it, accept the Gemma" in names.advice("gemma-3")
    assert names.advice("Qwen/Qwen3-06B") == "Did you mean Qwen/Qwen3-0.6B?"
    assert names.advice("qwen3") is None
    assert names.advice("someone/else") is None


def test_the_catalogue_does_not_widen_what_a_shared_server_allows(shared):
    allowed = {model.source for model in familiar.models() if names.allowed(model.name)}
    assert allowed <= set(catalog.WORKSHOP_TOKENIZERS)
    assert names.allowed("gpt-4o") and names.allowed(f"https://huggingface.co/{GPT2}")
    for name in ("qwen3", f"{GPT2}/onnx", f"llama3:{ROOT}/README.md"):
        assert not names.allowed(name)
