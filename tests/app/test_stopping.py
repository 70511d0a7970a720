"""How the program ends when it is stopped, or cannot write."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import drive

WITH_AN_UPLOAD = (
    "import sys; from tokviz.base import private; from tokviz.cli.main import main;"
    "private.store(b'{}', 'mine.json'); sys.exit(main(sys.argv[1:]))"
)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_stopped_server_says_nothing_and_leaves_no_files(stop, tmp_path, monkeypatch):
    monkeypatch.delenv("TOKVIZ_PRIVATE_FOLDER", raising=False)
    port, temporary = drive.free_port(), tmp_path / "temporary"
    temporary.mkdir()
    command = [sys.executable, "-c", WITH_AN_UPLOAD, "app", "--no-browser", "--port", str(port)]
    with (
        (tmp_path / "log").open("wb") as log,
        drive.listening(command, port, {"TMPDIR": str(temporary)}, log=log) as server,
    ):
        assert list(temporary.glob("tokviz-*/*"))
        server.send_signal(stop)
        assert server.wait(60) == 128 + stop
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not list(temporary.glob("tokviz-*"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize(
    "words", [["compare", "hi", "-t", "builtin:bpe"], ["unicode", "a" * 20_000, "--clean"]], ids=len
)
def test_a_full_disk_gets_a_message(words):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*drive.TOKVIZ, *words], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.endswith(b"Free some disk space.\n")
    assert b"Traceback" not in done.stderr
