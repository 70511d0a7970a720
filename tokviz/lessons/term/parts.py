"""The sections of a term report, in the order that they run: the fast ones first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tokviz.base import catalog, limits, names
from tokviz.base.errors import HubError, TokvizError
from tokviz.lessons.experiments import EXPERIMENTS
from tokviz.lessons.runner import naming_downloads
from tokviz.lessons.sentences import checked_term
from tokviz.lessons.term import behaviour, spelling, vocabulary
from tokviz.lessons.term.sections import Section, Weighed
from tokviz.render.report import Report
from tokviz.tokens.loading import load_each, load_tokenizer
from tokviz.tokens.tokenizer import Tokenizer

TEMPLATE = 'Product: {term}\nWrite a headline about "{term}".\nHeadline:'
OTHER_VERSION = "FacebookAI/roberta-base"


@dataclass(frozen=True)
class TermRequest:
    """`tokenizers` begins with the model's own, or with what stands in for it."""

    term: str
    model: str
    tokenizers: tuple[str, ...]
    template: str = TEMPLATE
    other: str = OTHER_VERSION


@dataclass(frozen=True)
class Part:
    """How to make a section. `arguments` takes from a request only what the section depends on.

    `needs` gives the downloads of a section that is not done with the request's tokenizers alone.
    """

    title: str
    make: Callable[..., Weighed]
    arguments: Callable[[TermRequest], tuple[Any, ...]]
    method: str
    needs: Callable[[TermRequest], list[str]] = lambda request: []


def _on_tokenizer(request: TermRequest) -> tuple[str, str]:
    return request.term, request.tokenizers[0]


def _on_model(request: TermRequest) -> tuple[str, str]:
    return request.term, request.model


def _model(request: TermRequest) -> list[str]:
    return [request.model]


PARTS = {
    "splits": Part(
        "Splits",
        spelling.splits,
        lambda request: (request.term, request.tokenizers),
        "The term after a space, beside as many characters of ordinary English. It needs attention "
        "if the model's tokenizer loses part of it, and is worth knowing if it takes "
        f"{spelling.COSTLY} times as many tokens.",
    ),
    "variants": Part(
        "Other spellings",
        spelling.respelled,
        _on_tokenizer,
        "The term in other cases, Unicode forms and punctuation. It needs attention if it holds an "
        "invisible or look-alike character, and is worth knowing if a variant takes fewer tokens.",
    ),
    "template": Part(
        "In a template",
        spelling.in_template,
        lambda request: (*_on_tokenizer(request), request.template),
        "The template check, with the term in every slot, then with an ordinary word to compare. "
        "It needs attention if only the term gives a warning, and is worth knowing if its token "
        "count depends on its place.",
    ),
    "twins": Part(
        "Tokens like its pieces",
        vocabulary.twins,
        _on_tokenizer,
        "Entries that differ from a piece only in case, a space, a Unicode form or a look-alike. "
        "It is worth knowing if a piece with letters has a look-alike.",
    ),
    "sharing": Part(
        "Words that share its pieces",
        vocabulary.sharing,
        lambda request: (request.term, request.tokenizers),
        "Words from the chosen vocabularies and the sample text, in three cases, split by the "
        "model's tokenizer. Training on the term also trains the pieces that they share.",
    ),
    "glitch": Part(
        "Untrained pieces",
        behaviour.glitch,
        _on_model,
        "How like the model's unused tokens each piece is, by the cosine of their rows of numbers. "
        "It needs attention if a piece is over the scan's limit. The Glitch scan page can test it.",
        _model,
    ),
    "heads": Part(
        "Joining its pieces",
        behaviour.heads,
        _on_model,
        f"In {behaviour.HEAD_SENTENCES} sentences with the term, the attention from a word's later "
        "pieces to its earlier ones, minus that at the same distances across words. It is worth "
        "knowing if no head clearly joins the pieces.",
        _model,
    ),
    "position": Part(
        "Late in a prompt",
        behaviour.position,
        _on_model,
        "How much more or less likely the term gets when the unrelated text in front of it grows "
        "from a few lines to a long prompt, beside whole words in the same sentences. It is worth "
        "knowing if the term changes more.",
        _model,
    ),
    "drift": Part(
        "Side effects of training",
        behaviour.drift,
        _on_model,
        f"{EXPERIMENTS['drift'].plan} It needs attention if text with the pieces suffers more.",
        _model,
    ),
    "languages": Part(
        "Similar words in any language",
        behaviour.languages,
        lambda request: (request.term,),
        f"The {behaviour.CANDIDATES} words whose rows of numbers in multilingual BERT are nearest "
        "to the term's, ranked by likeness to it in English sentences, beside everyday words.",
        lambda request: [catalog.MULTILINGUAL_MODEL],
    ),
    "version": Part(
        "Another tokenizer version",
        vocabulary.other_version,
        lambda request: (*_on_tokenizer(request), request.other),
        "The term's ids under a second tokenizer, read as the model's own tokenizer would. It "
        "needs attention if they differ.",
        lambda request: [request.other],
    ),
}
ON_REQUEST = ("drift", "languages", "version")
USUAL = tuple(name for name in PARTS if name not in ON_REQUEST)


def plan(
    term: str,
    model: str | None,
    tokenizers: Sequence[str] | None = None,
    template: str = TEMPLATE,
    other: str = OTHER_VERSION,
) -> TermRequest:
    """Check a request. With no network, built-in tokenizers stand in for those not here.

    By default the term is compared under the usual tokenizers, or as many of them as load.
    With no model, the first tokenizer leads.
    """
    term = checked_term(term)
    limits.TOKENIZERS.check(len(tokenizers or ()))
    spelling.term_template(template)
    if tokenizers is None:
        loaded = load_each(list(filter(names.allowed, catalog.DEFAULT_TOKENIZERS)))
        usable = [name for name, tok in loaded.items() if isinstance(tok, Tokenizer)]
        tokenizers = usable or catalog.BUILTIN_TOKENIZERS
    for name in tokenizers:
        load_tokenizer(name)
    try:
        own = [] if model is None else [load_tokenizer(model).name]
    except HubError as error:
        if not error.unreachable:
            raise
        own = []
    chosen = tuple(dict.fromkeys([*own, *tokenizers])) or catalog.BUILTIN_TOKENIZERS
    return TermRequest(term, model or "", chosen, template, other)


def make_section(
    name: str,
    request: TermRequest,
    call: Callable[[Callable[..., Weighed], tuple[Any, ...]], Weighed],
) -> Section:
    """One section, or why there is none. `call(make, arguments)` does the work."""
    part = PARTS[name]
    try:
        with naming_downloads(part.needs(request) or request.tokenizers, "This section"):
            weighed = call(part.make, part.arguments(request))
    except TokvizError as error:
        weighed = Weighed("failed", Report(str(error)))
    advice = "" if weighed.weight == "ordinary" else weighed.advice
    return Section(
        name, part.title, part.method, weighed.weight, weighed.report, advice, weighed.cleared
    )
