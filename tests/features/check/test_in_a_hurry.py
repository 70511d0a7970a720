"""Both pages on a slow server, with no wait between typing and clicking."""

import json
import random
import string

import pytest
from playwright.sync_api import expect

from scripts.drive import choose, download, settle
from tests.hurry import restart
from tests.support import DISTILGPT2, GPT2, SMOLLM2

pytestmark = pytest.mark.browser

BPE = "builtin:bpe"
SOUND = "Review: {text}\nSentiment:"
LONG = "".join(random.Random(0).choices(string.ascii_lowercase + "    ", k=12_000)) + "\n{text} "


def box(page, label="Template"):
    return page.get_by_role("textbox", name=label, exact=True)


def button(page, label):
    return page.get_by_role("button", name=label).first


def headline(page):
    return settle(page).locator(".tokviz-headline").first


def saved(page, filename):
    return download(page, filename).read_bytes().decode()


def upload(page, name, content, menu=None):
    place = page
    if menu:
        button(page, menu).click()
        place = page.get_by_test_id("stPopoverBody")
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
    with page.expect_response("**/upload_file/**"):
        place.locator("input[type=file]").last.set_input_files(file)
    settle(page).keyboard.press("Escape")


def test_add_and_remove_keep_the_message_that_was_just_typed(hurry):
    chat = '[{"role": "user", "content": "old"}]'
    page = hurry("template_check", template=chat, t=SMOLLM2, tab="chat")
    box(page, "Message 1").fill("first")
    button(page, "Add a message").click()
    box(page, "Message 2").fill("second")
    button(page, "Add a message").click()
    box(page, "Message 3").fill("third")
    page.get_by_role("button", name="Remove", exact=True).first.click()
    expect(box(page, "Message 3")).to_have_count(0)
    assert [m["content"] for m in json.loads(saved(page, "messages.json"))] == ["second", "third"]
    box(page).fill(chat.replace("old", "typed above"))
    button(page, "Add a message").click()
    expect(box(page, "Message 1")).to_have_value("typed above")
    expect(box(page, "Message 2")).to_have_value("")


@pytest.mark.parametrize("pause", [0, 1500])
def test_a_double_click_on_remove_removes_one_message(hurry, pause):
    chat = json.dumps([{"role": "user", "content": word} for word in ("a", "b", "c", "d")])
    page = hurry("template_check", template=chat, t=SMOLLM2, tab="chat")
    page.get_by_role("button", name="Remove", exact=True).first.hover()
    for clicks in (1, 2):  # with the pause, the page is redrawn between the two
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        page.wait_for_timeout(pause)
    kept = json.loads(saved(settle(page), "messages.json"))
    assert [message["content"] for message in kept] == ["b", "c", "d"]


def test_a_long_template_survives_a_reload_a_restart_and_a_link(hurry):
    page = hurry("template_check", t=BPE, v=2)
    box(page).fill(LONG)
    page.reload()
    assert saved(settle(page), "template.txt") == LONG
    restart(page)
    assert saved(page, "template.txt") == LONG
    findings = json.loads(saved(page, "check.json"))["findings"]
    assert ("trailing_space", len(LONG) - 1) in [(f["kind"], f["start"]) for f in findings]
    page.get_by_role("link", name="Find the format").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Template search")
    assert box(settle(page)).input_value() == LONG


def test_links_lead_on_with_this_prompt(hurry):
    page = hurry("template_check", template="old", t=GPT2, v_word="pepper", v=2)
    box(page).fill("Salt\u200b, {word} and ")
    page.get_by_role("link", name="Look for hidden characters").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Unicode")
    expect(box(page, "Text")).to_have_value("Salt\u200b, pepper and ")
    page.go_back()
    box(settle(page)).fill("Salt and ")
    button(page, "Ask a model both ways").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ask a model")
    expect(box(page, "Prompt")).to_have_value("Salt and ")
    expect(page.get_by_role("textbox", name="Variant")).to_have_value("Salt and")


# The next page is still being drawn, and writes its address before the server hears of Back.
_BACK_AT_ONCE = """() => {
  const [push, send] = [history.pushState, WebSocket.prototype.send];
  history.pushState = (...given) => {
    push(...given);
    if (!location.pathname.endsWith("unicode")) return;
    history.pushState = push;
    WebSocket.prototype.send = function (message) {
      const copy = message.slice();
      setTimeout(() => send.call(this, copy), 1500);
    };
    history.back();
  };
}"""


def test_back_from_a_page_that_is_not_finished_keeps_the_template(hurry):
    page = hurry("template_check", template="Salt and {word}", t=GPT2, v_word="pepper", v=2)
    page.evaluate(_BACK_AT_ONCE)
    with page.expect_event("framenavigated", lambda frame: "unicode" in frame.url):
        page.get_by_role("link", name="Look for hidden characters").click()
    page.wait_for_timeout(3000)
    expect(box(settle(page))).to_have_value("Salt and {word}")
    box(page).fill("Oil and {word}")
    expect(box(settle(page))).to_have_value("Oil and {word}")
    page.wait_for_url(lambda url: "template=Oil" in url and "v_word=pepper" in url)


def test_a_term_arrives_from_its_report(hurry):
    page = hurry("term", term="COVID-19", t=GPT2, m=DISTILGPT2)
    page.get_by_text("Open in Template check").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Template check")
    assert "COVID-19" in saved(settle(page), "values.jsonl")


def test_uploads_never_leave_a_result_for_the_sample_values(hurry):
    page = hurry("template_check", t=GPT2, v=2)
    upload(page, "mine.txt", SOUND, "Example or file")
    expect(page.get_by_text("Stand-ins fill 'text'")).to_be_visible()
    expect(box(page, "Values for “text”, one per line")).not_to_have_value("Great value", timeout=1)
    page.get_by_text("Values from a file").click()
    upload(settle(page), "first.csv", "id,body\n1,a\n2,b\n")
    expect(page.get_by_text("no column for the slot 'text'")).to_be_visible()
    expect(page.locator(".tokviz-headline")).to_have_count(0)
    choose(page, "Text column", "body")
    expect(headline(page)).to_contain_text("2 prompts")
    upload(page, "second.csv", "text,stars\nso\u00a0good,5\nbad,1\nfine,3\npoor,2\n")
    expect(page.get_by_text("no column")).to_have_count(0)
    button(page, "Fix all").click()
    expect(page.get_by_text("4 rows of the uploaded file, with 1 fix")).to_be_visible()
    page.reload()
    assert json.loads(saved(settle(page), "values.jsonl").split("\n")[0]) == {"text": "so good"}


def test_search_reads_its_own_rows_and_blames_no_file_once_they_are_gone(hurry, tiny_name):
    page = hurry("template_search", m=tiny_name, formats=2)
    upload(
        page, "rows.csv", "text,label\n" + "a,Positive\nb,positive\nc,negative\nd,positive\n" * 2
    )
    expect(page.get_by_text("Using 8 rows: 2 “negative”, 6 “positive”")).to_be_visible()
    box(page, "Answer for each label").fill("negative=bad, positive=good")
    button(page, "Score up to").click()
    expect(page.get_by_text("On 4 test rows")).to_be_visible()
    assert json.loads(saved(page, "search.json"))["answers"]["positive"] == "good"

    upload(page, "numbers.csv", "text,label\n" + "a,0\nb,1\n" * 3)
    box(page, "Answer for each label").fill("0=bad, 1=good")
    box(page, "Answer for each label").press("Enter")
    expect(page.get_by_text("Using 6 rows")).to_be_visible()
    settle(page).reload()
    expect(page.get_by_text("Using 6 rows")).to_be_visible()
    restart(page)
    expect(page.get_by_text("Your upload is gone: numbers.csv")).to_be_visible()
    button(page, "Go on without it").click()
    expect(page.get_by_text("Upload the rows that your labels are for")).to_be_visible()
    expect(page.get_by_text("unknown label")).to_have_count(0)


def test_search_refuses_a_format_with_no_slot_and_a_single_test_row(hurry, tiny_name):
    page = hurry("template_search", m=tiny_name, formats=2, rows=8)
    page.get_by_text("Formats, rows and your own variants").click()
    box(page, "A format of your own (optional)").fill("Sentiment:")
    button(page, "Score up to").click(force=True)
    expect(page.get_by_text("Your format 1 has no slot")).to_be_visible()
    box(page, "A format of your own (optional)").first.fill("")
    upload(page, "rows.csv", "text,label\na,good\nb,bad\n")
    expect(page.get_by_text("A search needs at least 4 rows")).to_be_visible()
    expect(page.locator(".tokviz-headline")).to_have_count(0)


def test_a_stopped_search_keeps_its_standings_through_a_reload(hurry):
    page = hurry("template_search", m=DISTILGPT2, formats=8, drop=0)
    button(page, "Score up to").click()
    expect(page.get_by_text("of 60 rows")).to_be_visible(timeout=180_000)
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(headline(page)).to_contain_text("The search did not finish. After")
    page.reload()
    expect(headline(page)).to_contain_text("The search did not finish. After")
