"""The sidebar, and the frame that every page runs in: its title, its settings and its link."""

from urllib.parse import urlencode

import streamlit as st

from tokviz.base import limits, settings
from tokviz.base.links import Parameters
from tokviz.base.paths import ASSETS
from tokviz.ui import downloads, say, state
from tokviz.ui.component import source
from tokviz.ui.routes import ROUTES, page_file

_STYLE = f"<style>{source(__file__, 'app.css')}{source(__file__, 'headline.css')}</style>"
_SCRIPT = f"<script>{source(__file__, 'address.js')}</script>"


def run_page() -> None:
    """Draw the page that the visitor asked for."""
    settings.default_to_shared(st.get_option("server.address"))
    st.set_page_config(
        page_icon=str(ASSETS / "pictures" / "icon.svg"), layout="wide", initial_sidebar_state=232
    )
    home = st.Page(
        page_file("compare"), title="Compare", default=True, url_path="home", icon=_icon("compare")
    )
    groups = {"Tokens": [home]}
    for route, about in ROUTES.items():
        groups.setdefault(about.group, []).append(_page(route))
    page = st.navigation(groups, expanded=True)
    route = page.url_path or "compare"
    st.set_page_config(page_title=f"{ROUTES[route].title} · tokviz")
    st.logo(str(ASSETS / "pictures" / "logo.svg"), icon_image=str(ASSETS / "pictures" / "icon.svg"))
    st.html(_STYLE)
    with st.container(horizontal=True, vertical_alignment="center", key="tokviz-title"):
        st.title(ROUTES[route].title, anchor=False, width="content")
        st.caption(ROUTES[route].purpose, width="stretch")
        menu = st.popover("Download", icon=":material/download:", type="tertiary")
        share = st.popover("Share", icon=":material/link:", type="tertiary")
    with st.container(), say.errors():
        state.enter(route)
    downloads.begin()
    with say.errors():
        page.run()
    with menu:
        downloads.menu(route, ROUTES[route].title)
    with share:
        _share_link(*state.publish())
    st.html(_SCRIPT, unsafe_allow_javascript=True)


def _icon(route: str) -> str:
    return f":material/{ROUTES[route].icon}:"


def _page(route: str) -> st.Page:
    """Compare is the home page, and answers unlisted at its own route too."""
    if route == "compare":
        return st.Page(_compare, title="Compare", url_path=route, visibility="hidden")
    title = ROUTES[route].title
    return st.Page(page_file(route), title=title, icon=_icon(route), url_path=route)


def _compare() -> None:
    query = {key: st.query_params.get_all(key) for key in st.query_params}
    st.switch_page(page_file("compare"), query_params=query)


def _share_link(query: Parameters, left_out: list[str]) -> None:
    address = (st.context.url or "") + (f"?{urlencode(query, doseq=True)}" if query else "")
    st.code(address, language=None, wrap_lines=True, height=120, width=420)
    if left_out:
        say.warning(
            f"Left out of the link: {', '.join(left_out)}. A link holds at most "
            f"{limits.LINK.value:,} characters, and no uploaded or trained tokenizer. "
            "Share a download instead."
        )
    st.caption("The link holds your text and settings, but no uploaded file.")
