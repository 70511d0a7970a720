"""Right-to-left text reads the right way in the token view."""

from xml.etree import ElementTree

import pytest

from tokviz import tokenize
from tokviz.render.tokenview import markup, view_of
from tokviz.render.tokenview.ordering import base_direction, left_to_right, runs_of
from tokviz.render.tokenview.svg import to_svg

pytestmark = pytest.mark.quick

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize(
    ("columns", "order"),
    [
        ("a|b|.", "012"),
        ("אב|ג| דה|.", "3210"),
        ("Say| مر|حبا| بك| now", "03214"),
        ("שלום| big| world| לך", "3120"),
        ("שנת| 20|24| טובה", "3120"),
        ("Say| שנת| 20|24| טובה|.", "042315"),
        ("سعر| 3|.|14|,| 15", "541230"),
        ("سعر| 3| 4", "210"),
        ("אב| iPhone| 15", "120"),
        ("a| אב|\n|גד| b", "01234"),
    ],
)
def test_columns_stand_in_the_order_of_unicodes_rules(columns, order):
    texts = columns.split("|")
    base = base_direction("".join(texts))
    runs = runs_of(texts, base)
    placed = [i for run in (runs[::-1] if base == "rtl" else runs) for i, _ in left_to_right(run)]
    assert "".join(map(str, placed)) == order


def letters_from_the_left(text):
    picture = ElementTree.fromstring(to_svg(view_of(tokenize(text, "builtin:bpe"))))
    boxes = [each for each in picture.iter(f"{SVG}text") if each.get("direction")]
    boxes.sort(key=lambda box: float(box.get("x")))
    return "".join(c for box in boxes for c in box.text if c.isalnum())


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("مرحبا", "مرحبا"[::-1]),
        ("a مرحبا b", "a" + "مرحبا"[::-1] + "b"),
        ("a שלום 12 לך", "a" + "לך"[::-1] + "12" + "שלום"[::-1]),
        ("שלום xyz", "xyz" + "שלום"[::-1]),
    ],
)
def test_the_svg_reads_as_the_text_does(text, seen):
    assert letters_from_the_left(text) == seen


def test_html_wraps_a_number_inside_the_right_to_left_run():
    html = markup.to_html(view_of(tokenize("a של 12 לך", "builtin:bpe")))
    assert html.count('<span dir="rtl">') == 1
    assert html.index('<span dir="rtl">') < html.index('<span dir="ltr">')


def test_the_svg_is_a_slide_and_grows_rather_than_lose_text():
    short = ElementTree.fromstring(to_svg(view_of(tokenize("a b", "builtin:bpe")), 0, "Said <b>"))
    assert (short.get("width"), short.get("height")) == ("1920", "1080")
    assert "scale(4)" in short[-1].get("transform")
    assert "Said <b>" in short.itertext()
    long = ElementTree.fromstring(to_svg(view_of(tokenize("a\n" * 99, "builtin:bpe"))))
    assert int(long.get("height")) > 99 * 28
