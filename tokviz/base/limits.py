"""Every stated limit. `docs/limits.md` is written from this file, under the same headings."""

from dataclasses import dataclass

from tokviz.base import settings
from tokviz.base.errors import LimitError

MIB = 2**20


@dataclass(frozen=True)
class Limit:
    """The most of something that tokviz accepts; `shared` replaces it on a shared server."""

    what: str
    local: int
    unit: str
    remedy: str
    shared: int | None = None

    @property
    def value(self) -> int:
        """The limit now in force."""
        return self.shared if self.shared is not None and settings.shared() else self.local

    def check(self, amount: int, subject: str | None = None) -> None:
        """Refuse an amount past the limit. `subject` names the culprit, such as "Line 7"."""
        if amount > self.value:
            raise LimitError(
                f"{subject or self.what}: {amount:,} {self.unit} is over the limit of "
                f"{self.value:,}. {self.remedy}"
            )


# --- Every page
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

# --- Ask a model
PROMPT_TOKENS = Limit("A prompt to answer", 2_048, "tokens", "Shorten it.", shared=512)
ANSWER_TOKENS = Limit("An answer", 1_024, "tokens", "Ask for fewer.", shared=128)
SERVER_REPLY = Limit(
    "A model server's reply", 64 * MIB, "bytes", "Check that it is a model server."
)
SERVER_WAIT = Limit(
    "Wait for a silent model server",
    300,
    "seconds",
    "Try again, or use a smaller model.",
    shared=120,
)
QUIZ_QUESTIONS = Limit("A quiz", 5_000, "questions", "Use a sample of them.", shared=200)

# --- Files and corpora
FILE_LINE = Limit("One line of a file", 4 * MIB, "bytes", "Put each document on a line of its own.")
GZIP_SIZE = Limit("Unpacked gzip", 1024 * MIB, "bytes", "Unpack it first.", shared=50 * MIB)
GZIP_RATIO = Limit("Gzip that unpacks past 16 MiB", 200, "times its size", "Unpack it first.")
TABLE_TEXT = Limit(
    "Table or JSON array read whole",
    50_000_000,
    "characters",
    "Use a sample of its rows.",
    shared=10_000_000,
)
TABLE_COLUMNS = Limit("Columns of a table", 2_000, "columns", "Keep only the columns you need.")
WHOLE_FILE = Limit(
    "Workbook, or piped Parquet",
    512 * MIB,
    "bytes",
    "Save it as CSV, or give a Parquet file by its path.",
)
WORKBOOK_SIZE = Limit(
    "Unpacked Excel workbook", 512 * MIB, "bytes", "Save the sheet as CSV.", shared=50 * MIB
)
SHEET_CELLS = Limit(
    "Excel sheet, empty cells included",
    20_000_000,
    "cells",
    "Clear any stray cell far from the table, or save the sheet as CSV.",
    shared=2_000_000,
)
PARQUET_SIZE = Limit(
    "Unpacked Parquet that is uploaded or piped",
    1024 * MIB,
    "bytes",
    "Give its path to a command, or use a sample of its rows.",
    shared=50 * MIB,
)
FOLDER_FILES = Limit("Folder", 100_000, "files", "Name a folder inside it.")
GROUPS = Limit("Groups in a corpus", 500, "groups", "Group by a column with fewer values.")
SKEW_ROWS = Limit("Documents sampled for skew", 100_000, "documents", "Ask for fewer.")

# --- Fine-tuning
TUNED_MODEL = Limit(
    "Model to fine-tune",
    400_000_000,
    "parameters",
    "Choose a smaller one, such as distilbert/distilgpt2.",
    shared=140_000_000,
)
TUNING_STEPS = Limit("Fine-tuning", 200, "steps", "Ask for fewer.", shared=30)
TUNED_TERM = Limit("Term to fine-tune on", 60, "characters", "Use one word or a short name.")
TUNED_PIECES = Limit("Pieces of that term", 16, "tokens", "Use a shorter term.")
TUNING_SENTENCES = Limit("Sentences for fine-tuning", 64, "sentences", "Remove some.", shared=32)
TUNING_SENTENCE = Limit("Sentence for fine-tuning", 64, "tokens", "Shorten it.")
NEW_TOKENS = Limit("Tokens to add", 8, "terms", "Remove some.")

# --- Glitch scan
WEIGHTS_HEADER = Limit(
    "Header of a weights file", 100 * MIB, "bytes", "Check that it is a safetensors file."
)
EMBEDDINGS = Limit(
    "Embedding tensors", 32_768 * MIB, "bytes", "Scan a smaller model.", shared=2_048 * MIB
)
REFERENCE_ROWS = Limit("Reference set", 5_000, "ids", "A dozen unused tokens are enough.")
VERIFIED_TOKENS = Limit(
    "Suspects and controls to verify", 5_000, "tokens", "Verify fewer at a time.", shared=200
)

# --- Model inputs
INPUT_TEXT = Limit("Text for model inputs", 10_000, "characters", "Shorten it.")
INPUT_CELLS = Limit(
    "Grid of model inputs",
    20_000,
    "positions",
    "Use fewer texts, a smaller stride or another maximum length.",
)
CONLL_WORDS = Limit("CoNLL file", 2_000_000, "words", "Split the file.", shared=100_000)
CONLL_SENTENCE = Limit("CoNLL sentence", 20_000, "words", "Put an empty line between sentences.")
CONLL_TAGS = Limit(
    "Different tags in a CoNLL file", 2_000, "tags", "Check which column holds the tags."
)
NER_TEXT = Limit("Text for entity recognition", 50_000, "characters", "Shorten it.", shared=5_000)
# The library builds every window even when only the first is wanted, and a pair's multiply.
INPUT_WINDOWS = Limit("Truncation", 20_000, "windows", "Raise the maximum length, or cut the text.")

# --- Lessons and the term report
TERM = Limit("Term", 60, "characters", "Use one word or a short name.")
LESSON_INPUT = Limit("A lesson's input", 2_000, "characters", "Shorten it.")
LESSON_LINES = Limit("Lines in a lesson's input", 12, "lines", "Remove some.", shared=8)
LESSON_ROWS = Limit("Rows for a lesson", 2_000, "rows", "Ask for fewer.", shared=200)
LESSON_FILE = Limit("Lesson file", 20_000, "characters", "Check that it is a lesson.")
LESSON_FILES = Limit("Lessons in a folder", 200, "files", "Move some to another folder.")
LESSON_RESULTS = Limit("Lesson results in a browser", 100, "results", "The oldest makes room.")
STUDENT_NAME = Limit("A student's name", 80, "characters", "Shorten it.")
WRITTEN_ANSWER = Limit("A written answer", 2_000, "characters", "Shorten it.")
CLASS_STUDENTS = Limit("Students in a class", 2_000, "students", "Ask the teacher for a new class.")
CLASS_RESULTS = Limit("Results that a student sends", 500, "results", "Download yours instead.")
CLASS_QUESTIONS = Limit(
    "A teacher's questions in a class", 200, "questions", "Use a new class file."
)
QUESTION = Limit("A teacher's question", 300, "characters", "Shorten it.")
QUESTION_OPTIONS = Limit(
    "Options of a question", 10, "options", "Remove some, or ask for a number."
)
QUESTION_OPTION = Limit("One option", 120, "characters", "Shorten it.")
VOTED_NUMBER = Limit("A number in a vote", 15, "digits", "Give a shorter one.")
NAMELESS_VOTES = Limit(
    "Nameless votes on one question or lesson", 2_000, "votes", "Tell the teacher."
)

# --- Position and attention
MODEL_CONFIG = Limit("A model's config or index", 32 * MIB, "bytes", "Check that it is a model.")
MEASURED_TOKENS = Limit("Text measured by a model", 2_048, "tokens", "Shorten it.", shared=512)
MASKED_TOKENS = Limit(
    "Text measured by masking",
    128,
    "tokens",
    "Shorten it, or use a causal model: this kind needs a pass for each token or word.",
    shared=48,
)
OFFSETS = Limit("Offsets in a sweep", 32, "offsets", "Give fewer.", shared=16)
FILLERS = Limit("Fillers in a sweep", 8, "fillers", "Give fewer.", shared=4)
RUN_LENGTH = Limit(
    "One pass through a model", 8_192, "tokens", "Use smaller offsets.", shared=2_048
)
ATTENTION_TOKENS = Limit("Text for attention", 1_024, "tokens", "Shorten it.", shared=512)
RESPELLED_TOKENS = Limit(
    "Text for a whole and a split word", 256, "tokens", "Keep a few sentences round the word."
)
ATTENTION_BYTES = Limit(
    "Attention weights", 1_200 * MIB, "bytes", "Shorten the text.", shared=160 * MIB
)
ASSEMBLED_WORD = Limit("A word to put back together", 64, "characters", "Give one word.")
SURVEYED_WORDS = Limit("Words in a survey of assembly", 1_000, "words", "Survey fewer.", shared=400)

# --- Template search
SEARCH_FORMATS = Limit("Format search", 200, "formats", "Ask for fewer.", shared=32)
SEARCH_ROWS = Limit("Format search", 20_000, "rows", "Take a sample with --rows.", shared=400)

# --- Templates
TEMPLATE = Limit("Template", 1_000_000, "characters", "Move long text into a slot.", shared=50_000)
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
REPLAY = Limit(
    "All calls of a replay",
    400_000_000,
    "characters",
    "Replay a part of the conversation.",
    shared=20_000_000,
)
TEMPLATE_FILES = Limit("Checking templates", 2_000, "files", "Name a smaller folder.")
LOCK_FILE = Limit("Lock", 20_000_000, "characters", "Check that it is a lock.", shared=2_000_000)

# --- Tokenizers, traces and versions
TOKENIZER_FILE = Limit(
    "Tokenizer file", 100 * MIB, "bytes", "Check that it is a tokenizer.", shared=20 * MIB
)
TOKENIZER_VALUES = Limit(
    "Lists in a GGUF or rank file", 4_000_000, "values", "Download the file again."
)
HUB_WAIT = Limit("Wait for a silent server", 10, "seconds", "Try again later.")
CONVERSION_TIME = Limit(
    "Building a tokenizer with transformers",
    180,
    "seconds",
    "Export it as a tokenizer.json and load that.",
)
FINGERPRINT_FILE = Limit("Fingerprint file", MIB, "bytes", "Check that it is a fingerprint.")
TRACED_TEXT = Limit("Text to trace", 1_000, "characters", "Trace one word or sentence at a time.")
SAMPLED_WORD = Limit("Word to draw or sample", 120, "characters", "Use one word or a short phrase.")
DRAWN_TRIES = Limit("Tries to draw", 400, "tries", "Read the table, or use a shorter word.")
SPLIT_DRAWS = Limit("Splits to sample", 100_000, "draws", "Ask for fewer.", shared=10_000)
TRAINING_TEXT = Limit(
    "Text to train a tokenizer on", 2_000_000, "characters", "Use a sample of it.", shared=200_000
)
TRAINED_SIZE = Limit("Vocabulary to train", 50_000, "entries", "Ask for fewer.", shared=8_000)

# --- Unicode
VARIANT_TEXT = Limit("Text for variants", 20_000, "characters", "Compare a shorter passage.")
