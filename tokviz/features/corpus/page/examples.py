"""The files that the Corpus page opens on. Their text is model-written."""

import re
from collections.abc import Callable

from tokviz.base.paths import asset_text
from tokviz.files.tables import DataFile

# What was done to the example's serving text: {URL value: (words, change)}.
MISHAPS: dict[str, tuple[str, Callable[[str], str]]] = {
    "spaces": ("Written with no-break spaces", lambda text: text.replace(" ", "\xa0")),
    "lowercase": ("In lower case", str.lower),
    "none": ("Left as it is", str),
}


def messages() -> DataFile:
    """Messages to a shop, each in five languages."""
    return DataFile(asset_text("samples/messages.csv").encode(), "messages.csv")


def conversations() -> DataFile:
    """A shop's assistant at work. One answer is empty, and one runs long."""
    return DataFile(asset_text("samples/conversations.jsonl").encode(), "conversations.jsonl")


def halves(mishap: str) -> tuple[DataFile, DataFile]:
    """Every other sentence of one text for training, and the rest, after a mishap, for serving."""
    sentences = re.split(r"(?<=[.?!]) |\n", asset_text("samples/training.txt").strip())
    served = map(MISHAPS[mishap][1], sentences[1::2])
    return (
        DataFile("\n".join(sentences[::2]).encode(), "train.txt"),
        DataFile("\n".join(served).encode(), "serve.txt"),
    )
