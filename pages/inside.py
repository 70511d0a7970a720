"""Inside the tokenizer: stages, merges, matches, lattices, other splits, and training."""

from tokviz.features.inside.page import sections, training
from tokviz.ui import frame, say

TABS = {
    "steps": "Steps",
    "stages": "Stages",
    "splits": "Other splits",
    "train": "Train",
}
SECTIONS = {"steps": sections.steps, "stages": sections.pipeline, "splits": sections.splits}
METHODS = {
    "steps": """
The libraries give only the result, so tokviz runs each algorithm again from the tokenizer's own
file, and shows the steps only if they end in the library's ids. A `·` is a space, and `⟨F0⟩` is
one byte of a character.

- **BPE** joins the two neighbours with the lowest **rank**, again and again. Rank 0 is the first
  merge that training learned. The order is frozen, so it can miss a shorter split.
- **WordPiece** takes the longest entry that the rest of the word begins with, and never goes back.
- **Unigram** gives every entry a **score**, the log of its probability. Of all the ways to spell
  the word, it takes the one whose scores sum highest.
""",
    "stages": """
Each row is what the tokenizer's own library hands to its next stage. Added tokens, such as `[SEP]`,
are cut out first and pass through whole. The decoder is given the model stage's ids, without the
start and end tokens. A `·` is a space. **Vocabulary pieces** shows the text as the library holds
it, with marks such as `Ġ` and `▁`.
""",
    "splits": """
Inference always gives the **usual** split. Some models are trained on others too, drawn like this:

- **BPE dropout** (Provilkov and others, 2020): each merge that comes up is skipped with the given
  chance, and merging stops when all are skipped. tokviz follows the tokenizers library, which
  retries skipped merges more often than the paper does.
- **Unigram sampling** (Kudo, 2018): a split is drawn in proportion to its probability to the power
  α. Its **exact** chance can be computed, and is the figure in the finding.

Bars carry 95% intervals, and the same seed gives the same draws. This shows what a sampler would
give, not whether a model was trained with one.
""",
    "train": """
Your text is cut into sentences, and every fifth distinct one is **held out**. The tokenizers
library trains each algorithm on the rest, at up to six sizes. The one that you take away is the
largest of those. A trainer that runs out of things to learn stops below the size asked for.

The three recipes differ in more than the algorithm: this WordPiece ignores case, and only this BPE
never meets an unknown character. A low count is not good news when tokens are unknown.
""",
}

tab = frame.tabs(TABS)
command: list[str] = []
with say.errors():
    if tab == "train":
        training.section()
    else:
        command = SECTIONS[tab](*sections.inputs())
frame.method(METHODS[tab], command)
