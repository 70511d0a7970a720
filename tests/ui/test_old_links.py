from urllib.parse import parse_qs, urlsplit

import pytest

from tests.pages import open_page
from tests.support import DISTILGPT2, GPT2, ROOT
from tokviz.base import catalog, links
from tokviz.ui.old_links import migrate

THREE = [GPT2, "distilbert/distilbert-base-uncased", "FacebookAI/xlm-roberta-base"]
MESSAGES = '[{"role": "user", "content": "Hi"}]'


def migrated(link, **options):
    parts = urlsplit(link.strip())
    route, query = migrate(parts.path.strip("/") or "compare", parse_qs(parts.query), **options)
    assert migrate(route, query) == (route, query)
    return route, links.decode(query)


@pytest.mark.quick
@pytest.mark.parametrize("name", ["link-v1.txt", "link-v2.txt"])
def test_a_stored_link_keeps_every_setting(name):
    link = (ROOT / "tests/stored" / name).read_text().strip()
    assert migrated(link) == ("compare", links.decode(parse_qs(urlsplit(link).query)))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("link", "route", "expected"),
    [
        ("/", "compare", {"t": None}),
        ("/?v=2", "compare", {"t": None}),
        ("/?x=1", "compare", {"t": THREE}),
        ("/?v=1", "compare", {"t": THREE}),
        ("/?t=mine", "compare", {"t": ["mine"]}),
        ("/?t.kept=0", "compare", {"t": None}),
        ("/?v=2&tab=differences", "compare", {"tab": None, "why": ["1"]}),
        ("/unicode?tab=clean", "unicode", {"tab": ["audit"], "cleaned": ["1"], "t": THREE}),
        ("/glitch?v=1", "glitch", {"m": [DISTILGPT2]}),
        ("/lessons?v=1", "lessons", {"lesson": ["position"]}),
        ("/lessons?teacher=0", "lessons", {"lesson": None}),
        ("/template_check?v=1", "template_check", {"samples": ["reviews"], "tab": None}),
        (f"/template_check?template={MESSAGES}", "template_check", {"tab": ["chat"]}),
        ("/template_check?tab=answers", "template_check", {"tab": ["cost"]}),
        ("/position?v=1", "position", {"tab": ["shift"], "longest": ["1000"], "t": None}),
        ("/position", "position", {"tab": None}),
        ("/position?v=2", "position", {"tab": ["filler"]}),
        ("/position?v=2&text=a&window=9", "position", {"tab": ["filler"], "text": ["a"]}),
        ("/attention", "attention", {"tab": None}),
        ("/attention?text=a&layer=2", "attention", {"tab": ["heads"], "layer": ["2"]}),
        ("/attention?v=2&m=gpt2", "attention", {"tab": ["heads"], "m": ["gpt2"]}),
        ("/attention?v=2&tab=word", "attention", {"tab": ["word"]}),
        ("/position?tab=length", "position", {"t": THREE}),
        ("/scorecard?v=2&t=gpt2", "scorecard", {"tab": ["tokens"]}),
        ("/scorecard?rows=python", "scorecard", {"tab": ["tokens"]}),
        ("/scorecard?v=2&tab=cost", "scorecard", {"tab": ["cost"]}),
        ("/position?tab=models&against=b", "scorecard", {"tab": ["models"], "against": ["b"]}),
        ("/position?tab=variant&text=a", "ask", {"tab": ["one"], "versus": ["a "], "text": ["a"]}),
        ("/position?tab=variant&text.kept=0", "ask", {"text": [""], "text.kept": ["0"]}),
    ],
)
def test_a_link_opens_the_view_that_it_was_made_from(link, route, expected):
    found, settings = migrated(link)
    assert (found, {name: settings.get(name) for name in expected}) == (route, expected)


@pytest.mark.quick
def test_an_old_default_that_the_server_does_not_allow_is_left_out():
    assert migrated("/?v=1", allowed=GPT2.__eq__)[1] == {"t": [GPT2]}
    assert migrated("/?v=1", allowed=lambda name: False)[1] == {}


def test_a_new_link_names_its_tokenizers_and_model_at_their_defaults():
    query = open_page("term").query_params
    assert query["t"] == list(catalog.PAGE_TOKENIZERS)
    assert query["m"] in (catalog.DEFAULT_MODEL, [catalog.DEFAULT_MODEL])
