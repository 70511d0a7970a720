"""Inside the tokenizer: merges, matches, lattices, stages, other splits, and training."""

from tokviz.features.inside.page import following, training
from tokviz.ui import frame

tab = frame.tabs({"steps": "Step by step", "splits": "Other splits", "train": "Train your own"})
if tab == "train":
    training.section()
elif tab == "splits":
    following.splits(*following.inputs())
else:
    following.steps_and_stages(*following.inputs())
