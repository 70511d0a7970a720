"""Entities that a model finds, merged from its pieces."""

import streamlit as st

from tokviz.base import catalog, limits
from tokviz.features.inputs import labels as render
from tokviz.features.inputs.ner.merging import MERGES, UNMERGED, Recognition
from tokviz.features.inputs.page import strip
from tokviz.ui import frame, jobs, say, state
from tokviz.ui.editor import text_box
from tokviz.ui.model_picker import pick_model

_TEXT = "Siobhán O'Neill left Coca-Cola for AT&T in Ouagadougou."
_QUICK = 2_000  # characters
_METHOD = """
The model gives every token a probability for each label. A word then takes the label of its
**first** token, of its surest token (**max**), or of the **mean** of its tokens' probabilities.
With **none**, each token stands alone, and a name can fall apart. An entity's score is the mean
over its words. A text past the model's context is read in overlapping windows.

**Slicing** takes an entity's characters from your own text, by the offsets of its first and last
token. **Decoding** rebuilds text from ids alone. Ids do not record spaces round punctuation, or
whatever the tokenizer lower-cased, stripped or did not know, so decoding has to guess.
"""


def section() -> None:
    """The whole Entities section."""
    model = pick_model(["token-classification"], catalog.NER_MODEL, name="ner")
    text = text_box("Text", _TEXT, lines=2)
    ways = [*MERGES, UNMERGED]
    merge = st.radio(
        "Merge a word's pieces by", ways, horizontal=True, **state.bind("merge", ways[0], ways)
    )
    with st.container(), say.errors():
        limits.NER_TEXT.check(len(text))
        if model:
            work: jobs.Work[Recognition] = jobs.Work(
                "tokviz.features.inputs.ner.run:recognize", text, model
            )
            # Once the model is loaded, a short text is quick enough to follow the typing.
            ask = st.session_state.get(state.key("ner_loaded")) != model or len(text) > _QUICK
            label = f"Find entities (about {10 + len(text) // 2000} s)"
            if found := jobs.run_when_asked(work, label, ask=ask):
                st.session_state[state.key("ner_loaded")] = model
                draw(found, merge)
    frame.method(_METHOD)


def draw(found: Recognition, merge: str) -> None:
    """The entities in the text, every way of merging, and slicing beside decoding."""
    say.headline(found.headline(merge))
    html = render.recognition_html(found, merge)
    strip.draw(html, "entities")
    strip.download(html, "entities", "Entities")
    frame.table(render.entity_rows(found, merge), "entities")
