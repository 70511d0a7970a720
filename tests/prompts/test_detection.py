"""Telling the slots' syntax from a text and its values, and keeping the one that was stored."""

import pytest

from tests.features.check.test_pages import boxes, upload
from tests.pages import open_page, plain, press
from tests.support import ROOT
from tokviz.prompts.lock import make_lock, read_lock, verify
from tokviz.prompts.templates.reading import from_file
from tokviz.prompts.templates.template import Template
from tokviz.tokens.loading import load_tokenizer
from tokviz.ui.old_links import migrate

IN_CODE = 'Run this:\n```\nprint("{code}")\n```\nWhy?'


@pytest.mark.parametrize(
    ("text", "columns", "syntax", "names"),
    [
        ("Say {a}.", "", "braces", "a"),
        ("Say {{a}} and {{ b }}.", "", "jinja", "a b"),
        ("{% for x in xs %}{{ x }}{% endfor %}", "", "jinja", "xs"),
        ('[{"role": "user", "content": "Say {{a}}"}]', "", "jinja", "a"),
        ('[{"role": "user", "content": {{ a | dump }}}]', "", "jinja", "a"),
        ("Say {{$input}}.", "", "kernel", "input"),
        ("{{#each xs}}{{this}}{{/each}}", "", "handlebars", "xs"),
        ("Say ${a} and ${b}.", "", "dollar", "a b"),
        ("{item} costs ${price}.", "", "braces", "item price"),
        ('Reply as {{"a": 1}} to {q}.', "", "format", "q"),
        ('Reply as {"a": {"b": 1}} to {q}.', "", "braces", "q"),
        ('{"q": "{q}"}', "", "braces", "q"),
        ("Say {a} as {{b}}.", "a", "format", "a"),
        ("Say {a} as {{b}}.", "b", "jinja", "b"),
        (r"\begin{document} \frac{a}{b} x^{n} y_{i} in file_{c}", "", "braces", "c"),
        (r"Solve {q}. End with \boxed{answer}.", "q answer", "braces", "q"),
        (r"Solve {q}. End with \boxed{{answer}}.", "q answer", "format", "q"),
        (r"Review:\n{text}", "", "braces", "text"),
        (IN_CODE, "", "braces", ""),
        (IN_CODE, "code", "braces", "code"),
        ("Fix:\n```python\n{code}\n```\nand ```{a}``` or `{b}`", "", "braces", "code a b"),
        ("Text: ```\n{text}\n```\nQuestion: {q}", "", "braces", "text q"),
        ("In Vue, write `<p>{{ msg }}</p>`. import {ref} from 'vue'. {q}", "", "braces", "q"),
        ("{{q}}\n```\n<p>{{ a ? b : c }} {{ d }}</p>\n```", "", "doubled", "q"),
        ("{{q}}\n```\n<p>{{ d }}</p>\n```", "q", "doubled", "q"),
        ("Score: {your score for this answer} {emoji}", "", "braces", ""),
    ],
)
def test_the_text_and_the_columns_tell_the_syntax(text, columns, syntax, names):
    template = from_file(text).for_columns(columns.split())
    assert (template.syntax, template.names) == (syntax, names.split())
    assert not template.may_be_misread


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Say {a} as {{b}}.", "--syntax jinja"),
        ("It costs ${price}.", "--syntax braces"),
        ("Be {{a}}.\n---\nStay {{a}}.", "into 2 prompts"),
        ("Hi {{ a }} {% if %}", "Jinja logic"),
    ],
)
def test_it_asks_where_it_could_be_either(text, asked):
    template = from_file(text)
    assert template.may_be_misread and asked in template.notes[0]


def test_a_chosen_syntax_wins_and_the_result_says_how_it_was_read(cli, tmp_path):
    (tmp_path / "p.txt").write_text(IN_CODE)
    (tmp_path / "v.csv").write_text("code\nhello\n")

    def read_as(*flags):
        words = ("template", "check", tmp_path / "p.txt", "-t", "builtin:bpe", "--json")
        return cli(*words, *flags).json["read_as"]

    assert read_as() == "Read as plain text: 0 slots."
    assert "'code' are read as text" in from_file(IN_CODE).notes[0]
    assert read_as("--syntax", "braces") == "Read as plain text: 1 slot."
    assert read_as("--values", tmp_path / "v.csv") == "Read as plain text: 1 slot."
    assert from_file("Say {{a}}").how_read == "Read as plain text: 1 slot like {{a}}."


@pytest.mark.parametrize("text", [r"Use \p{Greek} on {a}", "_type: prompt\ntemplate: Say {a}"])
def test_a_version_2_lock_is_read_as_it_was(text):
    tok = load_tokenizer("builtin:bpe")
    saved = make_lock(Template(text, version_2=True), {"y": "yes"}, tok).to_text()
    lock = read_lock(saved.encode(), "p.lock")
    assert '"version": 2,' in saved and not verify(lock, tok)
    expected = text.replace("{Greek}", "{a}").replace("{a}", "Good value.")
    assert tok.decode(lock.probes[0].ids) == expected


def test_a_stored_version_3_lock_keeps_braces_as_text(cli):
    path = ROOT / "tests/stored/lock-v3.json"
    assert cli("template", "verify", path).status == 0
    assert read_lock(path, "p.lock").template.names == ["text"]


def test_an_old_link_keeps_its_syntax_and_a_new_one_is_detected():
    old = {"v": ["2"], "template": ["Say {{word}}"]}
    assert migrate("template_check", old)[1]["syntax"] == ["braces"]
    app = open_page("template_check", template="Say {{word}}", syntax="", t=["builtin:bpe"])
    assert "1 slot like {{word}}" in captions(app)
    assert "syntax" in app.query_params


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


def test_the_page_reads_a_pasted_prompty_and_starts_from_its_sample(tiktoken_files):
    text = "---\nsample:\n  q: |\n    Two\n    lines\n---\nsystem:\nHelp.\nuser:\n{{q}}\n"
    app = open_page("template_check", template=text, t=["gpt-4o"])
    assert "Read as a Prompty file: 2 messages" in captions(app)
    assert "The file's own sample fills 'q'" in captions(app)
    assert boxes(app)["Values for “q”, one per line"] == "Two\nlines\n"


def test_on_the_page_a_column_or_a_click_makes_a_slot_of_braces_in_code():
    app = open_page("template_check", template=IN_CODE, syntax="", t=["builtin:bpe"], upload=True)
    assert "0 slots" in captions(app)
    upload(app, "a column for each slot", "v.csv", "code\nhello\n")
    assert "1 slot" in captions(app)
    app = open_page("template_check", template=IN_CODE, syntax="", t=["builtin:bpe"])
    assert "1 slot" in captions(press(app, "Make them slots"))
