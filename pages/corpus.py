"""Corpus: tokenizers over whole files, and training text against serving text."""

from tokviz.features.corpus.page import measure, pipelines, skew
from tokviz.ui import frame

TASKS = {
    "measure": ("Pick a tokenizer", measure.draw),
    "skew": ("Training text against live text", skew.draw),
    "pipelines": ("Two ways to clean it", pipelines.draw),
}

TASKS[frame.tabs({name: label for name, (label, _) in TASKS.items()}, "task")][1]()
