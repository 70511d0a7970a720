"""Many prompt files, many slots, and 10,000 conversations beside `apply_chat_template`."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.corpus import measure
from benchmarks.template_check import best_time, best_times, values
from scripts.drive import TOKVIZ
from tokviz.base.catalog import CHAT_MODEL
from tokviz.base.paths import asset_text
from tokviz.cli.main import main as tokviz


def many_files(folder: Path, title: str, request: str) -> None:
    """Copies of a request, each a little different, from a cold start."""
    for number in range(50):
        (folder / f"{number}.yaml").write_text(request.replace(" the ", f" the {number} ", 1))
    check = [*TOKVIZ, "template", "check", "-t", CHAT_MODEL]
    run = partial(subprocess.run, capture_output=True)
    one, fifty = best_times([partial(run, [*check, p]) for p in (folder / "0.yaml", folder)], 5)
    print(f"{title}: one file {one:.2f} s, fifty {fifty:.2f} s: {fifty / one:.1f}× (target 2)")


def many_slots(path: Path) -> None:
    """Linear growth gives 10."""
    times = []
    for slots in (100, 1_000):
        path.write_text("\n".join(f"Field {n}: {{slot{n}}}" for n in range(slots)))
        times.append(best_time(partial(tokviz, ["template", "check", str(path)]), 3))
    print(f"1,000 slots take {times[1] / times[0]:.1f}× the time of 100")


def conversations(path: Path) -> None:
    """Timed in this process, with both tokenizers loaded. Memory is that of a fresh one."""
    from transformers import AutoTokenizer

    texts, roles = values(40_000), ("user", "assistant") * 2
    chats = [
        [{"role": role, "content": texts[4 * row + turn]} for turn, role in enumerate(roles)]
        for row in range(10_000)
    ]
    lines = "".join(json.dumps({"messages": chat}) + "\n" for chat in chats)
    path.write_text(lines)
    apply = partial(AutoTokenizer.from_pretrained(CHAT_MODEL).apply_chat_template, chats)
    words = ["corpus", str(path), "-t", CHAT_MODEL]
    ours = [partial(tokviz, [*words, "--lengths-only"]), partial(tokviz, words)]
    bare, lengths, trained = best_times([apply, *ours], 5)
    print(f"lengths: {lengths / bare:.2f}× apply_chat_template's {bare:.1f} s (target 1)")
    print(f"with trained tokens: {trained / bare:.2f}× (target 3)")
    small = measure(*TOKVIZ[1:], *words, "--json")
    assert small.tokens == sum(map(len, apply()["input_ids"]))
    path.write_text(lines * 10)
    large = measure(*TOKVIZ[1:], *words, "--json")
    print(f"peak memory on ten times as many: {large.peak_mib / small.peak_mib:.2f}×")


def main() -> None:
    """Print each ratio."""
    with tempfile.TemporaryDirectory() as folder:
        request = asset_text("samples/support.yaml")
        many_files(Path(folder), "the support request", request)
        fixed = request.replace("\u200b", "").replace("      Today is {today}.\n", "")
        many_files(Path(folder), "the same with nothing to fix", fixed)
        many_files(Path(folder), "one line", '- {role: user, content: "Rate the review: {text}"}')
        many_slots(Path(folder, "slots.txt"))
        conversations(Path(folder, "chats.jsonl"))


if __name__ == "__main__":
    main()
