"""The files of a vault folder, and a cheap way to see which of them changed."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from vault.atomic import TEMP_GLOB, write_atomically
from vault.errors import InvalidInput
from vault.osnames import from_os, to_os
from vault.store.entry import ARCHIVE, MEMORY, OVERFLOW, PROJECTS, SKILLS, USER
from vault.store.swap import holds

SIDECAR = "memories.index"
MAX_FILE_BYTES = 64 * 2**20
_FIXED = (USER, USER + OVERFLOW, MEMORY, MEMORY + OVERFLOW, ARCHIVE, SKILLS)
_STRAY = re.compile(r"^[.#~]|\.sync-conflict-|conflicted copy|\(conflict\b", re.I)
_UNSAFE_IN_A_NAME = re.compile(r'[\0-\x1f\\/:*?"<>|]|^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.I)

# A second save within one tick of the file system's clock leaves the times alone, so a file
# that young is read again. FAT and some network shares tick in seconds.
_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_100_000_000


@dataclass(slots=True)
class Snapshot:
    """A file's bytes when last looked at; `data` is `None` if it is missing or can't be read."""

    data: bytes | None = None
    digest: str = ""
    error: str = ""
    stamp: tuple[int, ...] | None = None
    read_only: bool = False


def digest_of(data: bytes) -> str:
    """A short fingerprint of a file or a text."""
    return hashlib.sha256(data).hexdigest()[:16]


def file_order(name: str) -> tuple[int, str]:
    """Sorts the profile first, then the notes, the projects and the archive."""
    return (_FIXED.index(name) * 2, "") if name in _FIXED else (_FIXED.index(ARCHIVE) * 2 - 1, name)


def file_name(typed: str, projects: Collection[str] = ()) -> str:
    """The name of a memory file from the ways people type it, such as `user` or `projects/shop.md`."""
    name = re.sub(r"\.md$", "", typed.strip().replace("\\", "/"), flags=re.I)
    if name in projects:
        return name
    # Where the disk ignores case and accents' form, another spelling would be the same file under two names.
    for known in (*_FIXED, *projects):
        if normalize("NFC", name).casefold() == normalize("NFC", known).casefold() and known != SKILLS:
            return known
    project = name[len(PROJECTS) :]
    if name.lower().startswith(PROJECTS) and project == project_name(project):
        return PROJECTS + project
    raise InvalidInput(f"There is no memory file {typed!r}: use USER, MEMORY, ARCHIVE or projects/NAME.")


def project_name(wanted: str) -> str:
    """The nearest name to `wanted` that every system accepts for a project file."""
    return _STRAY.sub("-", _UNSAFE_IN_A_NAME.sub("-", wanted))[:60].strip() or "project"


class Folder:
    """Paths and snapshots for one vault."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.private = root / ".memvault"
        self.aside = self.private / "aside"
        self._projects = root / PROJECTS
        self._paths: dict[str, Path] = {}
        self._snapshots: dict[str, Snapshot] = {}

    def path(self, name: str) -> Path:
        """Where a file of the vault is, or would be."""
        if name not in self._paths:
            self._paths[name] = self.root / (to_os(name) + (".json" if name in (SKILLS, SIDECAR) else ".md"))
        return self._paths[name]

    def label(self, name: str) -> str:
        """A file's name as a person sees it."""
        return name + self.path(name).suffix

    def names(self) -> list[str]:
        """Every file that may hold entries."""
        try:
            found = os.listdir(self._projects)  # noqa: PTH208 - on every call's path, and thrice as fast
        except OSError:
            found = []
        names = list(_FIXED)
        for file in found:
            if file.endswith(".md") and not _STRAY.search(file):
                names.append(PROJECTS + from_os(file[:-3]))
                if names[-1] not in self._paths:
                    self._paths[names[-1]] = self._projects / file
        return names

    def conflict_copies(self) -> list[Path]:
        """Copies that a sync tool left beside the real files, whose entries are not read."""
        beside = [*self.root.glob("*.md"), *self._projects.glob("*.md")]
        return sorted(path for path in beside if path.name[0] not in ".#~" and _STRAY.search(path.name))

    def snapshot(self, name: str) -> Snapshot:
        """A file as it is now. Unless it changed, this costs one `stat`."""
        known = self._snapshots.get(name) or Snapshot()
        path = self.path(name)
        try:
            status = path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if stamp == known.stamp:
                return known
            tick = _FINE_TICK_NS if status.st_mtime_ns % 10**7 else _COARSE_TICK_NS
            settled = abs(time.time_ns() - max(stamp[2:])) > tick
            _check(status)
            if known.data is None or len(known.data) != status.st_size or not holds(path, known.data):
                data = path.read_bytes()
                known = Snapshot(data, digest_of(data))
            known.stamp, known.read_only = stamp if settled else None, not status.st_mode & 0o222
        except (FileNotFoundError, NotADirectoryError):
            known = Snapshot(error="it links to a file that is not there" if path.is_symlink() else "")
        except OSError as error:
            known = Snapshot(error=error.strerror or str(error))
        self._snapshots[name] = known
        return known

    def wrote(self, name: str, data: bytes, digest: str) -> None:
        """Spare the next snapshot the hashing of what we just wrote."""
        self._snapshots[name] = Snapshot(data, digest)

    def seconds_since_touched(self, name: str) -> float:
        """How long ago a file was written or, if it is missing, taken out of its folder."""
        path = self.path(name)
        for candidate in (path, path.resolve().parent):
            try:
                return abs(time.time() - candidate.stat().st_mtime)
            except OSError:
                continue
        return float("inf")

    def keep_aside(self, label: str, data: bytes) -> Path:
        """Keep a copy of something that is about to be replaced."""
        path = self.aside / f"{digest_of(data)[:8]}-{Path(label).name}"
        write_atomically(path, data)
        return path

    def sweep(self) -> None:
        """Delete the temporary files of killed writers. Call with the vault locked."""
        for folder in {self.path(name).resolve().parent for name in self.names()}:
            for temp in folder.glob(TEMP_GLOB):
                temp.unlink(missing_ok=True)


def _check(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
