"""How each section of the Position page is measured."""

_CURVES = """
**Loss** is the mean of minus the log-probability of the text's tokens, in nats: lower means less
surprised. **Prediction moved** (`divergence`) is the KL divergence of each token's predicted
distribution from that at offset 0. **States moved** (`drift`) is the cosine distance between the
hidden states behind those predictions, averaged over the layers.

A word's control is the text's single-token words, less the first word; the grey band is their
range. Rare words are also the ones that get split, so a difference does not show that the split
caused it. Masked and encoder-decoder models get the nearest measure to loss, named in the finding.
"""

METHODS = {
    "shift": """
The text's tokens get later position numbers, with nothing between. The start token stays at
position 0, so the text's first token sits at offset + 1. Moving the start token too is the
control: a model with learned positions can then lose its attention sink, while a rotary model,
which sees only distances, does not change at all. No model meets such a gap in training.
"""
    + _CURVES,
    "filler": """
The text follows so many tokens of unrelated prose, the last of them a line break. Each filler is
the same prose begun at another place, and the band is their range. The shipped prose is
model-written. This changes the context as well as the position; Shift changes position alone.
"""
    + _CURVES,
    "length": """
A **cut** is where truncation to the window ends, leaving room for the tokenizer's own start and
end tokens. The same window holds more text under one tokenizer than under another.

**Time** is the best of up to three passes through the model's layers, on this machine, with its
usual attention kernel. **Attention weights** are the bytes that all heads return when asked for
them; the usual kernel never holds them all at once. Only attention grows as n², so time grows
more slowly until the input is long. `tokviz position --cost` gives these figures.
""",
    "models": """
A word's **surprisal** is the sum over its tokens of minus log₂ of their probability. Words that
one token joins are counted together, and white space counts with the next word. Loss per token
cannot be compared across tokenizers, so totals and curves are in **bits per byte** of the text's
UTF-8. Lower means that the model found the text more predictable.
""",
    "variant": """
Spellings are compared by **total log-probability**, in nats, since a mean would flatter the one
with more, and easier, tokens. A token added at the end can only lower the total, so there the
next token says more. The share that **moves** is the total variation distance between
the two next-token distributions.

The **control** leaves the spelling alone and puts a few tokens of unrelated prose in front, with
several fillers. It shows how far the same figures move for a change that means nothing.
""",
}
