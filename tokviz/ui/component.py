"""The product's own browser components."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st


@cache
def source(module_file: str, name: str) -> str:
    """The text of a JS or CSS file that lies beside a module."""
    return Path(module_file).with_name(name).read_text(encoding="utf-8")


def server_path(*parts: str) -> str:
    """The path of one of the server's own routes, under its prefix."""
    prefix = st.get_option("server.baseUrlPath").strip("/")
    return "/" + "/".join(filter(None, (prefix, *parts)))


def mount(name: str, js: str, css: str, **options: Any) -> Any:
    """Draw a component. It is registered each time, as a registry belongs to one runtime."""
    return st.components.v2.component(f"tokviz_{name}", js=js, css=css)(**options)
