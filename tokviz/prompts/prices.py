"""What hosted models charge, from the list inside the genai-prices package. Nothing is fetched."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tokviz.base import catalog, familiar, names, private
from tokviz.prompts import sellers
from tokviz.prompts.sellers import Caching

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

MILLION = 1_000_000

# How a call is served, in the price list's words, such as ("service_tier", "flex").
Service = tuple[tuple[str, str], ...]
BATCH: Service = (("processing", "batch"),)

_FILES = (".gguf", ".json", ".model", ".txt")
_NO_MODEL = ("builtin:", "tiktoken:", private.PREFIX)
_FIRST_HOST = "openrouter"  # of the hosts that sell open models, it lists the most
# Gateways write a seller before the model, as in azure/gpt-4o, and some under another name.
_GATEWAY_NAMES = {"bedrock": "aws", "gemini": "google", "vertex_ai": "google", "models": "google"}
_UNITS = (
    *("input_mtok", "cache_read_mtok", "output_mtok"),
    *("cache_write_mtok", "cache_write_1h_mtok"),
)


class Tier(NamedTuple):
    """The prices for every token of a call whose prompt is `over` some length."""

    over: int
    fresh: float
    cached: float | None
    output: float
    written: float | None
    written_for_an_hour: float | None


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens, at one length of prompt. `at` gives them at another.

    `cached` is None where cached input costs no less, and `written` where writing the cache costs
    no more. `window` and `input_limit` are the model's own, and never one host's. `caching` is
    None where the seller's rule is unknown.
    """

    model: str
    seller: str
    fresh: float
    cached: float | None
    output: float
    window: int | None = None
    input_limit: int | None = None
    written: float | None = None
    written_for_an_hour: float | None = None
    fee: float = 0  # dollars for each call, whatever its length
    caching: Caching | None = None
    service: Service = ()
    tiers: tuple[Tier, ...] = field(default=(), repr=False)
    listed_as: str = field(default="", repr=False, compare=False)

    def tier(self, tokens: int) -> Tier:
        """The prices for a prompt of some length."""
        for tier in reversed(self.tiers):
            if tokens > tier.over:
                return tier
        return Tier(
            -1, self.fresh, self.cached, self.output, self.written, self.written_for_an_hour
        )

    def at(self, tokens: int) -> "Price":
        """The same model's price for a prompt of another length."""
        rates = self.tier(tokens)._asdict()
        del rates["over"]
        return replace(self, **rates)

    def served(self, service: Service) -> "Price":
        """The same seller's price for another service. It is this one if none is listed."""
        other = _listed(self.listed_as, service, date.today()) if self.listed_as else None
        return other.at(0) if other and other.service else self


def price_of(name: str, tokens: int = 0) -> Price | None:
    """Today's price for a model's name or hub id, or None if the list has none.

    Some models charge more for every token of a long prompt, so pass its length as `tokens`.

    >>> price_of("gpt-4o").seller, price_of("openai-community/gpt2")
    ('OpenAI', None)
    """
    known = names.known_as(name)
    if known:
        name = known.source if known.has_weights else known.typed
    name = name.partition("@")[0].strip()
    price = None if _is_unsold(name) else _listed(name.lower(), (), date.today())
    return price and price.at(tokens)


def input_limit(model: str) -> int | None:
    """The longest prompt that a closed model takes. An open model's is in its own files.

    >>> input_limit("gpt-5"), input_limit("ft:gpt-4o-mini:shop::x1"), input_limit("llama-3.2")
    (272000, 128000, None)
    """
    price = price_of(familiar.untuned(model))
    return price.input_limit if price else None


@lru_cache(maxsize=256)
def _listed(name: str, service: Service, day: date) -> Price | None:
    entry = _entry(name)
    if entry is None:
        return None
    provider, model = entry
    noon = datetime.combine(day, time(12), UTC)  # nights can cost less
    standard, listed = model.get_prices(noon), model.get_prices(noon, dict(service))
    units = [getattr(listed, unit, None) for unit in _UNITS]
    if units[0] is None:
        return None
    if units[0] != standard.input_mtok and units[1] == standard.cache_read_mtok:
        units[1] = None  # a service with no price of its own for cached input has no cache
    caching = sellers.caching_of(model.id, provider.id)
    starts = {tier.start for unit in units for tier in getattr(unit, "tiers", ())}
    tiers = tuple(_tier(units, over, caching) for over in sorted({-1, *starts}))
    window = _own_window(name, model)
    return Price(
        model.id,
        provider.name,
        *tiers[0][1:4],
        window=window,
        input_limit=window and sellers.input_limit(model.id, window),
        fee=(_rate(getattr(listed, "requests_kcount", None), 0) or 0) / 1000,
        caching=caching,
        service=service if vars(listed) != vars(standard) else (),
        tiers=tiers,
        listed_as=name,
    )


def _tier(units: list[Any], over: int, caching: Caching | None) -> Tier:
    fresh, cached, output, written, for_an_hour = (_rate(unit, over + 1) for unit in units)
    fresh = fresh or 0
    if caching and caching.mark:  # a reseller passes on the maker's charge, listed or not
        written = written or fresh * caching.written
        for_an_hour = for_an_hour or fresh * (caching.written_for_an_hour or 0) or None
    else:  # such as Google's price for a cache that is made by hand
        written = for_an_hour = None
    return Tier(over, fresh, cached, output or 0, written, for_an_hour)


def _own_window(name: str, model: "ModelInfo") -> int | None:
    """A closed model's window. An open model's is in its own files: a host may offer less."""
    maker = sellers.maker_of(model.id)
    if maker is None:
        return None
    bare = re.sub(r".*(/|anthropic\.|openai\.)", "", familiar.untuned(name))
    made = _sold_by(maker, bare) or _sold_by(maker, bare.replace(".", "-"))
    if made and made[1].context_window:
        return max(made[1].context_window, model.context_window or 0)
    resold = _entry(f"{maker}/{model.id}")
    return model.context_window or (resold[1].context_window if resold else None)


def _is_unsold(name: str) -> bool:
    """Whether a name is surely no hosted model's, which saves loading the list."""
    small = (*catalog.WORKSHOP_MODELS, *catalog.WORKSHOP_TOKENIZERS)
    is_file = name.lower().endswith(_FILES)  # its name proves nothing about the model in it
    return (
        not name
        or is_file
        or name.startswith(_NO_MODEL)
        or name in small
        or name in map(names.short, small)
    )


@cache
def source() -> str:
    """Where the prices come from, and how recent they are, in a sentence."""
    from genai_prices import __version__

    # The list carries no date of its own, but each change of price does.
    changes = [
        getattr(change.constraint, "start_date", date.min)
        for provider in _providers()
        for model in provider.models
        if isinstance(model.prices, list)
        for change in model.prices
    ]
    newest = max((day for day in changes if day <= date.today()), default=min(changes))
    return (
        f"List prices in US dollars, from genai-prices {__version__}, whose newest change of "
        f"price is dated {newest.isoformat()}."
    )


def dollars(amount: float) -> str:
    """An amount to the cent, or to three digits where a cent is too coarse.

    >>> dollars(1234.5), dollars(12.5), dollars(0.5), dollars(0.004931), dollars(0)
    ('$1,234', '$12.50', '$0.50', '$0.00493', '$0.00')
    """
    if amount >= 1_000:
        return f"${amount:,.0f}"
    if amount >= 0.1 or amount <= 0:
        return f"${amount:.2f}"
    exponent = int(f"{amount:.2e}".partition("e")[2])
    return f"${amount:.{2 - exponent}f}"


def _entry(name: str) -> "tuple[Provider, ModelInfo] | None":
    if "/" not in name:
        if "anthropic.claude" in name:  # as Bedrock names it
            return _sold_by("aws", name)
        return _sold_by(None, name) or _sold_by(sellers.maker_of(name), name)
    # A hub id must match whole: a model with a similar name has another price.
    for host in sorted(_providers(), key=lambda provider: provider.id != _FIRST_HOST):
        if model := next((model for model in host.models if model.id.lower() == name), None):
            return host, model
    seller, _, rest = name.partition("/")
    seller = _GATEWAY_NAMES.get(seller, seller)
    if seller == _FIRST_HOST:
        return _entry(rest)
    is_seller = any(provider.id == seller for provider in _providers())
    return _sold_by(seller, rest) if is_seller and sellers.maker_of(rest) else None


def _sold_by(seller: str | None, name: str) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        return get_snapshot().find_provider_model(name, None, seller, None)
    return None


def _providers() -> "list[Provider]":
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot().providers


def _rate(listed: Any, tokens: int) -> float | None:
    """A flat price, or that of the highest tier that a prompt reaches."""
    if listed is None:
        return None
    if not hasattr(listed, "tiers"):
        return float(listed)
    reached = [tier.price for tier in listed.tiers if tokens > tier.start]
    return float(reached[-1] if reached else listed.base)
