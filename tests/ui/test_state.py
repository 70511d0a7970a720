import json

import pytest
from streamlit.testing.v1 import AppTest

from tests.pages import checked, components, open_page, plain
from tests.support import ROOT
from tokviz import TokvizError
from tokviz.base import links
from tokviz.ui import visit as visits
from tokviz.ui.session import Stored
from tokviz.ui.visit import Visit, restored, saved

pytestmark = pytest.mark.quick

BPE, UNIGRAM = "builtin:bpe", "builtin:unigram"
STORED = ROOT / "tests/stored"


def show(visit, **values):
    """Set values as a page would, and give the address that it then writes."""
    for name, items in values.items():
        visit.put(visit.view.route, name, items)
    query = links.marked(values)[0]
    visit.note_address(query)
    return query


def at(route, query=None):
    visit = Visit()
    visit.arrive(route, query or {}, opened=True)
    return visit


def run(body, **query):
    """A page of these lines, with no frame around it."""
    head = "import streamlit as st\nfrom tokviz.ui import browser, frame, state\n"
    app = AppTest.from_string(f"{head}browser.enter('compare', {{}})\n{body}")
    app.query_params.update(query)
    return checked(app.run())


def test_back_restores_defaults_that_a_link_changed():
    visit = at("term")
    address = show(visit)
    visit.arrive("compare", {"v": ["2"], "t": [BPE], "via": ["1"]})
    assert visit.values == {"/t": [BPE]}
    visit.arrive("term", address)
    assert visit.values == {}


def test_a_link_from_outside_shows_its_own_view_and_no_earlier_setting():
    visit = at("compare")
    show(visit, text=["mine"], price=["2"])
    visit.arrive("compare", {"v": ["2"], "t": [BPE]}, opened=True)
    assert visit.values == {"/t": [BPE]}


def test_a_lagging_address_undoes_nothing():
    visit = at("compare")
    old = show(visit, text=["old"])
    show(visit, text=["new"])
    visit.arrive("compare", old)
    assert visit.values["/text"] == ["new"]


@pytest.mark.parametrize("drawn", [True, False])
@pytest.mark.parametrize("by_back", [True, False])
def test_the_address_of_a_page_just_left_undoes_nothing_on_the_next(by_back, drawn):
    visit = at("template_check")
    own = show(visit, template=["mine"])
    visit.arrive("unicode", {})
    late = show(visit, text=["other"])
    if drawn:
        visit.arrive("template_check", own if by_back else {})
    visit.arrive("template_check", late)
    assert visit.values["template_check/template"] == ["mine"]


@pytest.mark.parametrize(("typed", "restored_text"), [("b", "b"), ("bcde", "a")])
def test_a_shared_address_means_a_later_stay_only_if_it_may_have_lagged(typed, restored_text):
    visit = at("compare")
    shared = show(visit, text=["a"])
    visit.arrive("unicode", {})
    visit.arrive("compare", {})
    for text in "a" + typed:
        show(visit, text=[text])
    visit.arrive("unicode", {})
    visit.arrive("compare", shared)
    assert visit.values["/text"] == [restored_text]


def test_a_saved_visit_keeps_every_page_and_any_text():
    visit = at("template_check")
    show(visit, template=["\ud83e\r\n" * 9_000])
    visit.arrive("compare", {})
    again = restored(json.loads(saved(visit, {})))
    assert (again.values, again.earlier) == (visit.values, visit.earlier)


def test_a_tab_that_is_short_of_room_drops_the_oldest_views(monkeypatch):
    monkeypatch.setattr(visits, "_ROOM", 2_500)
    visit = at("compare")
    for letter in "abcd":
        visit.move("compare", {}, {"text": [letter * 1_000]})
    assert restored(json.loads(saved(visit, {}))).values == {"/text": ["d" * 1_000]}
    assert len(saved(visit, {})) <= 2_500


def test_the_first_stored_visit_still_opens():
    visit = restored(json.loads((STORED / "visit-v1.json").read_text()))
    assert visit.values == {"/text": ["naïve 🤖\r\n"], "template_check/template": ["Hi {name}"]}
    visit.arrive("template_check", {"v": ["2"], "template": ["Hi {name}"]})
    assert visit.values == {"template_check/template": ["Hi {name}"]}


@pytest.mark.parametrize("kept", [None, [], {"version": 2}, {"version": 1, "table": 3}])
def test_a_visit_that_cannot_be_read_says_so(kept):
    with pytest.raises(TokvizError, match="Only the settings in the address"):
        restored(kept)


def test_the_first_version_2_link_still_opens():
    from urllib.parse import parse_qs, urlsplit

    app = open_page("compare", **parse_qs(urlsplit((STORED / "link-v2.txt").read_text()).query))
    assert "could not carry the text" in plain(app.warning[0].value)
    assert components(app, "editor")[0]["text"] == '""'
    assert list(app.dataframe[0].value["Tokenizer"]) == [UNIGRAM]


@pytest.mark.parametrize(
    ("query", "shown"),
    [({}, "new"), ({"v": "2"}, "new"), ({"x": "1"}, "old"), ({"v": "1"}, "old"), ({"a": "b"}, "b")],
)
def test_only_an_old_link_gets_old_defaults(query, shown):
    app = run("state.if_old_link(a='old')\nst.text(state.get('a', 'new'))", **query)
    assert app.text[0].value == shown


def test_a_renamed_tab_keeps_its_links():
    body = "state.moved('tab', 'old', 'compare', tab='new')\nst.text(state.get('tab', ''))"
    assert run(body, tab="old").text[0].value == "new"


def test_a_choice_from_a_link_stays_until_its_owner_changes():
    app = open_page("compare", t=[BPE, UNIGRAM], token="tokens:0:300")
    assert any("is id 300" in line.value for line in app.markdown)
    checked(app.multiselect[0].set_value([UNIGRAM]).run())
    assert not any("is id" in line.value for line in app.markdown)


def test_a_change_to_a_store_outlives_an_older_copy_from_the_browser():
    stored = Stored()
    stored.change("a/1/x", "1")
    stored.change("a/*", None)
    stored.change("a/1/y", "2")
    stored.refresh({"a/1/x": "1", "b/1/z": "3"}, made=1)
    assert stored.items == {"a/1/y": "2", "b/1/z": "3"}


def test_a_store_sees_its_own_version_and_clears_all():
    body = """
from tokviz.ui.store import Store
old, new = Store("s", 1), Store("s", 2)
old.put("a*", [1]); old.put("ab", 2); new.put("c", 3); old.remove("a*")
st.json([old.items(), new.items()])
new.clear()
st.json(old.items())
"""
    assert [json.loads(j.value) for j in run(body).json] == [[{"ab": 2}, {"c": 3}], {}]
