"""A cold scorecard of six tokenizers against the bare library: `python -m benchmarks.scorecard`.

Given the folder of FLORES files, it also prints how far each ratio to English is from FLORES's.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import tokviz
from tokviz.base.paths import ASSETS

NAMES = [
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM3-3B",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google/flan-t5-small",
    "google-bert/bert-base-multilingual-cased",
]
BARE = """
import sys, tomllib
from pathlib import Path
from huggingface_hub import try_to_load_from_cache
from tokenizers import Tokenizer

files = Path(sys.argv[1]).glob("*.toml")
texts = [row["text"] for file in files for row in tomllib.loads(file.read_text("utf-8")).values()]
for name in sys.argv[2:]:
    Tokenizer.from_file(try_to_load_from_cache(name, "tokenizer.json")).encode_batch(texts)
"""


def seconds(*words: str) -> float:
    """How long a new Python process takes."""
    started = time.perf_counter()
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def print_gaps(flores: Path) -> None:
    """Our ratio to English over FLORES's, minus one."""
    texts = {
        file.stem: " ".join(p.read_text("utf-8") for p in (file, file.with_suffix(".devtest")))
        for file in sorted(flores.glob("*.dev"))
    }
    for name in NAMES[:3]:
        tok = tokviz.load_tokenizer(name)
        totals = {code: len(tok.encode(text.replace("\n", " "))) for code, text in texts.items()}
        for row in tokviz.scorecard(name, list(texts)).to_dict()["rows"]:
            gap = row["results"][0]["relative"] * totals["eng_Latn"] / totals[row["name"]] - 1
            print(f"{name} {row['name']} {gap:+.0%}")


def main() -> None:
    """Print the medians of five runs each, taken in turn."""
    command = ["-m", "tokviz", "scorecard", *(word for name in NAMES for word in ("-t", name))]
    pairs = [
        (seconds(*command), seconds("-c", BARE, str(ASSETS / "scorecard"), *NAMES))
        for _ in range(5)
    ]
    ours, bare = map(median, zip(*pairs, strict=True))
    print(f"scorecard {ours:.2f} s, bare {bare:.2f} s: {ours / bare:.2f}x (goal: at most 1.5x)")
    if sys.argv[1:]:
        print_gaps(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
