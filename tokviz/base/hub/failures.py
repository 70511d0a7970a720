"""Why a request to the hub failed, in words."""

from tokviz.base import limits, names
from tokviz.base.errors import HubError

# What a page that stands in for the hub causes: HTML for JSON, no hub headers, a wrong certificate.
_STAND_IN = ("JSONDecodeError", "FileMetadataError", "SSLCertVerificationError", "TooManyRedirects")
_CUT_OFF = ("RemoteProtocolError", "ReadError", "ChunkedEncodingError", "DecodingError")
_WRONG_BYTES = ("Consistency check failed", "Hash mismatch")


def login_page(name: str) -> HubError:
    """Something answered, and it was not the hub."""
    return HubError(
        f"A Wi-Fi login page or a proxy answered in place of the hub, and {name} is not cached. "
        "Log in to the network in a browser, then try again.",
        "intercepted",
    )


def broken_download(name: str) -> HubError:
    """Some of a file came, but not all."""
    return HubError(
        f"The download of {name} broke off, or arrived damaged. Check the connection, and try "
        "again.",
        "broken",
    )


def explain(error: BaseException, name: str) -> HubError:
    """Tell a typo, a gate, a refusal, a login page, a broken line and no network apart.

    The libraries wrap all of these in one exception, so the whole chain of causes is read. Their
    own text is left out, as it can hold addresses and request headers.
    """
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    kinds = " ".join(kind.__name__ for link in chain for kind in type(link).__mro__)
    statuses = {getattr(getattr(link, "response", None), "status_code", 0) for link in chain} - {0}
    login = "log in with `hf auth login` or set HF_TOKEN"
    advice = names.advice(name) if statuses & {401, 403, 404} else None
    if "GatedRepoError" in kinds:
        model = names.known_as(name)
        steps = advice if model and advice else f"Accept its terms on the hub, then {login}."
        return HubError(f"{name} is gated. {steps}", "gated")
    if "RevisionNotFoundError" in kinds:
        return HubError(f"{name} names no revision that exists. Check the part after @.", "missing")
    if statuses & {302, 303, 307, 407, 511} or any(word in kinds for word in _STAND_IN):
        return login_page(name)
    if statuses & {401, 404}:
        advice = advice or f"Check the spelling; if it is private, {login}."
        return HubError(f"{name} was not found on the hub. {advice}", "missing")
    if 403 in statuses:
        advice = advice or f"Check the spelling; if it is gated or private, {login}."
        return HubError(f"The hub refused access to {name}. {advice}", "refused")
    if statuses:
        return HubError(
            f"The server answered with status {max(statuses)} for {name}. Try again later.",
            "refused",
        )
    wrong_bytes = any(words in str(link) for link in chain for words in _WRONG_BYTES)
    if wrong_bytes or any(word in kinds for word in _CUT_OFF):
        return broken_download(name)
    if "Timeout" in kinds:
        return HubError(
            f"The server did not answer within {limits.HUB_WAIT.value} s, and {name} is not "
            f"cached. {limits.HUB_WAIT.remedy}",
            "silent",
        )
    if any(word in kinds for word in ("Connect", "Transport", "Offline", "LocalEntryNotFound")):
        return HubError(
            f"There is no network connection to download {name}, and it is not cached. "
            "Connect and try again, or use a local or built-in one.",
            "offline",
        )
    reason = error.strerror if isinstance(error, OSError) and error.strerror else None
    return HubError(
        f"{name} could not be downloaded ({reason or type(error).__name__}). "
        "Check the name and the free disk space, then try again."
    )
