"""Telling waiting pages that the vault has changed."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from vault.errors import VaultError

# Short enough for any proxy's idle time-out.
_LONGEST_WAIT_SECONDS = 25
_LOOK_EVERY_SECONDS = 1


class Feed:
    """A number that moves with every change. Any thread may announce one.

    `activity` gives a value that changes with whatever nobody announces. It is looked at only while a page waits.
    """

    def __init__(self, activity: Callable[[], object]) -> None:
        # Unlike any of an earlier run's, so that a tab which comes back hears of what it has missed.
        self.revision = time.time_ns() // 1_000
        self._activity = activity
        self._last_activity: object = None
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
            for _ in range(_LONGEST_WAIT_SECONDS // _LOOK_EVERY_SECONDS):
                with suppress(TimeoutError):
                    await asyncio.wait_for(moved.wait(), _LOOK_EVERY_SECONDS)
                    break
                await run_in_threadpool(self._look)
        finally:
            with self._lock:
                self._waiting.remove(wake)
        return self.revision

    def _look(self) -> None:
        with suppress(VaultError):  # the page's own requests report it
            if (activity := self._activity()) != self._last_activity:
                self._last_activity = activity
                self.announce()
