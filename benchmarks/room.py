"""A shared server under a class of thirty, with clients that have no browser.

In turn: the first model page of a new server; short jobs, and then a room that types in Compare,
each alone and beside fine-tuning and a format search; and a class that all ask something different.
"""

import argparse
import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from statistics import median, quantiles

import psutil
from websockets.exceptions import ConnectionClosed

from benchmarks.client import Client
from scripts.drive import serving

_SENTENCE = "Doctors say COVID-19, TurboIN and the iPhone are unrelated to $AAPL."
_READING = 25  # seconds that the first visitor spends on the first page
_fresh = itertools.count(20)  # so that no result is a kept one


def attention(address: str) -> float:
    """Seconds for the Attention page, on a new text."""
    return Client(address, "attention").open(text=f"{_SENTENCE} Take {next(_fresh)}.")


def glitch_scan(address: str) -> float:
    """Seconds for a scan of gpt2, with a new reference set."""
    ids = sorted(random.Random(next(_fresh)).sample(range(177, 188), 6))
    return Client(address, "glitch").open(tab="text", reference=",".join(map(str, ids)))


def first_token(address: str, length: int = 1) -> float:
    """Seconds until the first token of an answer to a new question is sent."""
    question = f"Name a thing that costs {next(_fresh)} dollars."
    return Client(address, "ask").open(b"data-place=", text=question, chat=1, length=length)


def typist(address: str, seat: int, seconds: float) -> list[float]:
    """Type a word about every 15 s, with a page run after each. Gives each key's wait."""
    client, text, pick = Client(address), f"Visitor {seat} writes", random.Random(seat)
    time.sleep(pick.random() * 15)
    client.open(text=text)
    waits, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        for key in " word":
            text += key
            waits.append(client.key(text))
            time.sleep(0.2)
        client.open(text=text)
        assert text.encode() in client.seen, "a visitor was sent another's text"
        time.sleep(7.5 + 15 * pick.random())
    return waits


@contextmanager
def long_work(address: str) -> Iterator[None]:
    """One visitor fine-tunes and another searches formats, again and again."""

    def repeat(client: Client) -> None:
        with suppress(ConnectionClosed):
            while True:
                seed = next(_fresh)
                client.open(seed=seed)
                client.open(press=True, seed=seed)

    clients = [Client(address, route) for route in ("finetuning", "template_search")]
    threads = [threading.Thread(target=repeat, args=(one,), daemon=True) for one in clients]
    for thread in threads:
        thread.start()
    time.sleep(15)
    yield
    assert all(thread.is_alive() for thread in threads), "long work failed"
    for client in clients:
        client.socket.close()


def main() -> None:
    """Print each figure beside its baseline."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a quick trial")
    seats, seconds = (4, 10) if parser.parse_args().small else (30, 40)
    short: list[Callable[[str], float]] = [attention, glitch_scan, first_token]
    with (
        serving("--shared", env={"TOKVIZ_WARM": "1"}) as address,
        ThreadPoolExecutor(seats) as pool,
    ):

        def measure() -> list[float]:
            jobs = [median(job(address) for _ in range(5)) for job in short]
            typed = pool.map(lambda seat: typist(address, seat, seconds), range(seats))
            return [*jobs, quantiles(itertools.chain(*typed), n=20)[-1]]

        Client(address).open()
        time.sleep(_READING)
        first, following = attention(address), attention(address)
        print(f"first model page {first:.2f} s, next {following:.2f} s: {first / following:.2f}×")
        for job in short:
            job(address)
        alone = measure()
        with long_work(address):
            beside = measure()
        titles = [*(job.__name__ for job in short), "a key, 95th percentile"]
        for title, quiet, busy in zip(titles, alone, beside, strict=True):
            print(f"{title}: {quiet:.3f} s alone, {busy:.3f} s beside: {busy / quiet:.1f}×")
        time.sleep(6)
        start = time.perf_counter()
        waits = list(pool.map(lambda _: first_token(address, 40), range(seats)))
        print(
            f"{seats} different questions at once: first token after {median(waits):.1f} s "
            f"(median), {max(waits):.1f} s at most; all done in {time.perf_counter() - start:.0f} s"
        )
        for process in psutil.Process().children(recursive=True):
            for role in {"app", "tokviz.ui.runner.worker"}.intersection(process.cmdline()):
                print(f"{role}: {process.memory_info().rss / 2**20:,.0f} MiB")


if __name__ == "__main__":
    main()
