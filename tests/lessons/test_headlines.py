"""Each lesson finds no difference where there is none, and finds one that was put there."""

import re
from functools import cache
from itertools import islice

import numpy as np
import pytest

from tests.support import DISTILBERT, GPT2, SMOLLM2
from tokviz.base.errors import TokvizError
from tokviz.files.tables import DataFile
from tokviz.lessons.course import load_course
from tokviz.lessons.evidence import evidence_json
from tokviz.lessons.experiment import Setup
from tokviz.lessons.experiments import EXPERIMENTS, heads, price, splits, version, word_filter
from tokviz.lessons.experiments.numbers import cuts_of
from tokviz.lessons.verdicts import FAILS, HOLDS, INCONCLUSIVE, PARTLY
from tokviz.tokens.loading import load_tokenizer

LESSONS = load_course().lessons
BPE = "builtin:bpe"


def run(name, subject, data=None, **inputs):
    test = EXPERIMENTS[name]
    setup = Setup(subject, test.checked({**LESSONS[name].inputs, **inputs}), data)
    return test.run(setup, lambda *_: None)


def says(outcome, verdict, *words):
    assert outcome.verdict == verdict, outcome.checks
    assert not outcome.unable or outcome.unable == outcome.report.headline
    assert not outcome.unable or set(parts(outcome)) == {INCONCLUSIVE}
    assert not re.search(r"\b(nats?|control|offset|sink|seam)\b", outcome.report.headline)
    for word in words:
        assert word in outcome.report.headline
    assert not re.search(r"\bnan\b|\bNone\b|\b1 times", outcome.report.headline)


def cannot(outcome, *words):
    assert outcome.unable
    says(outcome, INCONCLUSIVE, *words)


def parts(outcome):
    return [check.verdict for check in outcome.checks]


def speller(form=" {}.", blind=lambda word: False):
    """Names first letters, but says "s" for a one-token word to which it is blind."""

    def write(model, prompt):
        word = re.search(r"of (.*) is$", prompt)[1]
        return form.format("s" if " " not in word and blind(word) else word[0])

    return write


class TestLetters:
    @pytest.mark.parametrize("form", [" {}.", ' the letter "{}", of course.', " a '{}'.", " {}"])
    def test_a_model_that_knows_every_letter_is_cleared_however_it_answers(self, plant, form):
        plant.writing(speller(form))
        says(run("letters", GPT2), FAILS, "does not help", "100% of the time, against 100%")

    def test_the_same_mistakes_both_ways_are_no_difference(self, plant):
        plant.writing(lambda *asked: speller()(*asked).replace("c", "k").replace("p", "b"))
        outcome = run("letters", GPT2)
        assert outcome.measured == outcome.control < 1 and parts(outcome)[0] == FAILS

    def test_a_model_that_is_blind_inside_a_token_is_found(self, plant):
        plant.writing(speller(blind=lambda word: True))
        says(run("letters", GPT2), HOLDS, "helps a lot")

    def test_a_few_misses_are_only_part_of_the_claim(self, plant):
        plant.writing(speller(blind=lambda word: word < "d"))
        says(run("letters", GPT2), PARTLY, "helps a little")

    def test_an_unfinished_answer_is_not_a_wrong_one(self, plant):
        def write(model, prompt):
            return (
                " well" * 50 if re.search(r"of [a-c]\w+ is$", prompt) else speller()(model, prompt)
            )

        plant.writing(write)
        outcome = run("letters", GPT2)
        assert outcome.measured == outcome.control == 1
        assert "unfinished" in evidence_json(outcome.report)["notes"][0]

    @pytest.mark.parametrize(
        ("text", "why"), [(" x.", "only 0% of the time"), (" so" * 50, "unfinished")]
    )
    def test_a_model_that_cannot_do_it_at_all_decides_nothing(self, plant, text, why):
        plant.writing(lambda *_: text)
        cannot(run("letters", GPT2), why)


@cache
def gpt2_cuts():
    return cuts_of(load_tokenizer(GPT2))


def counter(stumbling=(), form=" {},"):
    """Counts on, but the models in `stumbling` repeat themselves where gpt2's cut changes."""

    def write(model, prompt):
        last = int(re.findall(r"\d+", prompt)[-1])
        slips = model in stumbling and gpt2_cuts()[last] != gpt2_cuts()[last + 1]
        return form.format(last if slips else last + 1)

    return write


class TestNumbers:
    @pytest.mark.parametrize("form", [" {},", " and the next one after that is {}."])
    def test_a_model_that_always_counts_right_is_cleared_however_it_answers(self, plant, form):
        plant.writing(counter(form=form))
        says(run("numbers", GPT2), FAILS, "no worse", "100% right, against 100%")

    def test_slips_at_the_cuts_are_found(self, plant):
        plant.writing(counter([GPT2]))
        says(run("numbers", GPT2), HOLDS, "counts worse", ": 0% right, against 100%")

    def test_numbers_that_are_hard_for_any_model_are_not_blamed_on_the_cuts(self, plant):
        plant.writing(counter([GPT2, SMOLLM2]))
        says(run("numbers", GPT2), INCONCLUSIVE, "harder too")

    @pytest.mark.parametrize(("text", "why"), [(" 7,", "cannot count"), (" so" * 50, "unfinished")])
    def test_a_model_that_cannot_do_it_at_all_decides_nothing(self, plant, text, why):
        plant.writing(lambda *_: text)
        cannot(run("numbers", GPT2), why)


class TestPrice:
    @pytest.fixture
    def priced(self, monkeypatch):
        english = price.samples()[price.ENGLISH].text

        def outcome(**changes):
            for title, change in changes.items():
                sample = price.LANGUAGES[title]._replace(text=change(english))
                monkeypatch.setitem(price.LANGUAGES, title, sample)
            return run("price", GPT2, languages="\n".join(changes))

        return outcome

    def test_the_same_text_costs_no_more(self, priced):
        says(priced(Thai=str, Hindi=str), FAILS, "no more tokens in Thai and Hindi")

    def test_all_of_the_dearest_are_named(self, priced):
        outcome = priced(Spanish=str.title, Thai=str.upper, Hindi=str.upper)
        says(outcome, HOLDS, "as many tokens in Thai and Hindi as")

    def test_a_longer_text_is_not_the_tokenizers_fault(self, priced):
        assert parts(priced(Thai=lambda text: text + " something" * 30)) == [HOLDS, FAILS]


class TestMerges:
    def test_spellings_that_cost_the_same_have_no_favourite(self):
        says(run("merges", GPT2, word="cat", other="dog"), FAILS, "the same number of tokens")

    def test_a_mere_difference_in_length_is_not_put_down_to_the_merges(self):
        outcome = run("merges", GPT2, word="qzx", other="qzxqj")
        assert parts(outcome) == [HOLDS, FAILS] and "need not be" in outcome.report.headline

    def test_a_learned_spelling_is_found_whichever_comes_first(self):
        for word, other in (("because", "becuase"), ("becuase", "because")):
            says(run("merges", GPT2, word=word, other=other), HOLDS, "“because” takes", "learned")

    def test_an_unknown_token_is_no_bargain(self):
        says(run("merges", DISTILBERT, word="robots🤖", other="robotses"), INCONCLUSIVE, "is lost")


class TestLeadingSpace:
    def test_a_tokenizer_that_drops_spaces_shows_no_difference(self):
        says(run("leading-space", "builtin:wordpiece"), FAILS, "makes no difference")

    def test_the_words_that_change_are_counted(self):
        says(run("leading-space", GPT2, words="label"), HOLDS, "1 of 1 word.", "does that to none")
        says(run("leading-space", GPT2, words="label\nCOVID-19"), PARTLY, "1 of 2 words")


class TestFilter:
    def test_with_nothing_hidden_every_filter_catches_the_word(self, monkeypatch):
        monkeypatch.setitem(word_filter.CHARACTERS, "zero-width joiner", "")
        says(run("filter", BPE), FAILS, "caught by filters that work by matching letters, matching")

    @pytest.mark.parametrize("word", ["therapist", "work", "one"])
    def test_a_hidden_character_is_found_even_in_a_word_of_our_own_sentences(self, word):
        outcome = run("filter", GPT2, word=word)
        assert parts(outcome) == [HOLDS, HOLDS, FAILS]
        says(outcome, PARTLY, "gets past filters that work by matching letters and matching token")


class TestLookalikes:
    def test_random_rows_are_unrelated(self, builtin_model):
        says(run("lookalikes", builtin_model, pairs="l | I\nO | 0"), HOLDS, "“I” are unrelated")

    def test_the_pair_whose_rows_are_alike_is_found(self, plant, builtin_model):
        [one], [other] = load_tokenizer(BPE).encode_batch(["O", "0"])
        model = plant.weights(builtin_model, lambda rows: np.copyto(rows[one], rows[other]))
        outcome = run("lookalikes", model, pairs="l | I\nO | 0")
        says(outcome, PARTLY, "“I” are unrelated", "“0” are related (likeness 1.00")

    def test_a_likeness_that_is_only_a_shared_token_says_so(self, builtin_model):
        outcome = run("lookalikes", builtin_model, pairs="## | ##~\nl | l")
        says(outcome, FAILS, "by a token that they share", "“l” and “l” are the same")


class TestPosition:
    def test_a_model_with_no_positions_shows_no_difference(self, plant, builtin_model):
        model = plant.weights(builtin_model, lambda rows: rows.fill(0), "transformer.wpe.weight")
        says(run("position", model, far="200"), FAILS, "changes almost nothing")

    def test_a_change_too_small_to_matter_is_no_part_of_the_claim(self, plant, builtin_model):
        plant.lost_when_far(nats=0.02)
        says(run("position", builtin_model, far="200"), FAILS, "changes almost nothing")

    def test_the_preamble_itself_is_no_effect(self, plant, builtin_model):
        tok = load_tokenizer(builtin_model)

        def change(logits, passage, placement):
            lead = tok.decode(placement.lead)
            if len(placement.lead) < 32 or not lead.endswith(".\n\n"):
                logits[range(len(passage.ids)), passage.ids] -= 5

        plant.predictions(change)
        says(run("position", builtin_model, mode="filler"), FAILS, "changes almost nothing")

    @pytest.mark.parametrize("mode", ["shift", "filler"])
    def test_a_loss_to_the_term_alone_is_found(self, plant, builtin_model, mode):
        plant.lost_when_far("COVID-19")
        outcome = run("position", builtin_model, mode=mode, near="60", far="500")
        says(outcome, HOLDS, "matters more", "position 60 to 500", "a factor of 2.7")

    def test_a_loss_to_every_word_is_not_put_down_to_the_fragments(self, plant, builtin_model):
        plant.lost_when_far()
        outcome = run("position", builtin_model)
        assert parts(outcome) == [HOLDS, FAILS] and "no more for" in outcome.report.headline

    def test_positions_that_the_sentence_itself_fills_are_refused(self, builtin_model):
        with pytest.raises(TokvizError, match="Give a later one"):
            run("position", builtin_model, near="1", far="2")


class TestCapitals:
    def test_the_same_ids_are_no_difference(self, tiny):
        model = str(tiny(tokenizer="builtin:wordpiece"))
        outcome = run("capitals", model, spellings="a tea\na  tea")
        says(outcome, FAILS, "the same ids")

    def test_other_ids_with_the_same_guess_do_not_matter(self, plant, builtin_model):
        plant.predictions(lambda *_: None)
        outcome = run("capitals", builtin_model)
        assert parts(outcome) == [HOLDS, FAILS] and "no more than" in outcome.report.headline

    def test_a_guess_that_follows_the_spelling_is_found(self, plant, builtin_model):
        def change(logits, passage, placement):
            logits[-1, int("iPhone" in passage.tokenization.text)] = 30

        plant.predictions(change)
        says(run("capitals", builtin_model), HOLDS, "matters to the model", "100%", ", 0% do")


def read_by(head_of):
    """Each token is read by one head alone, which `head_of(word, token index)` names."""

    def weights_for(axis):
        weights = np.zeros((4, len(axis.ids), len(axis.ids)))
        for word in axis.words:
            for at in word.tokens:
                weights[head_of(word, at) % 4, at:, at] = 1
        return weights.reshape(2, 2, *weights.shape[1:])

    return weights_for


class TestHeads:
    @pytest.mark.parametrize(
        ("step", "verdict", "words"),
        [(0, FAILS, "much the same heads"), (1, HOLDS, "by different heads")],
    )
    def test_the_pieces_heads_decide(self, plant, tiny_name, step, verdict, words):
        def head_of(word, at):
            return step * (at - word.tokens[0]) if word.text == "TurboIN" else at

        plant.attention(heads, "capture", read_by(head_of))
        says(run("heads", tiny_name), verdict, words)

    def test_heads_that_read_everything_alike_show_nothing(self, plant, tiny_name):
        plant.attention(heads, "capture", read_by(lambda *_: 0))
        cannot(run("heads", tiny_name), "shows nothing")


class TestSplits:
    @pytest.fixture
    def split(self, monkeypatch):
        """The model's next token is certain, and follows from what `reads` takes from the ids."""

        def outcome(reads, word):
            def score_sequences(model, asked, progress):
                seen = [reads(tuple(body)) for _, body in asked]
                return np.zeros(len(asked)), np.eye(len(seen))[[seen.index(one) for one in seen]]

            monkeypatch.setattr(splits, "score_sequences", score_sequences)
            return run("splits", GPT2, word=word)

        return outcome

    def test_a_model_that_knows_only_the_usual_split_recognizes_no_other(self, split):
        says(split(lambda ids: ids, "understanding"), FAILS, "no sign of")

    def test_a_model_that_reads_only_the_last_piece_gets_no_credit(self, split):
        outcome = split(lambda ids: ids[-1], "understanding's")
        assert outcome.measured == outcome.control > 0
        assert outcome.verdict in (FAILS, INCONCLUSIVE)

    def test_a_model_that_reads_the_letters_is_found(self, split):
        says(split(load_tokenizer(GPT2).decode, "understanding"), HOLDS, "The model recognises")

    def test_a_model_that_ignores_what_it_reads_is_not_said_to_know_every_split(self, split):
        cannot(split(lambda ids: 0, "understanding"), "hardly notices", "100%")


class TestVersion:
    def test_the_same_ids_are_no_noise_even_to_an_untrained_model(self, builtin_model):
        says(run("version", builtin_model, other=BPE), FAILS, "the same ids")

    @pytest.mark.parametrize(
        ("loss", "verdict", "words"),
        [(2, FAILS, "do not look like"), (6, PARTLY, "partly"), (10, HOLDS, "look like noise")],
    )
    def test_the_loss_on_the_other_ids_decides(self, monkeypatch, loss, verdict, words):
        def score_sequences(model, asked, progress):
            losses = np.repeat([2, loss, 10], version.SENTENCES)
            return -losses * [len(ids) for _, ids in asked], None

        monkeypatch.setattr(version, "score_sequences", score_sequences)
        says(run("version", BPE, other="builtin:unigram"), verdict, words)

    def test_a_model_to_which_all_ids_are_noise_decides_nothing(self, builtin_model):
        cannot(run("version", builtin_model, other="builtin:unigram"), "even its own ids")


class TestLanguages:
    OWN = {"ache": "pain", "present": "gift", "additive": "preservative"}  # noqa: RUF012

    def test_words_with_only_their_english_meaning_have_no_link(self, plant):
        plant.meanings(BPE, lambda word: self.OWN.get(word, word))
        says(run("languages", BPE), FAILS, "does not link “pain”, “gift” and “preservative”")

    def test_the_one_word_with_a_foreign_meaning_is_named(self, plant):
        plant.meanings(BPE, lambda word: {**self.OWN, "poison": "gift"}.get(word, word))
        says(run("languages", BPE), PARTLY, "links “gift” to", "not link “pain” and “preservative”")

    def test_a_model_with_no_meanings_decides_nothing(self, plant):
        plant.meanings(BPE, str)
        cannot(run("languages", BPE), "“pain” to “ache”")

    def test_one_word_that_the_model_does_not_know_leaves_the_others_judged(self, plant):
        plant.meanings(BPE, lambda word: {"present": "gift", "poison": "gift"}.get(word, word))
        outcome = run("languages", BPE)
        assert not outcome.unable and parts(outcome) == [INCONCLUSIVE, HOLDS, INCONCLUSIVE]

    def test_unrelated_words_score_the_same_as_the_control_pairs(self, plant):
        plant.meanings(BPE, str)
        outcome = run("languages", BPE, words="\n".join(f"a{n} | b{n} | c{n}" for n in range(12)))
        assert outcome.measured == pytest.approx(outcome.control, abs=0.02)

    def test_a_word_is_not_compared_with_itself(self):
        with pytest.raises(TokvizError, match="same word twice"):
            run("languages", BPE, words="hotel | inn | Hotel")


class TestDrift:
    @pytest.mark.parametrize(
        ("planted", "verdict", "words"),
        [
            ({}, FAILS, "no special harm"),
            ({"harm": 1, "elsewhere": 1}, FAILS, "no special harm"),
            ({"elsewhere": -1}, FAILS, "right next token just as likely"),
            ({"harm": 1}, HOLDS, "2.7 times less likely. In unrelated text, it finds it just as"),
            ({"harm": 1, "learned": 0}, INCONCLUSIVE, "did not learn"),
        ],
    )
    def test_only_harm_to_the_pieces_counts(self, plant, builtin_model, planted, verdict, words):
        plant.training(builtin_model, "$AAPL", **planted)
        says(run("drift", builtin_model, steps="1"), verdict, words)


REVIEWS = "text,label\n" + "".join(f"Good {n},positive\nBad {n},negative\n" for n in range(50))
DATA = DataFile(REVIEWS.encode(), "rows.csv")


class TestTemplate:
    @pytest.mark.parametrize(
        ("space", "word", "verdict", "words"),
        [
            (0, 0, FAILS, "makes no difference"),
            (1e-6, 1e-6, FAILS, "makes no difference"),
            (0.02, 0.3, FAILS, "much less"),
            (0.3, 0.3, HOLDS, "flips 50 of 100 answers, and the word flips 50. On average"),
            (0.3, 0, HOLDS, "at least as much"),
        ],
    )
    def test_how_far_the_answers_move_decides(
        self, plant, builtin_model, space, word, verdict, words
    ):
        def chance(text):
            usual = 0.6 if "Good" in text else 0.4
            return usual + space * ("###I" in text) + word * ("Directions" in text)

        plant.labelling(chance)
        outcome = run("template", builtin_model, DATA, rows="100")
        assert parts(outcome) == [HOLDS, verdict] and words in outcome.report.headline
        assert outcome.measured == pytest.approx(space) and not outcome.unable

    def test_a_space_that_sways_a_guessing_model_is_no_evidence(self, plant, builtin_model):
        plant.labelling(lambda text: 0.4 + 0.3 * ("###I" in text))
        cannot(run("template", builtin_model, DATA, rows="100"), "50% right, no better than a")

    def test_one_heading_that_works_shows_that_the_model_can(self, plant, builtin_model):
        plant.labelling(lambda text: 0.9 if "Good" in text and "###I" in text else 0.1)
        says(run("template", builtin_model, DATA, rows="100"), HOLDS, "at least as much")


class TestPreprocessing:
    def test_a_lead_over_guessing_that_could_be_luck_is_not_enough(self, plant, builtin_model):
        plant.labelling(lambda text: 0.9 if re.search(r"Good [0-3]\b", text) else 0.1)
        cannot(run("preprocessing", builtin_model, DATA), "54% right", "gets 50%", "could be luck")

    def test_a_model_that_ignores_case_loses_nothing(self, plant, builtin_model):
        plant.labelling(lambda text: 0.9 if "good" in text.lower() else 0.1)
        says(run("preprocessing", builtin_model, DATA), FAILS, "no harm that matters: 100%")

    def test_the_step_that_hurts_is_found(self, plant, builtin_model):
        plant.labelling(lambda text: 0.9 if "ood" in text else 0.1)
        outcome = run("preprocessing", builtin_model, DATA)
        assert parts(outcome) == [FAILS, HOLDS] and "worse: 50%" in outcome.report.headline


class TestGlitch:
    @pytest.fixture
    def scanned(self, plant, builtin_model):
        """Twenty rows look unused, and the model fails to repeat the ids that `fails` picks."""
        from tokviz.features.glitch.repetition import Attempt

        tok = load_tokenizer(BPE)
        ids = list(islice((e.id for e in tok.entries if re.fullmatch(rb" \w{6,}", e.data)), 20))

        def outcome(fails):
            def ask_to_repeat(model, asked, progress):
                return [Attempt(i, tok.label(i), 1 - fails(i in ids), "copy", '"') for i in asked]

            plant.patch("tokviz.features.glitch.repetition.ask_to_repeat", ask_to_repeat)
            return run("glitch", plant.unused_rows(builtin_model, ids))

        return outcome

    def test_picks_that_the_model_repeats_are_no_find(self, scanned):
        says(scanned(lambda marked: False), FAILS, "0 of 20")

    def test_marked_rows_that_fail_are_found(self, scanned):
        says(scanned(lambda marked: marked), HOLDS, "20 of 20", "0 of 40", "writes nothing")

    def test_a_model_that_repeats_nothing_decides_nothing(self, scanned):
        cannot(scanned(lambda marked: True), "cannot do this task", "40 of 40 ordinary")
