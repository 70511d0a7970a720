"""The Template check and Template search pages."""

import json

import pytest

from scripts.drive import download, settle
from tests.pages import checked, components, errors, headlines, open_page, pictures, plain, press
from tests.support import DISTILBERT, DISTILGPT2, GPT2, SMOLLM2
from tokviz import TokvizError

SOUND = "Review: {text}\nSentiment:"
CHAT = '[{"role": "user", "content": "Review: {text}"}]'


def boxes(app):
    return {box["label"]: json.loads(box["text"]) for box in components(app, "editor")}


def words(app):
    shown = [*app.markdown, *app.caption, *app.info, *app.warning]
    return " ".join(plain(element.value) for element in shown)


def upload(app, label, name, content):
    uploader = next(one for one in app.file_uploader if label in one.label)
    return checked(uploader.set_value((name, content.encode(), "text/plain")).run())


def test_the_page_opens_on_a_support_prompt_with_its_bill_and_its_two_faults(tiktoken_files):
    app = open_page("template_check")
    faults, cost = headlines(app)
    assert faults.startswith("The prompt holds characters that you cannot see. At most 334 of 2,2")
    assert cost.startswith("100,000 calls a month to gpt-4o cost about $")


def test_the_first_example_is_fixed_with_one_click_and_comes_back_with_another():
    app = open_page("template_check", tab="budget")
    faults = headlines(app)[0]
    assert faults.startswith("The prompt ends in a stray space.") and "1 more problem" in faults
    press(app, "Fix all")
    assert (headlines(app)[0], boxes(app)["Template"]) == ("No problem in 3 prompts.", SOUND)
    assert headlines(press(app, "Undo"))[0] == faults
    assert "stray space" not in headlines(press(app, "Fix: Remove it"))[0]


def test_a_fix_changes_typed_values():
    app = open_page("template_check", template="{a} or {b}?", v_a="x<|endoftext|>\ny", t=[GPT2])
    press(app, "Fix: Take special tokens out")
    assert boxes(app)["Values for “a”, one per line"] == "x\ny"
    assert boxes(press(app, "Undo"))["Values for “a”, one per line"] == "x<|endoftext|>\ny"


def test_uploaded_values_are_checked_and_fixed():
    app = open_page("template_check", template=SOUND, t=[GPT2], upload=True)
    upload(app, "a column for each slot", "v.csv", "id;text\n1;so\u00a0good\n" + "2;bad\n" * 11)
    assert headlines(app) == ["The prompt holds characters that you cannot see."]
    assert headlines(press(app, "Fix all")) == ["No problem in 12 prompts."]
    assert "with 1 fix" in words(app)


def test_an_upload_that_lacks_the_slot_is_named_and_no_sample_stands_in():
    app = open_page("template_check", template=SOUND, t=[GPT2], upload=True)
    upload(app, "a column for each slot", "v.csv", "id,body\n1,good\n2,bad\n")
    assert "no column for the slot 'text'" in errors(app)[0]
    assert not headlines(app)
    checked(next(s for s in app.selectbox if s.label == "Text column").set_value(1).run())
    assert headlines(app) == ["No problem in 2 prompts."]


def test_another_syntax_and_a_final_newline_each_take_one_click():
    app = open_page("template_check", template="Say {{ word }}\n", t=[GPT2])
    assert "Values for “word”, one per line" in boxes(press(app, "Read it that way"))
    assert boxes(press(app, "Remove the newline"))["Template"] == "Say {{ word }}"


@pytest.mark.parametrize("route", ["template_check", "template_search"])
@pytest.mark.parametrize(
    ("template", "syntax", "said"),
    [("a { b", "format", "not a plain field"), (CHAT[:-1], "braces", "not valid JSON")],
)
def test_a_broken_template_is_explained_and_kept(route, template, syntax, said):
    app = open_page(route, template=template, syntax=syntax)
    assert said in errors(app)[0]
    assert boxes(app)["Template"] == template


def test_a_window_adds_a_finding():
    app = open_page("template_check", template=SOUND, t=[GPT2], window=10)
    assert headlines(app) == ["The prompt is too long for the window."]
    assert "--max-tokens 10" in app.code[-1].value
    assert headlines(press(app, "Fix: Cut")) == ["No problem in 3 prompts."]


def test_answers_are_split():
    app = open_page("template_check", t=[GPT2], tab="answers")
    assert "Not one token here: classify." in words(app)


def test_the_cost_of_a_trailing_space():
    app = open_page("template_check", template="Salt and ", tab="cost", m=DISTILGPT2)
    assert "“iced” (46%)" in words(press(app, "Measure"))


def test_messages_are_edited_and_their_hidden_cost_shown():
    app = press(open_page("template_check", template=SOUND, t=[GPT2], tab="chat"), "Turn the")
    assert "named SmolLM" in words(app)
    assert "Against the chat template" in words(app)
    press(app, "Add a system message")
    message = next(box for box in app.text_area if box.label == "Message 1")
    checked(message.set_value('Be "brief".').run())
    assert "named SmolLM" not in words(app)
    assert json.loads(boxes(app)["Template"])[0] == {"role": "system", "content": 'Be "brief".'}


def test_messages_with_no_chat_tokenizer_take_one_click():
    app = open_page("template_check", template=CHAT, t=[DISTILBERT])
    assert headlines(press(app, "Add SmolLM2")) == ["No problem in 3 prompts."]


def test_a_request_is_counted_by_its_own_model_until_the_visitor_chooses(tiktoken_files):
    request = {"model": "smollm2", "messages": [{"role": "user", "content": "Hi", "note": "Kind"}]}
    app = open_page("template_check", template=json.dumps(request), v=2)
    assert headlines(app)[0] == (
        "The prompt takes at least 31 tokens with smollm2, not counting an unknown field "
        "(messages[0].note)."
    )
    app = open_page("template_check", template=json.dumps(request), t=["gpt-4o"], v=2)
    assert "8 tokens with gpt-4o" in headlines(app)[0]
    assert "with smollm2" in " ".join([*headlines(press(app, "Count with smollm2")), words(app)])


def test_a_model_that_cannot_be_loaded_leaves_the_usual_tokenizer(monkeypatch):
    def refuse(name):
        raise TokvizError("No network.")

    monkeypatch.setattr("tokviz.features.check.page.examples.load_tokenizer", refuse)
    app = open_page("template_check")
    assert "At most 50 of 2,6" in headlines(app)[0] and not errors(app)
    assert "Count with gpt-4o" in [plain(button.label) for button in app.button]


def test_a_broken_chat_template_stays_in_sight():
    app = open_page("template_check", template=CHAT, t=[SMOLLM2], jinja="{% if %}")
    assert "failed on line 1" in errors(app)[0]
    assert "{% if %}" in boxes(app).values()


def test_markup_in_a_template_stays_text():
    app = open_page("template_check", template="<img src=x>\u200b**{text}** ", t=[GPT2])
    drawn = [element.proto.body for element in app.get("html")]
    drawn += [one["html"] for one in (*pictures(app), *components(app, "token_view"))]
    assert not any("<img" in body for body in drawn)


def test_search_shows_its_formats_and_then_its_verdict():
    app = open_page("template_search", template="{review} It was", m=DISTILGPT2, formats=3, rows=12)
    assert "model-written" in words(app)
    assert len(app.dataframe[-1].value) == 3
    assert "6 test rows" in headlines(press(app, "Score up to 3 formats on 12 rows"))[0]
    assert "--formats 3 --rows 12" in app.code[-1].value


def test_search_takes_an_upload_and_names_an_unknown_label():
    app = open_page("template_search", m=DISTILGPT2)
    upload(
        app, "labelled rows", "d.txt", "It was good\t1\nIt was bad\t0\n" * 5 + "It was so so\t2\n"
    )
    assert "Give a word for each" in words(app)
    checked(app.text_input(key="template_search-labels").set_value("0=bad,1=good").run())
    assert "Row 11 (line 11) has the unknown label '2'" in errors(app)[0]


@pytest.mark.tour("template_check")
def test_a_pasted_template_is_fixed_with_one_click(visit):
    page = visit("template_check", t=GPT2)
    box = page.get_by_label("Template", exact=True)
    page.evaluate("navigator.clipboard.writeText('Q:\\u200b {question}\\r\\nA: ')")
    box.press("Control+a")
    box.press("Control+v")
    page.get_by_text("Use plain line feeds").first.wait_for()
    settle(page).get_by_role("button", name="Fix all").click()
    page.get_by_text("No problem in 3 prompts.").wait_for()
    settle(page)
    assert box.input_value() == "Q: {question}\nA:"


@pytest.mark.tour("template_search")
def test_a_search_ends_in_a_lock_that_verifies(visit, cli):
    page = visit("template_search", m=DISTILGPT2, formats=3, rows=12)
    page.get_by_role("button", name="Score up to").click()
    page.get_by_text("On 6 test rows").wait_for()
    assert cli("template", "verify", download(settle(page), "prompt.lock")).status == 0
