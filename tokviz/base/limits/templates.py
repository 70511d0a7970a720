"""Templates."""

from tokviz.base.limits.limit import MIB, Limit

TEMPLATE = Limit("Template", 200_000, "characters", "Move long text into a slot.", shared=50_000)
TEMPLATE_SLOTS = Limit("Template", 1_000, "slots", "Join some of them into one.")
TEMPLATE_VALUES = Limit("Values", 200_000, "rows", "Check a sample of them.", shared=20_000)
FILLED_PROMPTS = Limit(
    "Filled prompts", 100_000_000, "characters", "Use fewer or shorter values.", shared=5_000_000
)
ANSWERS = Limit("Answers", 100, "answers", "Merge some labels.", shared=20)
ANSWER_LENGTH = Limit("Answer", 200, "characters", "Use a word or a short phrase.")
CHAT_TEMPLATE = Limit("Chat template", 200_000, "characters", "Check that it is a chat template.")
JINJA_STEP = Limit("Jinja for one prompt", 2, "seconds", "Look for a loop that does not end.")
CHAT_TIME = Limit(
    "Jinja for a batch of prompts", 10, "seconds", "Look for a loop that does not end.", shared=5
)
CHAT_MEMORY = Limit(
    "Running Jinja", 512 * MIB, "bytes", "Look for a text that grows without bound."
)
REQUEST_DEPTH = Limit("Messages in JSON or YAML", 100, "levels", "Nest them less deeply.")
YAML_SIZE = Limit(
    "YAML with its aliases written out", 1_000_000, "characters", "Repeat less with aliases."
)
TEMPLATE_FILES = Limit("Checking templates", 2_000, "files", "Name a smaller folder.")
LOCK_FILE = Limit("Lock", 20_000_000, "characters", "Check that it is a lock.", shared=2_000_000)
