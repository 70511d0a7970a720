"""The longest allowed paste, in Chinese, under six tokenizers: the server's CPU and memory.

The baseline is each library's own `encode` of the same text, in this process.
"""

import argparse
import random
import threading
import time

import psutil
from tokenizers import Tokenizer

from scripts.drive import TOKVIZ, browsing, free_port, listening, settle, visit
from tokviz.base import catalog, limits
from tokviz.base.hub import open_repo

_NAMES = (
    *catalog.DEFAULT_TOKENIZERS,
    catalog.CHAT_MODEL,
    catalog.MULTILINGUAL_MODEL,
    "EleutherAI/pythia-70m",
)


def chinese(length: int, seed: int) -> str:
    """Clauses of characters drawn from the first 3,000 of Unicode's main block."""
    letters = [chr(0x4E00 + at) for at in range(3_000)] + ["，", "。"] * 120
    return "".join(random.Random(seed).choices(letters, k=length))


def bare_seconds(text: str) -> float:
    """CPU time of the libraries alone."""
    files = [str(open_repo(name).cached("tokenizer.json")) for name in _NAMES]
    libraries = list(map(Tokenizer.from_file, files))
    started = time.process_time()
    for library in libraries:
        library.encode(text, add_special_tokens=False)
    return time.process_time() - started


def main() -> None:
    """Paste three texts in turn, and print what each cost."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a quick trial")
    length = 10_000 if parser.parse_args().small else limits.PAGE_TEXT.value
    port = free_port()
    command = [*TOKVIZ, "app", "--no-browser", "--port", str(port)]
    with listening(command, port, {"TOKVIZ_WARM": "0"}) as started, browsing() as browser:
        page = visit(browser.new_page(), f"http://127.0.0.1:{port}", t=_NAMES)
        server = psutil.Process(started.pid)
        before, sizes, done = server.memory_info().rss, [], threading.Event()

        def watch() -> None:
            while not done.wait(0.02):
                sizes.append(server.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        for seed in range(3):
            text, cpu = chinese(length, seed), sum(server.cpu_times()[:2])
            page.locator("textarea").first.fill(text)
            settle(page).get_by_text(f"of {length:,} characters").wait_for()
            ours, bare = sum(server.cpu_times()[:2]) - cpu, bare_seconds(text)
            print(
                f"paste {seed + 1}: {ours:.1f} CPU s, bare encoding {bare:.1f} s, "
                f"{ours / bare:.2f}×; {(max(sizes) - before) / limits.MIB:.0f} MiB more at the "
                f"peak, {(sizes[-1] - before) / limits.MIB:.0f} after"
            )
        done.set()


if __name__ == "__main__":
    main()
