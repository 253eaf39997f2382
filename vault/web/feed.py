"""Telling waiting pages that the vault has changed."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

# Short enough for any proxy's idle time-out.
_LONGEST_WAIT_SECONDS = 25


class Feed:
    """A number that moves with every change. Any thread may announce one."""

    def __init__(self) -> None:
        self.revision = 1
        self._lock = threading.Lock()
        self._waiting: set[Callable[[], object]] = set()
        self._closed = False

    def announce(self) -> None:
        """Move the revision on, and wake whoever waits."""
        with self._lock:
            self.revision += 1
            for wake in self._waiting:
                wake()

    def close(self) -> None:
        """Let every wait end, now and from now on."""
        self._closed = True
        self.announce()

    async def after(self, seen: int) -> int:
        """The revision, as soon as it is not `seen`, or after a while in any case."""
        loop, moved = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(moved.set)

        with self._lock:
            if seen != self.revision or self._closed:
                return self.revision
            self._waiting.add(wake)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(moved.wait(), _LONGEST_WAIT_SECONDS)
        finally:
            with self._lock:
                self._waiting.remove(wake)
        return self.revision
