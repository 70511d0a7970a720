"""The sections that read a model's weights, or run it."""

import re
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from tokviz.base import catalog, names
from tokviz.base.progress import Progress, part, silent
from tokviz.base.stats import Estimate
from tokviz.features.attention.capture import attend
from tokviz.features.attention.ranking import rank_heads
from tokviz.features.attention.report import ranking_headline
from tokviz.features.attention.weights import Heads
from tokviz.features.glitch.suspects import rows_of
from tokviz.lessons import verdicts
from tokviz.lessons.charts import Bar, Bars, Layers, Line
from tokviz.lessons.evidence import COSINE, HEAD, evidence, link_to, quoted
from tokviz.lessons.experiments.languages import CONTROLS, directions
from tokviz.lessons.runner import run_experiment
from tokviz.lessons.sentences import TermSentence, sentences
from tokviz.lessons.term.sections import Weighed, Weight
from tokviz.lessons.term.spelling import pieces
from tokviz.lessons.term.vocabulary import whole_word
from tokviz.models.heads import NoAttentionError
from tokviz.render.report import Chart
from tokviz.text.visible import visible
from tokviz.tokens.loading import load_tokenizer
from tokviz.tokens.tokenization import tokenize
from tokviz.weights import geometry
from tokviz.weights.embeddings import open_embeddings
from tokviz.weights.scan import scan

HEAD_SENTENCES = 4
CANDIDATES = 40

_SHOWN = 5  # heads
_NEIGHBOURS = 10


def glitch(term: str, model: str, progress: Progress = silent) -> Weighed:
    """The glitch score of each piece, in running text and alone."""
    tok = load_tokenizer(model)
    ids = list(dict.fromkeys([*pieces(term, tok), *tok.encode(term)]))
    scores = scan(model, progress=progress)
    rows = rows_of(scores, ids)
    labels = [visible(row.label, spaces=True) for row in rows]
    worst = min(rows, key=lambda row: row.rank)
    suspects = [label for label, row in zip(labels, rows, strict=True) if row.suspect]
    sound = scores.reference.sound
    weight: Weight = "ordinary"
    headline = f"No piece of “{term}” looks untrained."
    if suspects and sound:
        looks = "looks" if len(suspects) == 1 else "look"
        weight, headline = "warning", f"In “{term}”, {quoted(suspects)} {looks} untrained."
    elif suspects:
        # With no unused tokens to compare with, the scan picks a fixed share of any model's rows.
        weight = "note"
        headline = (
            f"In “{term}”, {quoted(suspects)} may be untrained. This model allows only a rough "
            "scan, so it may be a false alarm."
        )
    elif not sound:
        headline = f"No piece of “{term}” looks untrained, but this model allows only a rough scan."
    report = evidence(
        headline,
        Bars(
            "Likeness to unused tokens",
            [
                *(Bar(n, verdicts.exact(r.cosine)) for n, r in zip(labels, rows, strict=True)),
                Bar("A typical token", verdicts.exact(scores.median), control=True),
                Bar("Suspect from here up", verdicts.exact(scores.threshold), control=True),
            ],
        ),
        rows=[
            {"Piece": n, "Id": r.id, "Likeness": r.cosine, "Rank": r.rank, "Suspect": r.suspect}
            for n, r in zip(labels, rows, strict=True)
        ],
        notes=[COSINE, *scores.notes],
        link=link_to("glitch", tab="token", token=worst.id, m=model),
    )
    advice = "Test the piece in Glitch scan. If it fails, use another spelling or another model."
    return Weighed(weight, report, advice, cleared=sound)


def position(term: str, model: str, progress: Progress = silent) -> Weighed:
    """The position lesson's experiment, with filler, which is what a term meets in a prompt."""
    outcome = run_experiment("position", model, {"word": term, "mode": "filler"}, progress=progress)
    advice = "Test your prompt at its full length: a short one may not show what happens."
    whole = len(pieces(term, load_tokenizer(model))) == 1
    cleared = whole or outcome.verdict != verdicts.INCONCLUSIVE
    weight: Weight = "note" if outcome.verdict == verdicts.HOLDS else "ordinary"
    return Weighed(weight, outcome.report, advice, cleared)


def drift(term: str, model: str, progress: Progress = silent) -> Weighed:
    """The drift lesson's experiment."""
    outcome = run_experiment("drift", model, {"word": term}, progress=progress)
    weights: dict[str, Weight] = {verdicts.HOLDS: "warning", verdicts.PARTLY: "note"}
    advice = "Mix ordinary text into your training data, and test other uses of the pieces after."
    cleared = outcome.verdict != verdicts.INCONCLUSIVE
    return Weighed(weights.get(outcome.verdict, "ordinary"), outcome.report, advice, cleared)


def heads(term: str, model: str, progress: Progress = silent) -> Weighed:
    """The heads that join the term's pieces."""
    placed, tok = sentences(term, HEAD_SENTENCES), load_tokenizer(model)
    text = " ".join(sentence.text for sentence in placed)
    link = link_to("attention", tab="heads", text=text, m=model)
    if all(len(tok.encode(f" {word}")) <= 1 for word in term.split()):
        headline = f"{names.short(model)} does not split “{term}”, so there is nothing to join."
        return Weighed("ordinary", evidence(headline, link=link))
    try:
        ranking = rank_heads(
            _of_term(attend(text, model, progress=progress).heads(), placed, model)
        )
    except NoAttentionError:
        return Weighed("ordinary", evidence(f"{names.short(model)} has no attention heads."))
    best = ranking.heads[:_SHOWN]
    bars = []
    for head in best:
        bars += [
            Bar(str(head.which).capitalize(), verdicts.exact(head.within)),
            Bar("To other words as near", verdicts.exact(head.control), control=True),
        ]
    report = evidence(
        ranking_headline(ranking),
        Bars("Attention to the term's earlier pieces", bars, ".0%") if bars else None,
        notes=[HEAD],
        rows=[
            {
                "Head": str(head.which).capitalize(),
                "To earlier pieces": head.within,
                "To other words": head.control,
                "Difference": Estimate(head.score, head.low, head.high).written(".0%"),
            }
            for head in best
        ],
        link=link,
    )
    advice = "Ask the model about the term before you rely on it, or explain it in the prompt."
    return Weighed("note" if best and not ranking.winners else "ordinary", report, advice)


def _of_term(heads: Heads, placed: list[TermSentence], model: str) -> Heads:
    """The same weights, with the term's own words as the only split ones.

    Otherwise a head would get credit for joining some other word of the sentences.
    """
    text = " ".join(sentence.text for sentence in placed)
    result, axis = tokenize(text, model), heads.rows
    lead = next(at for at in range(len(axis.ids)) if at not in axis.added)
    own = []
    for sentence in placed:
        at = text.index(sentence.text) + sentence.start
        for match in re.finditer(r"\S+", sentence.text[sentence.start : sentence.end]):
            word = TermSentence(text, at + match.start(), at + match.end()).term(result)
            own.append(word._replace(tokens=tuple(lead + index for index in word.tokens)))
    taken = {index for word in own for index in word.tokens}
    rest = [w._replace(tokens=(i,)) for w in axis.words for i in w.tokens if i not in taken]
    axis = replace(axis, words=tuple(sorted([*own, *rest], key=lambda word: word.tokens)))
    return replace(heads, rows=axis, columns=axis, helpers=())


def languages(term: str, progress: Progress = silent) -> Weighed:
    """The words of any language that multilingual BERT puts nearest to the term."""
    model = catalog.MULTILINGUAL_MODEL
    words = _candidates(term, model, part(progress, 0, 0.3))
    plain = [word for word in CONTROLS if word != term]
    found = directions([term, *words], model, part(progress, 0.3, 1))
    cosines = {word: (found[word] * found[term]).sum(-1) for word in (*words, *plain)}
    nearest = sorted(words, key=lambda word: -cosines[word].mean())[:_NEIGHBOURS]
    by_layer = np.array([cosines[word] for word in plain])
    control = _best_by_chance(by_layer.mean(1), len(words))
    means = {word: float(cosines[word].mean()) for word in nearest}
    lines = [Line(word, cosines[word].tolist()) for word in nearest[:3]]
    lines.append(Line("everyday words", by_layer.mean(0).tolist(), control=True))
    headline = (
        f"In multilingual BERT, no word is clearly nearer to “{term}” than everyday words are."
    )
    if near := [word for word in nearest if means[word] > control.high + verdicts.ROUNDING]:
        third = round(means[near[:3][-1]], 2)
        named = [word for word in near if round(means[word], 2) >= third]
        headline = (
            f"In multilingual BERT, “{term}” is nearest to {quoted(named)}, with a likeness of up "
            f"to {means[near[0]]:.2f}. An everyday word could reach {control.high:.2f} by chance."
        )
    report = evidence(
        headline,
        Bars(
            "Likeness, averaged over the layers",
            [
                *(Bar(word, verdicts.exact(mean)) for word, mean in means.items()),
                Bar("Everyday words", control, control=True),
            ],
        ),
        more=[Chart("layers", Layers(f"Likeness to {term}", lines), "Likeness in each layer")],
        notes=[COSINE],
        rows=[
            {
                "Word": word,
                "Likeness": mean,
                "At the input": float(cosines[word][0]),
                "At the last layer": float(cosines[word][-1]),
            }
            for word, mean in means.items()
        ],
        link=link_to("lessons", lesson="languages"),
    )
    return Weighed("ordinary", report)


def _best_by_chance(controls: np.ndarray, tries: int) -> Estimate:
    """The controls' mean, with the range that all of so many tries stay in, 95 times in 100."""
    reach = NormalDist().inv_cdf(1 - 0.025 / tries) * float(controls.std(ddof=1))
    middle = float(controls.mean())
    return Estimate(middle, middle - reach, middle + reach)


def _candidates(term: str, model: str, progress: Progress) -> list[str]:
    """The words whose input rows are nearest to the mean of the term's, except its own pieces."""
    embeddings = open_embeddings(model, progress)
    tok, matrix = embeddings.tokenizer, embeddings.input
    own = pieces(term, tok)
    direction = geometry.shared_direction(matrix.rows(own))
    nearness = np.concatenate([geometry.cosines(rows, direction) for _, rows in matrix.chunks()])
    found: dict[str, str] = {}
    for token_id in np.argsort(-nearness).tolist():
        word = whole_word(token_id, tok)
        if word and word.lower() not in term.lower():
            found.setdefault(word.lower(), word)
        if len(found) == CANDIDATES:
            break
    return list(found.values())
