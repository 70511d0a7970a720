"""`tokviz prefetch`: download now what a workshop will need with no network."""

import argparse
import sys

from tokviz.base import catalog, names, phrases, settings
from tokviz.base.errors import HubError, TokvizError
from tokviz.base.hub import Repo, newest
from tokviz.cli import output
from tokviz.models.info import describe, download
from tokviz.tokens.loading import load_tokenizer, tokenizer_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """What to download."""
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="tokenizers and models (default: all that the pages and lessons suggest)",
    )
    parser.add_argument("--no-weights", action="store_true", help="download only the tokenizers")


def run(args: argparse.Namespace) -> int:
    """Download each name in turn. One that fails is named, and does not stop the rest."""
    wanted = list(dict.fromkeys(args.names or settings.allow_list()))
    failed = []
    for name in wanted:
        suggested_alone = (
            name in catalog.WORKSHOP_TOKENIZERS and name not in catalog.WORKSHOP_MODELS
        )
        weights = not args.no_weights and bool(args.names or not suggested_alone)
        try:
            output.say(f"{name}: {_fetch_newest(name, weights)}")
        except TokvizError as error:
            if name.startswith("tiktoken:") and not args.names:
                output.say(f"{name}: left out, as no page needs it. {error}")
            else:
                failed.append(str(error))
                if len(wanted) > 1:
                    output.say(f"{name}: failed. {error}")
        sys.stdout.flush()
    if len(failed) > 1:
        failed[0] += f" {phrases.count(len(failed) - 1, 'other name')} failed too."
    if failed:
        raise TokvizError(failed[0])
    return 0


def _fetch_newest(name: str, weights: bool) -> str:
    """The cache moves to a newer commit only once all of its files are here."""
    with newest(name) as update:
        ready = _fetch(name, weights)
    if update.behind and update.latest:
        repo = Repo(names.resolve(name))
        repo.cache.remember_commit(repo.revision, update.latest, move=True)
        return f"{ready}, updated to commit {update.latest[:12]}"
    return f"{ready}; not checked for updates ({update.failure})" if update.failure else ready


def _fetch(name: str, weights: bool) -> str:
    load_tokenizer(name)
    tokenizer_folder(name)
    if not weights or names.resolve(name).kind not in ("hub", "folder"):
        return "tokenizer ready"
    try:
        info = describe(name)
    except HubError:
        raise
    except TokvizError as error:
        return f"tokenizer ready, without a model. {error}"
    if info.to_download:
        output.say(f"{name}: downloading {phrases.size(info.to_download)}")
    download(name, output.progress_line())
    return f"tokenizer and model ready ({phrases.size(info.size)})"
