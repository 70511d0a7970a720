import json
import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tests.support import ROOT
from tokviz import TokvizError, load_tokenizer
from tokviz.base import limits
from tokviz.features.inside import study
from tokviz.features.inside.report import study_report
from tokviz.text.words import count_words
from tokviz.tokens.trainers import train

TEXT = study.sample_text()


@pytest.fixture(scope="module")
def result():
    return study.study(TEXT, 1500)


def test_larger_vocabularies_need_fewer_tokens_and_flatter_their_training_text(result):
    for trained in result.trained:
        first, last = trained.points[0], trained.points[-1]
        assert 1 < last.training < last.held_out < first.held_out


def test_the_download_is_the_tokenizer_of_the_last_point(result):
    _, held_out = study.prepare(TEXT, 1500)
    words = sum(map(count_words, held_out))
    for trained in result.trained:
        engine = Tokenizer.from_str(trained.source)
        tokens = sum(len(engine.encode(s, add_special_tokens=False)) for s in held_out)
        assert trained.points[-1].held_out == tokens / words
        assert trained.points[-1].size == engine.get_vocab_size()


def test_a_repeated_sentence_is_never_on_both_sides_and_no_word_is_lost():
    training, held_out = study.prepare(TEXT + TEXT, 300)
    assert not {s.strip() for s in training} & {s.strip() for s in held_out}
    assert sorted(" ".join(training + held_out).split()) == sorted((TEXT + TEXT).split())
    assert len(held_out) / len(training) == pytest.approx(1 / 4, abs=0.02)


def test_line_endings_do_not_change_the_split():
    assert study.prepare(TEXT.replace("\n", "\r\n"), 300) == study.prepare(TEXT, 300)


def test_a_low_count_that_is_owed_to_unknown_tokens_does_not_win():
    unseen = "".join(f"{chr(0x4E00 + 2 * i)}{chr(0x4E01 + 2 * i)}。" for i in range(200))
    result = study.study(unseen, 300)
    bpe, wordpiece, _ = (trained.points[-1] for trained in result.trained)
    assert wordpiece.held_out < bpe.held_out
    assert study_report(result).headline.startswith("BPE")
    assert study_report(result).headline.endswith("lose text: WordPiece and Unigram.")


def test_wordpiece_is_trained_by_frequency_as_its_description_says():
    # By likelihood "xy" would come first, as its letters are never apart. By frequency "ab" does.
    lines = ["ab"] * 9 + ["a", "cb"] * 8 + ["xy"] * 3
    smallest = Tokenizer.from_str(train("wordpiece", lines, 1)).get_vocab()
    one_more = Tokenizer.from_str(train("wordpiece", lines, len(smallest) + 1))
    assert one_more.get_vocab().keys() - smallest.keys() == {"ab"}
    assert "merges" not in json.loads(one_more.to_str())["model"]


def test_the_librarys_wordpiece_trainer_is_its_bpe_trainer():
    def vocabulary(model, trainer):
        engine = Tokenizer(model)
        engine.pre_tokenizer = pre_tokenizers.Whitespace()
        engine.train_from_iterator(["low"] * 9 + ["glow"] * 5 + ["slower"] * 2, trainer)
        return engine.get_vocab().keys()

    same = {"vocab_size": 14, "show_progress": False}
    assert vocabulary(models.WordPiece(), trainers.WordPieceTrainer(**same)) == vocabulary(
        models.BPE(), trainers.BpeTrainer(continuing_subword_prefix="##", **same)
    )


def test_unigram_ends_below_the_size_on_a_short_text(result):
    bpe, _, unigram = (trained.points[-1] for trained in result.trained)
    assert unigram.size < 0.8 * unigram.asked
    assert bpe.size == bpe.asked


@pytest.mark.parametrize(
    ("text", "size", "message"),
    [
        ("", 300, "too little training text: 0 words"),
        ("A few words. " * 500, 300, "too little training text: 3 words in 1 distinct sentence"),
        ("".join(f"w{i}\n" for i in range(99)), 300, "too little training text: 99 words"),
        (TEXT, 299, "300 entries or more"),
        (TEXT, limits.TRAINED_SIZE.value + 1, "over the limit"),
        ("a" * (limits.TRAINING_TEXT.value + 1), 300, "over the limit"),
        (TEXT + "\ud800", 300, "surrogate"),
    ],
    ids=range(7),
)
def test_bad_requests_are_refused(text, size, message):
    with pytest.raises(TokvizError, match=message):
        study.study(text, size)


def test_the_least_text_that_is_allowed_trains():
    assert study.study("".join(f"w{i}\n" for i in range(100)), 300).held_out_words == 20


def test_the_script_makes_the_built_in_tokenizers_again(tmp_path):
    subprocess.run([sys.executable, "-m", "scripts.train_builtin", tmp_path], check=True, cwd=ROOT)
    for name in ("bpe", "wordpiece"):
        made, shipped = load_tokenizer(tmp_path / f"{name}.json"), load_tokenizer(f"builtin:{name}")
        assert made.entries == shipped.entries
    # Unigram's trainer sums in no fixed order, so near ties can fall either way.
    made, shipped = (
        {entry.piece for entry in load_tokenizer(name).entries}
        for name in (tmp_path / "unigram.json", "builtin:unigram")
    )
    assert len(made & shipped) > 0.95 * len(shipped)
