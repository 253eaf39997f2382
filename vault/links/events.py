"""Asking Linux whether anything in some folders has changed, in place of looking at every file.

The kernel queues an event before the write returns, so reading its queue misses no edit. watchdog hands events
over from a thread, a moment later, which would let an answer slip in between.
"""

import ctypes
import os
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from vault.links.exclusions import GITIGNORE
from vault.links.listing import is_note

# Of inotify(7): modify, attrib, close_write, moved_from, moved_to, create, delete, delete_self, move_self.
_WRITES = 0xFCE
_IS_FOLDER = 0x4000_0000
_HEADER = struct.Struct("iIII")
# Another machine can change these without this kernel hearing of it.
_SHARED_DISKS = re.compile(
    r"nfs|cifs|smb|9p|v9fs|fuse|virtiofs|vboxsf|prl_fs|drvfs|ceph|afs|lustre|gpfs|fakeowner"
)


class FolderEvents:
    """The kernel's queue for a set of folders. Where there is none to rely on, everything counts as changed."""

    def __init__(self) -> None:
        self._queue = -1
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._queue = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self._shared = set(_shared_devices())

    def watch(self, folder: str) -> None:
        """Hear of changes in a folder from now on."""
        try:
            if self._queue >= 0 and (
                Path(folder).stat().st_dev in self._shared
                or self._libc.inotify_add_watch(self._queue, os.fsencode(folder), _WRITES) < 0
            ):
                self.close()
        except OSError:
            return  # it has just gone, which its parent reports

    def have_changed(self) -> bool:
        """Whether a note or a folder may have changed since the last call."""
        if self._queue < 0:
            return True
        changed = False
        try:
            while data := os.read(self._queue, 2**16):
                changed = changed or any(_concern_notes(data))
        except BlockingIOError:
            pass
        return changed

    def close(self) -> None:
        """Give the queue back."""
        if self._queue >= 0:
            os.close(self._queue)
            self._queue = -1


def _concern_notes(data: bytes) -> Iterator[bool]:
    start = 0
    while start < len(data):
        _, kind, _, length = _HEADER.unpack_from(data, start)
        start += _HEADER.size + length
        name = os.fsdecode(data[start - length : start].rstrip(b"\0"))
        # With no name, it is about the folder itself, or says that the queue overflowed.
        yield not name or bool(kind & _IS_FOLDER) or name in (".git", GITIGNORE) or is_note(name)


def _shared_devices() -> Iterator[int]:
    mounts = Path("/proc/self/mountinfo")
    for line in mounts.read_text(errors="replace").splitlines() if mounts.exists() else ():
        if _SHARED_DISKS.match(line.partition(" - ")[2]):
            yield os.makedev(*map(int, line.split()[2].split(":")))
