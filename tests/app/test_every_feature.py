"""Every command and page once, with no network: the heart of `make quick`."""

import json
import re
import shlex

import pytest
from streamlit.testing.v1 import AppTest

import tokviz
from tests.pages import errors, headlines, open_page, plain
from tests.support import ROOT
from tokviz.base.phrases import NAT
from tokviz.cli.main import COMMANDS
from tokviz.ui.routes import ROUTES

pytestmark = pytest.mark.quick

TEXT = "Doctors say COVID-19, TurboIN and the iPhone are unrelated."
BPE = "builtin:bpe"
# Each command's words, its exit status, and a key of its JSON.
RUNS = {
    "compare": ("{text} -t builtin:bpe", 0, "results"),
    "ask": ("{text} -m {model} --chat --max-new-tokens 3", 0, "answers"),
    "quiz": ("example:letters -m {model} --change typos --max-new-tokens 1", 0, "results"),
    "scorecard": ("-t builtin:bpe -t builtin:unigram --row French", 0, "rows"),
    "unicode": ("pay\u200bpal", 1, "findings"),
    "twins": ("-t builtin:bpe", 0, "groups"),
    "trace": ("owlish -t builtin:unigram", 0, "steps"),
    "align": ("names.conll -t builtin:wordpiece", 0, "rows"),
    "position": ("{text} -m {model} --offsets 0,10", 0, "points"),
    "attention": ("{text} -m {model}", 0, "heads"),
    "assemble": ("--survey 10 -m {model}", 0, "layers"),
    "glitch": ("-m {model}", 0, "suspects"),
    "template": ("check prompt.txt -t builtin:bpe", 1, "findings"),
    "corpus": ("lines.txt -t builtin:bpe", 0, "results"),
    "skew": ("lines.txt -t builtin:bpe --train-steps lowercase --serve-steps none", 1, "rows"),
    "diff": ("builtin:bpe builtin:unigram", 1, "findings"),
    "lessons": ("--run leading-space -t builtin:bpe", 0, "lessons"),
    "term": ("Kubernetes -m {model} -t builtin:bpe --only splits", 0, "sections"),
}
FILES = {"names.conll": "Ann B-PER\nran O\n", "prompt.txt": "Say ", "lines.txt": f"{TEXT}\n" * 3}
TERMS_OF_ART = re.compile(r"\b(control|offset|sink|heal(ed|ing)?|seam)s?\b", re.I)


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"app", "prefetch"}))
def test_a_command_gives_json_and_a_page_to_send(name, cli, little, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, content in FILES.items():
        (tmp_path / file).write_text(content)
    written, status, key = RUNS[name]
    words = [name, *(word.format(text=TEXT, model=little) for word in shlex.split(written))]
    assert cli(*words, "--json").json[key]
    done = cli(*words, "--export", "sent.html")
    assert done.status == status and done.out
    saved = (tmp_path / "sent.html").read_text("utf-8")
    assert "<main" in saved and "<script src" not in saved


def labels(app):
    """The headlines, and the words on widgets, tabs, headings, columns and charts."""
    found = [*headlines(app), *(heading.value for heading in (*app.subheader, *app.header))]
    for element in app.main:
        found.append(getattr(getattr(element, "proto", None), "label", ""))
        if element.type in ("button_group", "radio", "selectbox"):
            found += element.options
    found += [str(column) for table in app.dataframe for column in table.value.columns]
    for chart in app.get("plotly_chart"):
        spec = json.loads(chart.proto.spec)
        found += [trace.get("name", "") for trace in spec["data"]]
        axes = (axis for name, axis in spec["layout"].items() if name[1:].startswith("axis"))
        found += [axis.get("title", {}).get("text", "") for axis in axes]
    return [plain(label) for label in found]


def unexplained(app):
    """A term of art may follow plain words, in brackets. Nats need their own sentence."""
    nats_explained = any(NAT in plain(line.value) for line in (*app.caption, *app.markdown))
    return [
        label
        for label in labels(app)
        if TERMS_OF_ART.search(re.sub(r"(?<=\w )\(.*?\)", "", label))
        or (re.search(r"\bnats?\b", label, re.I) and not nats_explained)
    ]


def test_a_term_of_art_is_found_wherever_it_stands():
    def page():
        import streamlit as st

        from tokviz.render.charts import figure
        from tokviz.ui import say

        say.headline("The seam moves.")
        st.toggle("Heal")
        st.toggle("Unrelated text (the control)")
        st.segmented_control("Section", ["Attention sinks", "Words"])
        st.dataframe([{"offset": 1}])
        st.plotly_chart(figure("Step", "Surprise (nats)").add_bar(name="Control", y=[1]))

    found = {"The seam moves.", "Heal", "Attention sinks", "offset", "Surprise (nats)", "Control"}
    assert set(unexplained(AppTest.from_function(page, default_timeout=300).run())) == found


@pytest.mark.parametrize("route", ROUTES)
def test_a_page_opens_in_plain_words(route, little):
    app = open_page(route, t=BPE, m=little, v=2)
    assert app.title[0].value == ROUTES[route].title and not errors(app)
    assert not unexplained(app)


def test_each_page_has_one_tour_in_the_browser():
    tests = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    assert sorted(re.findall(r'mark\.tour\("(\w+)"\)', tests)) == sorted(ROUTES)


def test_python_gives_what_the_commands_print(cli, little):
    for result, words in [
        (tokviz.compare(TEXT, [BPE]), ["compare", TEXT, "-t", BPE]),
        (tokviz.scorecard([BPE]), ["scorecard", "-t", BPE]),
        (
            tokviz.position(TEXT, little, offsets=[0, 9]),
            ["position", TEXT, "-m", little, "--offsets", "0,9"],
        ),
        (tokviz.attention(TEXT, little), ["attention", TEXT, "-m", little]),
        (tokviz.glitch_scan(little), ["glitch", "-m", little]),
    ]:
        assert result.to_dict() == cli(*words, "--json").json
        assert "<" in tokviz.show(result)._repr_html_()
