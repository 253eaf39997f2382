"""Recording hand edits as they are saved, and telling a listener about every change."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from vault.entries.change import Change
from vault.errors import VaultError
from vault.store.store import Store

_SETTLE_SECONDS = 0.2
_LONGEST_BURST_SECONDS = 1.5
# Catches what raises no event: a folder that was swapped, or one on a network share.
_LOOK_ANYWAY_SECONDS = 2.0
_EDITS_REPORTED = 20
# Opening and reading raise events too, and answering those would never end.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Calls `on_change`, from its own thread, with the new changes, oldest first.

    The list is empty when something else moved: the order of entries, the reviews or the problems.
    """

    def __init__(self, store: Store, on_change: Callable[[list[Change]], None]) -> None:
        self._store = store
        self._on_change = on_change
        self._touched = threading.Event()
        self._stopping = False
        self._observer = Observer()
        self._watched: dict[Path, int] = {}
        self._observer.start()
        self._watch_folders()
        self._seen = (store.refresh(), store.problems())
        self._openings, self._last = store.openings, self._store.newest_change()
        self._thread = threading.Thread(target=self._run, name="memvault-watcher", daemon=True)
        self._thread.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Wake the watcher's thread, unless the event is about a lock or an editor's scratch file."""
        names = (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))
        if any(name and not name.endswith((".lock", ".tmp", ".swp", ".swx")) for name in names):
            self._touched.set()

    def stop(self) -> None:
        """Stop watching, and wait for the threads to end."""
        self._stopping = True
        self._touched.set()
        self._thread.join()
        self._observer.stop()
        self._observer.join()

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self) -> None:
        while not self._stopping:
            self._touched.wait(_LOOK_ANYWAY_SECONDS)
            give_up = time.monotonic() + _LONGEST_BURST_SECONDS
            while self._touched.is_set() and not self._stopping and time.monotonic() < give_up:
                self._touched.clear()
                self._touched.wait(_SETTLE_SECONDS)
            # The next look tries again, and every other call reports the same trouble to its caller.
            with suppress(VaultError):
                self._look()

    def _look(self) -> None:
        self._watch_folders()
        seen = (self._store.refresh(), self._store.problems())
        if seen != self._seen:
            self._seen = seen
            # Of a history that is new to us, only the latest change is news.
            if self._openings != self._store.openings:
                self._openings, self._last = self._store.openings, max(self._store.newest_change() - 1, 0)
            changes = self._store.log(after=self._last, edits_each=_EDITS_REPORTED)[::-1]
            self._last = changes[-1].id if changes else self._last
            self._on_change(changes)

    def _watch_folders(self) -> None:
        """Watch the vault, its projects and wherever its symlinks lead, again if one was replaced."""
        folder = self._store.folder
        links = (folder.path(name) for name in folder.names() if folder.path(name).is_symlink())
        wanted = {}
        for path in (folder.root, *folder.subfolders.values(), *(link.resolve().parent for link in links)):
            with suppress(OSError):
                wanted[path.resolve()] = path.stat().st_ino
        # A folder that is deleted and made again often gets its old inode back, but its watch has ended.
        if wanted != self._watched or not all(emitter.is_alive() for emitter in self._observer.emitters):
            self._observer.unschedule_all()
            for path in wanted:
                with suppress(OSError):
                    self._observer.schedule(self, str(path), event_filter=_WRITES)
            self._watched = wanted
