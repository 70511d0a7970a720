"""Every page."""

from tokviz.base.limits.limit import MIB, Limit

TEXT = Limit("Text", 2_000_000, "characters", "Split it, or use `tokviz corpus` for whole files.")
PAGE_TEXT = Limit("Text on a page", 200_000, "characters", "Shorten it, or use the Corpus page.")
TOKENIZERS = Limit("Tokenizers side by side", 6, "tokenizers", "Remove one.")
PRIVATE_TOKENIZERS = Limit(
    "Uploaded and trained tokenizers", 12, "tokenizers", "Open a new tab to start afresh."
)
UPLOAD = Limit(
    "Uploaded file", 200 * MIB, "bytes", "Use a sample, or the command line.", shared=20 * MIB
)
LINK = Limit("Share link", 6_000, "characters", "Shorten the text, or share an export.")
QUEUE = Limit("Work in the queue", 32, "jobs", "Try again in a minute.")
JOB_TIME = Limit("One job", 3_600, "seconds", "Ask for less, or use the command line.", shared=300)
