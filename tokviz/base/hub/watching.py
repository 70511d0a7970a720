"""Tell a slow download from one that has stopped."""

import io
from typing import Any

from huggingface_hub import constants
from tqdm import tqdm

from tokviz.base.hub.cache import CachedRepo
from tokviz.base.progress import Progress

# The library shows no sign of life until a block is full, and its own is 10 MiB: 105 s at 100 kB/s.
constants.DOWNLOAD_CHUNK_SIZE = 32 * 1024


class Watch:
    """Counts one download's bytes. Give `bar` to the library as its progress bar."""

    def __init__(self, cache: CachedRepo, filename: str, size: int, progress: Progress) -> None:
        self._cache, self._filename, self._size, self._progress = cache, filename, size, progress
        self.received = self._transferred = 0
        self._last_seen = (0, 0, cache.arriving())
        watch = self

        class Bar(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(total=size, file=io.StringIO())

            def update(self, n: float | None = 1) -> None:
                watch.received += int(n or 0)

            def update_transfer(self, n: int) -> None:  # bytes that are not unpacked yet
                watch._transferred += n

            def set_transfer_postfix_str(self, *args: Any, **options: Any) -> None:
                pass

        self.bar = Bar

    def advancing(self) -> bool:
        """Whether anything has arrived since the last call.

        The cache is watched too: while another process downloads the same file, this one waits.
        """
        share = max(self.received, self._transferred) / max(self._size, 1)
        self._progress(min(share, 1.0), f"Downloading {self._filename}")
        before = self._last_seen
        self._last_seen = (self.received, self._transferred, self._cache.arriving())
        return self._last_seen != before
