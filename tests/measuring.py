"""What the tests of the pages and commands that run a model share."""

import shlex

from tests.pages import open_page, pictures, plain, press

MODEL = {"version", "model", "kind", "position_scheme", "context_limit"}
MODEL |= {"start_token", "start_token_from"}
MARKUP = "<img src=x onerror=alert(1)> **b** %{x} </svg>"


def tokens(count):
    return " a" * count


def measured(route, **query):
    """The page, once any button that states a time has been pressed."""
    app = open_page(route, **query)
    return press(app, "(about") if any("(about" in plain(b.label) for b in app.button) else app


def command(app):
    return shlex.split(next(code.value for code in app.code if code.value.startswith("tokviz")))[1:]


def captions(app):
    return " ".join(plain(caption.value) for caption in app.caption)


def drawn(app, name):
    """The page's "lines" or "overview" picture."""
    return next(one for one in pictures(app) if f'class="{name}"' in one["html"])
