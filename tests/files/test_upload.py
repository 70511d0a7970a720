"""The upload widget: what it says, what it asks, and what the answers change."""

from streamlit.testing.v1 import AppTest

from tests.pages import checked, errors, plain, press
from tokviz.base import limits

SCRIPT = """
import streamlit as st
from tokviz.ui import files
from tokviz.ui.session import Halt

st.session_state["got"] = "halted"
try:
    if not st.session_state.get("away"):
        table = files.upload_table("Rows", "rows")
        st.session_state["got"] = table and [tuple(row.values()) for row in table.rows]
        st.session_state["flags"] = files.command_flags("rows")
        st.session_state["text"] = files.upload_text("Text", "text")
except Halt:
    pass
"""


def uploaded(content, name="a.csv", app=None, which=0):
    app = app or checked(AppTest.from_string(SCRIPT, default_timeout=60).run())
    return checked(app.file_uploader[which].set_value((name, content, "text/plain")).run())


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


def test_an_ordinary_file_is_read_at_once_and_described():
    app = uploaded("Title\n\ntext;label\r\nação;1\r\n".encode("cp1252"))
    assert app.session_state["got"] == [("ação", "1")]
    assert "Windows-1252" in captions(app)
    assert "semicolon" in captions(app)


def test_a_question_is_asked_and_its_answer_lasts_until_the_next_file():
    app = uploaded(b"city,river\nParis,Seine\n")
    assert app.session_state["got"] == "halted"
    assert "a header?" in plain(app.radio[0].label)
    checked(app.radio[0].set_value("It is a row like the others").run())
    assert app.session_state["got"] == [("city", "river"), ("Paris", "Seine")]
    assert app.session_state["flags"] == ["--no-header"]
    assert uploaded(b"text,label\na,1\n", app=app).session_state["got"] == [("a", "1")]


def test_a_malformed_row_is_named_and_can_be_left_out():
    app = uploaded(b"text,label\nok,1\nno, no,0\nok,0\n")
    assert "line 3: 3 cells" in errors(app)[0]
    press(app, "Leave out malformed rows")
    assert app.session_state["got"] == [("ok", "1"), ("ok", "0")]
    assert "1 malformed row left out (line 3)" in captions(app)


def test_what_was_detected_can_be_overruled():
    app = uploaded(b"text,label\na,1\n")
    menu = next(box for box in app.selectbox if box.label == "Delimiter")
    checked(menu.set_value(menu.options.index("None")).run())
    checked(app.radio[0].set_value("It names the columns").run())
    assert app.session_state["got"] == [("a,1",)]


def test_an_upload_outlasts_leaving_the_page():
    app = uploaded(b"text,label\na,1\n")
    for away in (True, False):
        app.session_state["away"] = away
        checked(app.run())
    assert app.session_state["got"] == [("a", "1")]
    assert press(app, "Remove").session_state["got"] is None


def test_a_text_is_exactly_as_saved_and_its_encoding_can_be_overruled():
    app = uploaded("It’s a café\r\n".encode("mac_roman"), "a.txt", which=1)
    [menu] = app.selectbox
    checked(menu.set_value(menu.options.index("Mac Roman")).run())
    assert app.session_state["text"] == "It’s a café\r\n"
    assert "Read a.txt: MAC-ROMAN" in captions(app)


def test_a_binary_file_and_one_past_the_limit_get_a_message(monkeypatch):
    assert "binary" in errors(uploaded(bytes(100)))[0]
    monkeypatch.setenv("TOKVIZ_SHARED", "1")
    assert "over the limit" in errors(uploaded(b"a" * (limits.UPLOAD.value + 1)))[0]
