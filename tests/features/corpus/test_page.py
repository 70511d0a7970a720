"""The Corpus page."""

import gzip
import shlex

import pytest

from scripts.drive import settle
from tests.pages import checked, components, errors, headlines, open_page, plain, press
from tests.support import DISTILBERT, GPT2

CSV = "id;Sprache;Kommentar;Note\n1;de;Die Größe passt sehr gut.;5\n2;en;It is far too small.;1\n"


def upload(app, *given, which=0):
    uploader = app.file_uploader[which]
    files = [(n, c if isinstance(c, bytes) else c.encode(), "text/plain") for n, c in given]
    return checked(uploader.set_value(files if uploader.accept_multiple_files else files[0]).run())


def menu(app, label):
    return next(box for box in app.selectbox if box.label == label)


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


@pytest.mark.parametrize(
    ("tab", "column"),
    [
        ("overview", "Longest"),
        ("groups", "Relative"),
        ("lengths", "Dynamic"),
        ("losses", "Cause"),
        ("words", "Split"),
        ("unicode", "Severity"),
    ],
)
def test_a_link_to_a_section_opens_on_its_figures(tab, column):
    app = open_page("corpus", tab=tab)
    assert column in app.dataframe[0].value
    assert headlines(app)[0].startswith("xlm-roberta-base needs the fewest tokens")
    assert "in Thai are unknown" in plain(app.warning[0].value)
    assert not errors(app)
    assert app.get("plotly_chart") and components(app, "token_view")


def test_every_section_draws_a_file_that_has_nothing_to_report():
    app = upload(open_page("corpus", t=GPT2), ("a.txt", "a"))
    assert headlines(app) == ["gpt2 needs 1 token for 1 document. 99% of them fit in 1 token."]
    assert not errors(app)


def test_an_upload_needs_no_setting_and_the_command_gives_the_same(cli, tmp_path, monkeypatch):
    app = upload(open_page("corpus", t=[GPT2, DISTILBERT]), ("my file.csv", CSV.encode("cp1252")))
    assert "text from column 'Kommentar'" in captions(app)
    checked(menu(app, "Group by").set_value("Sprache").run())
    checked(menu(app, "Text column").set_value(3).run())
    (tmp_path / "my file.csv").write_bytes(CSV.encode("cp1252"))
    monkeypatch.chdir(tmp_path)
    [command] = [shlex.split(code.value)[1:] for code in app.code if code.language == "bash"]
    assert {"Sprache", "Note"} <= set(command)
    assert cli(*command).out.split("\n")[0] == headlines(app)[0]


def test_two_columns_of_prose_are_asked_about():
    rows = "source,target\nHow are you today,Wie geht es dir\n"
    app = upload(open_page("corpus", t=GPT2), ("a.csv", rows))
    assert not headlines(app)
    checked(app.radio[0].set_value("source: How are you today").run())
    assert "needs 4 tokens" in headlines(app)[0]


def test_a_text_file_with_tabs_can_be_split_with_one_click():
    app = upload(open_page("corpus", t=GPT2), ("a.txt", "It is good.\t1\nIt is bad.\t0\n"))
    assert "needs 12 tokens" in headlines(app)[0]
    assert "needs 8 tokens" in headlines(press(app, "Split into columns"))[0]


def test_a_bad_row_that_a_job_meets_can_be_left_out():
    rows = "text,label\n" + "ok,1\n" * 3000 + "no, no,0\n"
    app = upload(open_page("corpus", t=GPT2), ("a.csv.gz", gzip.compress(rows.encode())))
    assert "line 3002" in errors(app)[0]
    assert "3,000 documents" in headlines(press(app, "Leave out malformed rows"))[0]


def test_several_files_are_groups_and_their_names_stay_text():
    app = upload(open_page("corpus", t=GPT2, tab="groups"), ("<b>.txt", "one"), ("b.txt", "a b"))
    table = app.dataframe[0].value
    assert (list(table["Group"]), list(table["Relative"])) == (["<b>.txt", "b.txt"], [1, 2])
    assert "<b>.txt" not in app.get("plotly_chart")[0].proto.spec.replace("\\u003c", "<")


def test_settings_come_from_the_link_and_bad_ones_are_ignored():
    app = open_page("corpus", t=GPT2, max=1, group="nothing", batch=7, base="Elvish")
    assert list(app.dataframe[0].value["Cut"]) == [1]


@pytest.mark.parametrize(
    ("example", "part", "said"),
    [
        ("spaces", "rare", "plain spaces"),
        ("lowercase", "top", "in lower case"),
        ("none", "steps", "much the same tokens"),
    ],
)
def test_the_skew_examples(example, said, part):
    assert said in headlines(open_page("corpus", task="skew", example=example, part=part))[0]


def test_skew_waits_for_both_files():
    orders = "".join(f"The Order {n} Was Late.\n" for n in range(40))
    app = upload(open_page("corpus", task="skew"), ("train.txt", orders))
    assert not headlines(app)
    assert "other file" in app.info[0].value
    assert "in upper case" in headlines(upload(app, ("serve.txt", orders.upper()), which=1))[0]


def test_two_pipelines_show_the_rows_that_differ():
    app = open_page("corpus", task="pipelines")
    assert headlines(app) == ["The two pipelines give different ids for 5 of 80 rows."]
    assert list(app.dataframe[0].value["Line"]) == [42, 43, 44, 45, 46]
    assert (
        "same ids" in headlines(open_page("corpus", task="pipelines", serve_steps="invisible"))[0]
    )


@pytest.mark.tour("corpus")
def test_a_visitor_uploads_a_csv_opens_an_example_and_comes_back(visit):
    page = visit("corpus", t=[GPT2, DISTILBERT])
    content = (CSV + "3;en;Cold as a snowman ☃ in here.;2\n").encode("utf-16")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_text("Read mine.csv: UTF-16").wait_for()
    settle(page).get_by_text("Lost text:").click()
    page.get_by_role("link", name="Open this example in Compare").first.click()
    page.get_by_role("heading", name="Compare").wait_for()
    assert settle(page).locator("textarea").first.input_value() == "Cold as a snowman ☃ in here."
    page.get_by_role("link", name="Corpus").click()
    page.get_by_text("Using mine.csv").wait_for()
    assert "for 3 documents" in settle(page).locator(".tokviz-headline").inner_text()
