"""Starting Streamlit's server from the `tokviz` command."""

import signal
import sys
from collections.abc import Mapping
from typing import Any

from streamlit.web import cli

from tokviz.base.paths import APP_ROOT


def serve(options: Mapping[str, Any]) -> None:
    """Do as `streamlit run app.py` does, with these settings as its flags."""
    flags = [
        f"--{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in options.items()
    ]
    # The server shuts down on these, then passes them on. An ordinary exit prints no traceback,
    # and removes visitors' files.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], "streamlit", standalone_mode=False)
