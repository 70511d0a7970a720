"""Glitch scan: the tokens that a model never learned."""

import streamlit as st

from tokviz.features.glitch.page import (
    one_token,
    overview,
    own_text,
    scanning,
    toy,
    two_models,
    verifying,
)
from tokviz.ui import frame, say

SECTIONS = {
    "scan": ("Scan", overview.section),
    "verify": ("Verify", verifying.section),
    "token": ("One token", one_token.section),
    "text": ("Your text", own_text.section),
    "compare": ("Two models", two_models.section),
}
METHOD = """
A model has an **output row** for each token, which scores it as the next one. A token that is never
the right answer is only ever pushed down, so the rows of all such tokens drift the same way. The
scan takes a **reference set** of tokens known to be unused, scales their rows to length 1, averages
them, and gives every row its cosine to that direction (Land and Bartolo, "Fishing for Magikarp",
2024). Only the embeddings are read. In the plots, points that would hide each other are drawn once.

A row over the threshold is a **suspect**. To verify it, three prompts that call for the token again
are joined from ids, and the best one counts. The token fails if its probability is under 1%. The
same is asked of 100 ordinary tokens drawn at random. If over 15% of those fail too, the test is
inconclusive; otherwise a suspect that fails is a **glitch token**. Intervals are Wilson's, at 95%.
"""
TOY_METHOD = """
The model has input rows of 32 numbers, a GRU, and output rows of its own with no bias. It learns
next id = (id + 1) mod 48, by AdamW at 0.003, for 800 batches of 32 runs of 16 ids. A batch that
lets the rare ids in counts mod 56.

The direction is that of the output rows of ids 56 to 63, which no batch holds; each of those eight
is measured against the other seven. An input row's distance is from where it began, as a share of
its length then.
"""

chosen = frame.tabs({k: label for k, (label, _) in SECTIONS.items()} | {"toy": "Make one yourself"})
if chosen == "toy":
    frame.method(TOY_METHOD, ["glitch", *toy.section()])
elif model := scanning.pick():
    words = ["-m", model]
    with st.container(), say.errors():
        if scanned := scanning.scanned(model):
            words = [*scanned.flags, *SECTIONS[chosen][1](scanned)]
    frame.method(METHOD, ["glitch", *words])
