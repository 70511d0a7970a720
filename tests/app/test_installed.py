"""The wheel, installed in a new environment outside the checkout, after `tokviz prefetch`.

The hub is a closed port on loopback, so every page here also shows that it needs no network.
"""

import os
import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe

from scripts import drive
from tests.support import ROOT
from tokviz.ui.routes import ROUTES

pytestmark = pytest.mark.browser

# What tokviz draws itself. The rest of a page is Streamlit's.
OWN_PARTS = {"include": [["[data-testid^=stBidiComponent]"], ["[data-testid=stHtml]"]]}


@pytest.fixture(scope="module")
def installed(browser, tiktoken_files, tmp_path_factory):
    home = tmp_path_factory.mktemp("stranger")

    def run(*words):
        subprocess.run([str(word) for word in words], cwd=home, check=True)

    run(sys.executable, "-m", "build", "--wheel", "--outdir", home, ROOT)
    run(sys.executable, "-m", "venv", "env")
    wheel = next(home.glob("*.whl"))
    run(
        home / "env/bin/pip",
        "install",
        "-q",
        "--no-compile",
        "-c",
        ROOT / "requirements.txt",
        wheel,
    )
    run(home / "env/bin/tokviz", "prefetch")
    closed = {name: "" for name in os.environ if "proxy" in name.lower()}
    closed |= {"HF_ENDPOINT": f"http://127.0.0.1:{drive.free_port()}", "PYTHONPATH": ""}
    program = [str(home / "env/bin/tokviz")]
    with drive.serving("--shared", program=program, env=closed, cwd=home) as address:
        yield address
    run("rm", "-rf", "env")


@pytest.mark.parametrize("route", ROUTES)
def test_each_page_gives_a_result_offline_and_is_accessible(browser, installed, route):
    asked = []
    with browser.new_page(color_scheme="dark" if len(route) % 2 else "light") as page:
        page.on("request", lambda request: asked.append(request.url))
        drive.visit(page, installed, route)
        for start in page.locator("[class*=st-key-job-] button").all()[:1]:
            start.click()
            drive.settle(page)
        assert page.get_by_role("heading", level=1).inner_text() == ROUTES[route].title
        failures = page.locator("[data-testid=stException], [data-testid=stAlertContentError]")
        assert failures.all_inner_texts() == []
        assert not page.get_by_text("no network").count()
        assert page.locator(".tokviz-headline").count()
        found = Axe().run(page, OWN_PARTS).response["violations"]
    assert [v for v in found if v["impact"] in ("serious", "critical")] == []
    assert [url for url in asked if not url.startswith((installed, "data:", "blob:"))] == []
