"""The app as a host runs it. Every server here is one that the test starts on loopback."""

import shutil
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts import drive
from tests.support import GPT2, ROOT
from tokviz.ui.routes import ROUTES

pytestmark = pytest.mark.browser

NGINX_AROUND = """daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    include site.conf;
}"""


def upload_text(page, content):
    page.get_by_role("button", name="Example or file").click()
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(content)
    page.keyboard.press("Escape")
    drive.settle(page)


def test_a_deep_link_as_the_first_request_to_streamlit_run_gets_the_whole_app(browser):
    port = drive.free_port()
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    with (
        drive.listening([*command, "--server.headless=true"], port, cwd=ROOT),
        browser.new_page() as page,
    ):
        drive.visit(page, f"http://127.0.0.1:{port}", "unicode", text="first")
        expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
        expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value("first")
        sidebar = page.get_by_test_id("stSidebarNav")
        sidebar.get_by_text("For engineers").click()
        for about in ROUTES.values():
            expect(sidebar).to_contain_text(about.group)
            expect(sidebar).to_contain_text(about.title)
        assert not page.get_by_text("Page not found").count()


def test_text_and_tokenizers_follow_the_visitor_and_back_returns(visit):
    page = visit("compare", t="builtin:bpe")
    page.get_by_role("textbox", name="Text", exact=True).fill("follow me")
    drive.settle(page).get_by_test_id("stSidebarNav").get_by_text("Unicode").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
    expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value("follow me")
    assert "t=builtin%3Abpe" in drive.settle(page).url
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Compare")


def test_a_shared_server_keeps_files_uploads_and_text_to_their_owners(browser, tmp_path):
    own = ROOT / "assets/tokenizers/bpe.json"
    with (
        (tmp_path / "log").open("wb") as log,
        drive.serving("--shared", log=log) as address,
        browser.new_page() as one,
        browser.new_page() as other,
    ):
        drive.visit(one, address, text="my secret words", t=[GPT2, str(own)])
        expect(one.get_by_test_id("stAlert")).to_contain_text("allow-list")
        one.get_by_role("button", name="Own tokenizer").click()
        one.locator("input[type=file]").set_input_files(own)
        expect(one.locator(".legend")).to_contain_text("bpe.json")
        drive.visit(other, address).get_by_role("combobox").first.click()
        other.keyboard.type("bpe")
        expect(other.get_by_role("option", name="builtin:bpe")).to_be_visible()
        assert not other.get_by_role("option", name="bpe.json").count()
    assert "secret" not in (tmp_path / "log").read_text()


def test_a_short_request_is_answered_while_another_visitor_trains(visit):
    first, second = (
        visit("finetuning", steps=200),
        visit("attention", text="Next in line, COVID-19."),
    )
    first.locator("[class*=st-key-job-] button").click()
    expect(first.get_by_role("progressbar")).to_be_visible()
    second.get_by_role("textbox").fill("Still next in line, COVID-19.")
    expect(second.get_by_text("Still", exact=True).first).to_be_visible(timeout=180_000)
    assert drive.settle(second).locator(".tokviz-headline").first.inner_text()
    expect(first.get_by_text("Training as pieces")).to_be_visible(timeout=180_000)


def test_two_replicas_behind_nginx_under_a_prefix(browser, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed")
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(drive.serving("--shared", "--prefix", "tokviz")) for _ in "ab"
        ]
        port = drive.free_port()
        site = (ROOT / "deploy/nginx.conf").read_text().replace("8080", f"127.0.0.1:{port}")
        for usual, address in zip(("8501", "8502"), replicas, strict=True):
            site = site.replace(f"127.0.0.1:{usual};", address.removeprefix("http://") + ";")
        site = site.replace("proxy_pass ", "add_header X-Replica $upstream_addr; proxy_pass ")
        Path(tmp_path, "site.conf").write_text(site)
        Path(tmp_path, "nginx.conf").write_text(NGINX_AROUND)
        command = [nginx, "-p", str(tmp_path), "-c", "nginx.conf", "-e", "stderr"]
        stack.enter_context(drive.listening(command, port))
        front = f"http://127.0.0.1:{port}/tokviz"
        seated = {}
        for _ in range(30):
            context = stack.enter_context(browser.new_context())
            seated.setdefault(context.request.get(f"{front}/").headers["x-replica"], context)
        assert len(seated) == 2
        for replica, context in seated.items():
            page = drive.visit(context.new_page(), front, t=GPT2)
            with page.expect_response("**/tokviz/preview/*") as preview:
                page.get_by_role("textbox", name="Text", exact=True).fill("typed")
            assert preview.value.ok
            upload_text(drive.settle(page), f"at {replica}")
            assert f"at {replica}" in drive.download(page, "tokens.json").read_text()
            page.get_by_role("link", name="Look for hidden characters").click()
            page.wait_for_url(f"{front}/unicode*")


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("app", "--no-browser", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "another --port" in outcome.err
