"""What the Attention page sends the browser, beside BertViz's model view. Target: at most 5%.

The baseline needs `pip install --no-deps bertviz` and `pip install ipython`.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import torch
from bertviz import model_view
from playwright.sync_api import Browser, Request

sys.path.insert(0, str(Path(__file__).parent.parent))

from scripts.drive import browsing, serving, settle, visit
from tokviz.base import links
from tokviz.features.attention.capture import attend
from tokviz.models.fillers import shipped_prose
from tokviz.tokens.loading import load_tokenizer

_MODEL = "openai-community/gpt2"
_OPENING = "Doctors say COVID-19 and TurboIN are unrelated to $AAPL. "


def text_of(tokens: int) -> str:
    """Prose that takes so many tokens, the start token included."""
    tokenizer = load_tokenizer(_MODEL)
    return tokenizer.decode(tokenizer.encode(_OPENING + shipped_prose())[: tokens - 1])


def bertviz_bytes(text: str) -> int:
    """Its HTML alone: the scripts that it loads from a CDN are not counted."""
    heads = attend(text, _MODEL).heads()
    layers = [torch.from_numpy(layer)[None] for layer in heads.weights]
    return len(model_view(layers, list(heads.rows.labels), html_action="return").data.encode())


def first_view(browser: Browser, address: str, text: str) -> tuple[int, int, float]:
    """A new visitor's bytes of data and of static files, and the seconds to open another head."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    frames: list[int] = []
    requests: list[Request] = []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda data: frames.append(len(data))))
    page.on("requestfinished", lambda request: requests.append(request))
    visit(page, address, "attention", **links.encode({"text": [text], "m": [_MODEL]})[0])
    if (button := page.get_by_role("button", name="Run the model")).count():
        button.click()
    page.locator(".lines svg").wait_for()
    settle(page)
    data, static = sum(frames), sum(request.sizes()["responseBodySize"] for request in requests)
    times = []
    for layer in range(6, 11):
        before, start = page.locator(".lines").element_handle(), time.perf_counter()
        page.locator(".overview button").nth(12 * layer + 1).click()
        page.wait_for_function("old => !old.isConnected", arg=before)
        times.append(time.perf_counter() - start)
        settle(page)
    page.close()
    return data, static, statistics.median(times)


def main() -> None:
    """Measure at 128 tokens, then at 512."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="128 tokens only")
    small = parser.parse_args().small
    theirs = bertviz_bytes(text_of(128))
    with serving(env={"TOKVIZ_NICE": "0"}) as address, browsing() as browser:
        data, static, click = first_view(browser, address, text_of(128))
        print(f"128 tokens: BertViz {theirs:,} bytes; the page {data:,} bytes, {data / theirs:.2%}")
        print(f"  with the app's static files, sent once: {(data + static) / theirs:.2%}")
        print(f"  a click opens a head in {click:.2f} s")
        if not small:
            data, _, longer = first_view(browser, address, text_of(512))
            print(
                f"512 tokens: {data:,} bytes; a click takes {longer:.2f} s, {longer / click:.2f}×"
            )


if __name__ == "__main__":
    main()
