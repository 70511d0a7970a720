"""The four writers of a Report."""

import pytest
from playwright.sync_api import expect
from rich.cells import cell_len
from streamlit.testing.v1 import AppTest

import tokviz
from tests import pages
from tokviz.render import report as blocks
from tokviz.render.document import to_html
from tokviz.render.terminal import to_text
from tokviz.render.tokenview import view_of

MARKUP = '</script><img src=x onerror="document.title=1">**{{7*7}}**\x1b[2J'


def chart():
    from tokviz.render.charts import chart_text, figure

    return figure().add_bar(x=[chart_text(MARKUP)], y=[1])


def everything():
    script = "function enliven(holder, data) { holder.firstChild.textContent = `got ${data}`; }"
    return blocks.Report(
        MARKUP,
        [
            blocks.Sentence(MARKUP),
            blocks.Note(MARKUP, "warning"),
            blocks.Beside([blocks.Chart(name, chart, MARKUP) for name in ("one", "two")]),
            blocks.Tokens("tokens", view_of(tokviz.tokenize(MARKUP, "builtin:bpe"))),
            blocks.Picture("own", "<b></b>", "b { color: red }", script, MARKUP, ["drawn"]),
            blocks.Details(MARKUP, [blocks.Table("rows", [{MARKUP: MARKUP, "n": 1}])]),
            blocks.Report("Inner", [blocks.Code(MARKUP)], MARKUP),
        ],
        method="By **counting**.",
        command=["compare", MARKUP],
    )


def test_columns_line_up_whatever_the_script():
    rows = [{"Text": text, "Tokens": 1} for text in ("abc", "日本語", "🙂")]
    lines = to_text(blocks.Report(blocks=[blocks.Table("t", rows)])).splitlines()
    assert len({cell_len(line) for line in lines}) == 1


def test_a_terminal_gets_no_control_character_and_builds_no_chart():
    assert "\x1b" not in to_text(everything()) and "drawn" in to_text(everything())
    assert to_text(blocks.Report("Hi", [blocks.Chart("c", pytest.fail, "")])) == "Hi"


def test_only_a_file_with_a_chart_holds_plotly_and_holds_it_once():
    assert len(to_html(blocks.Report("Hi"))) < 50_000
    assert to_html(everything()).count("* plotly.js v") == 1


def test_a_page_draws_every_block():
    script = "from tests.render.test_report import everything\nfrom tokviz.ui import report\n"
    app = pages.checked(AppTest.from_string(script + "report.draw(everything())").run(timeout=60))
    assert pages.headlines(app)[-1] == "Inner"
    assert len(app.get("plotly_chart")) == 2 and len(app.dataframe) == 1
    assert pages.pictures(app) == [{"name": "own", "html": "<b></b>", "data": MARKUP}]


@pytest.mark.browser
def test_the_file_loads_nothing_and_keeps_text_as_text(browser, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(to_html(everything()), encoding="utf-8")
    page, asked, faults = browser.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(file.as_uri())
    expect(page.locator(".chart .bars")).to_have_count(2)
    expect(page.locator(".picture b")).to_contain_text("got </script><img")
    expect(page.locator(".tokviz-headline").first).to_contain_text("**{{7*7}}**")
    assert (asked, faults, page.locator("img").count()) == ([file.as_uri()], [], 0)
    page.close()
