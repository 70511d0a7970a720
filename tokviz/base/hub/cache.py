"""One repository's folder in the hub's cache, and which commit in it a name means.

This follows the hub's documented layout, because importing the library's own look-up takes longer
than a whole `tokviz compare`. What tokviz adds lies under `tokviz/` in the same folder.
"""

import json
import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def is_commit(revision: str) -> bool:
    """Whether a revision is a whole commit id, which never moves as a branch or a tag can."""
    return bool(re.fullmatch(r"[0-9a-f]{40}", revision))


class CachedRepo:
    """No method touches the network. On a cache that is read-only, nothing is remembered."""

    def __init__(self, repo_id: str) -> None:
        from huggingface_hub.constants import HF_HUB_CACHE

        self.root = Path(HF_HUB_CACHE, "models--" + repo_id.replace("/", "--"))

    def snapshot(self, commit: str) -> Path:
        """Where a commit's files go."""
        return self.root / "snapshots" / commit

    def ours(self, commit: str) -> Path:
        """Where tokviz keeps its own notes on a commit, and parts of its weights."""
        return self.root / "tokviz" / commit

    def commit_of(self, revision: str) -> str | None:
        """The cached commit that a revision names.

        Another program moves a branch by downloading any one file of a newer commit. Until that
        commit has weights here too, the one that tokviz used last stays in use.
        """
        if is_commit(revision):
            return revision
        latest = self._read_ref(self.root / "refs" / revision)
        used = self._read_ref(self.root / "tokviz" / "refs" / revision)
        if used is None or latest is None or used == latest:
            return latest or used
        return used if self._has_weights(used) and not self._has_weights(latest) else latest

    def remember_commit(self, revision: str, commit: str, move: bool = False) -> None:
        """Note that a revision means this commit. Other programs follow only with `move`."""
        if is_commit(revision):
            return
        if move or not self._read_ref(self.root / "refs" / revision):
            _write(self.root / "refs" / revision, commit)
        if self.commit_of(revision) == commit:
            _write(self.root / "tokviz" / "refs" / revision, commit)

    def listing(self, commit: str) -> list[str] | None:
        """The names of all of a commit's files, if the hub has told them before."""
        try:
            return list(json.loads((self.ours(commit) / "files.json").read_bytes()))
        except (OSError, ValueError):
            return None

    def remember_listing(self, commit: str, paths: Iterable[str]) -> None:
        """Keep a commit's file names, so that "it has no such file" is known with no network."""
        _write(self.ours(commit) / "files.json", json.dumps(sorted(paths)))

    def marked_absent(self, commit: str, path: str) -> bool:
        """Whether the hub's library has found that a commit has no such file."""
        return (self.root / ".no_exist" / commit / path).exists()

    def arriving(self) -> int:
        """The bytes so far of the downloads that any program has under way."""
        with suppress(OSError):  # one has just finished
            return sum(path.stat().st_size for path in self.root.glob("blobs/*.incomplete"))
        return 0

    def _read_ref(self, ref: Path) -> str | None:
        commit = ref.read_text().strip() if ref.is_file() else ""
        return commit if commit and self.snapshot(commit).is_dir() else None

    def _has_weights(self, commit: str) -> bool:
        return any(self.snapshot(commit).rglob("*.safetensors")) or any(
            self.ours(commit).glob("*.safetensors")
        )


def _write(path: Path, text: str) -> None:
    """Write in one step, as other processes may be reading."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
        draft.write_text(text)
        draft.replace(path)
