"""Links to the app in the docs. One without today's version opens with older defaults."""

import re
import shlex
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.pages import errors, headlines, open_page
from tests.support import ROOT
from tokviz.base.formats import LINK_VERSION
from tokviz.cli.main import build_parser
from tokviz.lessons.classroom import questions
from tokviz.lessons.classroom.answer_link import own_page
from tokviz.ui.routes import ROUTES

# A link to a local server, or a path with a query that stands alone in a link or as code.
_LINK = re.compile(r"(?:(?:localhost|127\.0\.0\.1):8501/|[`(]/(?=\w*\?))([^\s)`]*)")
_FILES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("assets/**/*.toml")]
LINKS = sorted({link for file in _FILES for link in _LINK.findall(file.read_text("utf-8"))})
WORKSHOP = (ROOT / "docs" / "workshop.md").read_text("utf-8")


@pytest.mark.quick
def test_every_documented_link_names_a_page_and_todays_version():
    assert len(LINKS) > 20
    for link in map(urlsplit, LINKS):
        assert (link.path or "compare") in ROUTES, link
        assert not link.query or parse_qs(link.query).get("v") == [str(LINK_VERSION)], link


def commands_in(text):
    code = "".join(text.split("```")[1::2])
    lines = re.findall(r"^tokviz (.*)", code.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line.rstrip("& "), comments=True) for line in lines]


@pytest.mark.quick
@pytest.mark.parametrize("page", ["workshop", "class", "hosting"])
def test_the_commands_for_a_class_parse(page):
    commands = commands_in((ROOT / "docs" / f"{page}.md").read_text("utf-8"))
    assert commands
    for words in commands:
        assert build_parser(words[0]).parse_args(words).command == words[0]


def test_each_question_of_the_workshop_can_be_asked_and_its_link_gives_its_answer():
    rows = re.findall(r"^\| \d \| (.*) \| (.*) \| \[.*\]\((.*)\) \| (.*) \|$", WORKSHOP, re.M)
    assert len(rows) == 3
    for text, options, address, answer in rows:
        listed = None if options == "A number" else options.replace(";", "\n")
        link = urlsplit(questions.written(text, listed, own_page(address, [], "0" * 32)).link)
        app = open_page(link.path, **parse_qs(link.query))
        assert not errors(app) and re.search(rf"\b{answer}\b", headlines(app)[0])
    assert "2 tokens" in headlines(open_page("compare", v=2, text="Thank you", t="gpt2"))[0]


def test_the_homework_is_made_with_its_questions(cli, tiktoken_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [words] = [words for words in commands_in(WORKSHOP) if "--take-home" in words]
    assert cli(*words).status == 0 and words[-1] in (tmp_path / "homework.html").read_text("utf-8")
