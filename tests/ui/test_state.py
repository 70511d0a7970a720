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
    return links.marked(values)[0]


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
    entry = visit.view.id
    visit.follow("compare", {"v": ["2"], "t": [BPE], "via": [entry]})
    assert visit.values == {"/t": [BPE]}
    visit.arrive("term", {"v": ["2"]}, entry)
    assert visit.values == {}


def test_a_link_within_a_page_is_read_once():
    visit = at("compare")
    link = {"v": ["2"], "text": ["linked"], "via": [visit.view.id]}
    visit.follow("compare", link)
    assert visit.values["/text"] == ["linked"]
    show(visit, text=["typed"])
    visit.follow("compare", link)
    assert visit.values["/text"] == ["typed"]


def test_a_link_from_outside_shows_its_own_view_and_no_earlier_setting():
    visit = at("compare")
    show(visit, text=["mine"], price=["2"])
    visit.arrive("compare", {"v": ["2"], "t": [BPE]}, opened=True)
    assert visit.values == {"/t": [BPE]}


def test_a_lagging_address_undoes_nothing():
    visit = at("compare")
    old = show(visit, text=["old"])
    show(visit, text=["new"])
    visit.follow("compare", old)
    assert visit.values["/text"] == ["new"]


@pytest.mark.parametrize("drawn", [True, False])
@pytest.mark.parametrize("by_back", [True, False])
def test_the_address_of_a_page_just_left_undoes_nothing_on_the_next(by_back, drawn):
    visit = at("template_check")
    show(visit, template=["mine"])
    entry = visit.view.id
    visit.follow("unicode", {})
    late = show(visit, text=["other"])
    if by_back:
        visit.arrive("template_check", {} if drawn else late, entry)
    elif drawn:
        visit.follow("template_check", {})
    visit.follow("template_check", late)
    assert visit.values["template_check/template"] == ["mine"]


def test_two_stays_that_shared_an_address_each_keep_their_own_text():
    visit = at("compare")
    shared, first = show(visit, text=["a"]), visit.view.id
    visit.follow("unicode", {})
    visit.follow("compare", {})
    show(visit, text=["b"])
    second = visit.view.id
    for entry, text in [(first, "a"), (second, "b"), (first, "a")]:
        visit.arrive("compare", shared, entry)
        assert visit.values["/text"] == [text]
    assert len(visit.earlier) == 2


@pytest.mark.parametrize("heard_first", ["edit", "page", "entry"])
def test_text_typed_just_before_back_stays_with_its_entry(heard_first):
    visit = at("compare")
    show(visit, text=["old"])
    first = visit.view.id
    visit.follow("unicode", {})
    second = visit.view.id
    if heard_first != "edit":
        visit.follow("compare", {})
    if heard_first == "entry":
        visit.arrive("compare", {}, first)
    visit.take_edit(second, "unicode", "text", "typed", 1)
    visit.arrive("compare", {}, first)
    assert visit.values["/text"] == ["old"]
    visit.arrive("unicode", {}, second)
    assert visit.values["/text"] == ["typed"]


def test_an_entry_that_is_no_longer_kept_is_read_from_its_address():
    visit = at("compare")
    show(visit, text=["newer"], price=["2"])
    visit.arrive("compare", {"v": ["2"], "text": ["older"]}, "dropped")
    assert visit.values == {"/text": ["older"]}


def test_a_saved_visit_keeps_every_page_and_any_text():
    visit = at("template_check")
    show(visit, template=["\ud83e\r\n" * 9_000])
    visit.follow("compare", {})
    again = restored(json.loads(saved(visit, {})))
    assert (again.values, again.earlier) == (visit.values, visit.earlier)


def test_a_tab_that_is_short_of_room_drops_the_oldest_views(monkeypatch):
    monkeypatch.setattr(visits, "_ROOM", 2_500)
    visit = at("compare")
    for letter in "abcd":
        visit.go("compare", {}, {"text": [letter * 1_000]})
    assert restored(json.loads(saved(visit, {}))).values == {"/text": ["d" * 1_000]}
    assert len(saved(visit, {})) <= 2_500


def test_the_first_stored_visit_still_opens():
    visit = restored(json.loads((STORED / "visit-v1.json").read_text()))
    assert visit.values == {"/text": ["naïve 🤖\r\n"], "template_check/template": ["Hi {name}"]}
    address = {"v": ["2"], "text.kept": [links.digest(visit.values["/text"])]}
    visit.arrive("template_check", {"v": ["2"], "template": ["Hi {name}"]})
    assert visit.values == {"template_check/template": ["Hi {name}"]}
    visit.arrive("compare", address)
    assert visit.values["/text"] == ["naïve 🤖\r\n"] and not visit.missing


def test_the_second_stored_visit_still_opens():
    visit = restored(json.loads((STORED / "visit-v2.json").read_text()))
    assert visit.values == {"/text": ["naïve 🤖\r\n"], "template_check/template": ["Hi {name}"]}
    visit.arrive("template_check", {}, "0123456789ab")
    assert visit.values == {"template_check/template": ["Hi {name}"]}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_visit_stays_on_the_sections_that_it_showed(version):
    kept = json.loads((STORED / "visit-v3.json").read_text()) | {"version": version}
    visit = restored(kept)
    former = {"position/tab": ["filler"], "attention/tab": ["heads"]} if version < 3 else {}
    assert visit.values == {"/text": ["naïve 🤖\r\n"], "position/longest": ["200"], **former}
    assert [view.values.get("position/tab") for view in visit.earlier] == [
        ["shift"],
        former.get("position/tab"),
    ]


@pytest.mark.parametrize("kept", [None, [], {"version": 4}, {"version": 1, "table": 3}])
def test_a_visit_that_cannot_be_read_says_so(kept):
    with pytest.raises(TokvizError, match="Only the settings in the address"):
        restored(kept)


def test_the_first_version_2_link_still_opens():
    from urllib.parse import parse_qs, urlsplit

    app = open_page("compare", **parse_qs(urlsplit((STORED / "link-v2.txt").read_text()).query))
    assert "could not carry the text" in plain(app.warning[0].value)
    assert components(app, "editor")[0]["text"] == '""'
    assert list(app.dataframe[0].value["Tokenizer"]) == [UNIGRAM]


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
