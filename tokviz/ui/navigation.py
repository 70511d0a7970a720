"""The sidebar, and the frame that every page runs in: its title, its settings and its link."""

from functools import cache
from urllib.parse import urlencode

import streamlit as st

from tokviz.base import limits, links, memory, private
from tokviz.base.links import Parameters
from tokviz.base.paths import ASSETS
from tokviz.ui import browser, downloads, jobs, say, stage, state, welcome
from tokviz.ui.component import source
from tokviz.ui.routes import ENGINEERS, ROUTES, START, page_file
from tokviz.ui.runner import warming
from tokviz.ui.session import Halt, session

_STYLE = f"<style>{source(__file__, 'app.css')}{source(__file__, 'headline.css')}</style>"
_SETTINGS = {"text": "the text", "t": "an uploaded or trained tokenizer"}


def run_page() -> None:
    """Draw the page that the visitor asked for."""
    st.set_page_config(
        page_icon=str(ASSETS / "pictures" / "icon.svg"), layout="wide", initial_sidebar_state=232
    )
    home = st.Page(
        page_file("compare"), title="Compare", default=True, url_path="home", icon=_icon("compare")
    )
    groups = {START: [home]}
    for route, about in ROUTES.items():
        groups.setdefault(about.group, []).append(_page(route))
    page = st.navigation(groups, expanded=True)
    route = page.url_path or "compare"
    st.set_page_config(page_title=f"{ROUTES[route].title} · tokviz")
    st.logo(str(ASSETS / "pictures" / "logo.svg"), icon_image=str(ASSETS / "pictures" / "icon.svg"))
    st.html(_STYLE)
    with (hidden := st.container(key="tokviz-hidden")):
        message = browser.connect(ENGINEERS)
    with st.container(horizontal=True, vertical_alignment="center", key="tokviz-title"):
        st.title(ROUTES[route].title, anchor=False, width="content")
        st.caption(ROUTES[route].purpose, width="stretch")
        beside_title = st.container(width="content", key="tokviz-beside-title")
        stage.projector_button()
        menu = st.popover("Download", icon=":material/download:", type="tertiary")
        share = st.popover("Share", icon=":material/link:", type="tertiary")
    # Apart from the files below them, so that a redraw never takes a box from under the keys.
    own_words = menu.container(gap="xsmall")
    # Made late, so that an open menu keeps its contents until there are new ones.
    menu_slot, share_slot = cache(menu.empty), cache(share.empty)

    def publish(finished: bool) -> None:
        """Bring the address, the menus and the browser's copy up to date with the page so far."""
        query, left_out = links.marked(session().in_view)
        if finished:
            jobs.end_run()
            with own_words:
                downloads.sign_in_menu()
            with menu_slot().container():
                downloads.menu()
            with menu.container(gap="xsmall", width=320):
                downloads.added()
        else:
            menu_slot().caption("The files will be here when the work is done.")
        with share_slot().container():
            _share_link(query, left_out)
        with hidden:
            browser.signal(message, finished)
        if query != state.address():
            st.query_params.from_dict(query)

    session().before_waiting = lambda: publish(finished=False)
    with st.container(), say.errors():
        browser.enter(route, message)
        _say_missing()
        if route == "compare":
            welcome.draw(beside_title)
    downloads.begin()
    try:
        with say.errors(), memory.returned_if_heavy():  # each run has a thread of its own
            page.run()
    except Halt as halt:
        if halt.args:
            say.info(str(halt))
    except Exception:
        publish(finished=True)  # a fault must not cost the visitor their text
        raise
    publish(finished=True)
    warming.start()


def _icon(route: str) -> str:
    return f":material/{ROUTES[route].icon}:"


def _page(route: str) -> st.Page:
    """Compare is the home page, and answers unlisted at its own route too."""
    if route == "compare":
        return st.Page(_compare, title="Compare", url_path=route, visibility="hidden")
    title = ROUTES[route].title
    return st.Page(page_file(route), title=title, icon=_icon(route), url_path=route)


def _compare() -> None:
    st.switch_page(page_file("compare"), query_params=state.address())


def _in_words(name: str) -> str:
    items = session().in_view.get(name, [])
    if own := [private.label(item) for item in items if private.is_private(item)]:
        return f"your own tokenizer ({', '.join(own)})"
    return _SETTINGS.get(name, f"what was entered as “{name.replace('_', ' ')}”")


def _say_missing() -> None:
    if missing := sorted(session().visit.missing):
        say.warning(
            f"This link could not carry {' or '.join(map(_in_words, missing))}, which stayed in "
            "the browser tab where the link was made. Enter it again here, or ask for a download."
        )


def _share_link(query: Parameters, left_out: list[str]) -> None:
    address = f"{st.context.url or ''}?{urlencode(query, doseq=True)}"
    st.code(address, language=None, wrap_lines=True, height=120, width=420)
    if left_out:
        say.warning(
            f"Whoever opens this link will not get {' or '.join(map(_in_words, left_out))}. A link "
            f"has room for {limits.LINK.value:,} characters, and for no files. "
            "To send the whole result, use Download."
        )
    else:
        st.caption("The link holds your text and settings, but no uploaded file.")
