"""The files of a vault folder, and a cheap way to see which of them changed."""

import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from vault.entries.file_names import FIXED_FILES, FOLDERS, STRAY_NAME
from vault.entries.location import PEOPLE, SKILLS
from vault.store.disk.swap import content, holds
from vault.store.format.sidecar import SIDECAR, SIDECAR_FOR
from vault.system.atomic import TEMP_GLOB, write_atomically
from vault.system.database import ASIDE
from vault.system.os_names import from_os, to_os
from vault.text.digest import digest_of

MAX_FILE_BYTES = 64 * 2**20
_CONFLICT_COPY = re.compile(r"([^.#~].*?)(?:\.sync-conflict-| ?\([^()]*conflict)", re.I)
# iCloud's and Google Drive's; a project may be called so.
_NUMBERED_COPY = re.compile(r"(.+) (?:\d+|\(\d+\))\.md")
_BACKUPS = ("*.md~", "*.md.bak*", "*.md.orig")  # of editors, Hermes and `git mergetool`
_IGNORED = f"""\
# memvault's locks, its unfinished writes, and the memories of a gateway's other users
*.md.lock
{TEMP_GLOB}
/people/
/archive/people/
""".encode()

# A second save within one tick of the file system's clock leaves the times alone, so a file
# that young is read again. FAT and some network shares tick in seconds.
_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_100_000_000


def path_of(name: str) -> str:
    """The path of a memory file or a sidecar within the vault, such as `projects/shop.md`."""
    if name.startswith(SIDECAR_FOR):
        return f"{name.removeprefix(SIDECAR_FOR)}.index.json"
    return name + (".json" if name in (SKILLS, SIDECAR) else ".md")


class Snapshot(msgspec.Struct):
    """A file's bytes when last looked at; `data` is `None` if it is missing or can't be read."""

    data: bytes | None = None
    digest: str = ""
    error: str = ""
    stamp: tuple[int, ...] | None = None
    status: os.stat_result | None = None

    @property
    def read_only(self) -> bool:
        """Whether the file's mode forbids writing."""
        return self.status is not None and not self.status.st_mode & 0o222


class Folder:
    """Paths and snapshots for one vault."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.private = root / ".memvault"
        self.aside = self.private / ASIDE
        self.subfolders = {prefix: root / prefix for prefix in FOLDERS}
        self._paths: dict[str, Path] = {}
        self._snapshots: dict[Path, Snapshot] = {}
        self._copies: dict[Path, str] = {}

    def path(self, name: str) -> Path:
        """Where a file of the vault is, or would be."""
        if name not in self._paths:
            self._paths[name] = self.root / to_os(path_of(name))
        return self._paths[name]

    def names(self) -> list[str]:
        """Every file that may hold entries."""
        names, copies = list(FIXED_FILES), {}
        at_top = _listed(self.root)
        tops = {"", *map(str.lower, at_top)}
        for prefix, folder in (("", self.root), *self.subfolders.items()):
            if prefix.partition("/")[0] not in tops:
                continue
            found = _listed(folder) if prefix else at_top
            for file in (file for file in found if file.endswith(".md")):
                if STRAY_NAME.search(file):
                    if (copy := _CONFLICT_COPY.match(file)) and (prefix or copy[1] in FIXED_FILES):
                        copies[folder / file] = prefix + from_os(copy[1])
                elif not prefix:
                    if (copy := _NUMBERED_COPY.fullmatch(file)) and copy[1] in FIXED_FILES:
                        copies[folder / file] = copy[1]
                else:
                    names.append(prefix + from_os(file[:-3]))
                    if names[-1] not in self._paths:
                        self._paths[names[-1]] = folder / file
        self._copies = copies
        return names

    def conflict_copies(self) -> dict[Path, str]:
        """The copies that a sync tool had left when the `names` were last listed, each with its original's."""
        return self._copies

    def backups(self) -> list[Path]:
        """The backups that other programs have left beside the Markdown."""
        folders = (self.root, *self.subfolders.values())
        found = (path for folder in folders for pattern in _BACKUPS for path in folder.glob(pattern))
        return [path for path in found if not path.is_symlink()]

    def sidecar_copies(self) -> list[Path]:
        """A sync tool's conflict copies of the sidecars, which are never read."""
        paths = (
            path for folder in (self.root, self.subfolders[PEOPLE]) for path in folder.glob("*.index?*.json")
        )
        return [path for path in paths if _CONFLICT_COPY.match(path.name)]

    def snapshot(self, name: str) -> Snapshot:
        """A file as it is now. Unless it changed, this costs one `stat`."""
        return self.snapshot_at(self.path(name))

    def snapshot_at(self, path: Path) -> Snapshot:
        """`snapshot` of any file."""
        known = self._snapshots.get(path) or Snapshot()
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
            known.stamp, known.status = stamp if settled else None, status
        except (FileNotFoundError, NotADirectoryError):
            known = Snapshot(error="it links to a file that is not there" if path.is_symlink() else "")
        except OSError as error:
            known = Snapshot(error=error.strerror or str(error))
        self._snapshots[path] = known
        return known

    def wrote(self, name: str, data: bytes, digest: str) -> None:
        """Spare the next snapshot the hashing of what we just wrote."""
        self._snapshots[self.path(name)] = Snapshot(data, digest)

    def touched_at(self, name: str) -> float:
        """When a file was written or, if it is missing, taken out of its folder."""
        path = self.path(name)
        for candidate in (path, path.resolve().parent):
            try:
                return candidate.stat().st_mtime
            except OSError:
                continue
        return 0

    def keep_aside(self, name: str, data: bytes) -> Path:
        """Keep a copy of something that is about to be replaced."""
        path = self.aside / f"{digest_of(data)[:8]}-{Path(name).name}"
        write_atomically(path, data)
        return path

    def keep_locks_out_of_git(self) -> None:
        """See that a `.gitignore` covers the lock files, which have to stay beside the Markdown, and people's."""
        path = self.root / ".gitignore"
        with suppress(OSError):
            if (held := content(path)) is None:
                # It ignores itself, so that it never meets another machine's in a merge.
                write_atomically(path, _IGNORED + b"/.gitignore\n", durable=False)
            elif b"*.md.lock" not in held.split():
                write_atomically(path, held + b"\n" * (held[-1:] not in b"\n") + _IGNORED)

    def sweep(self) -> None:
        """Delete the temporary files of killed writers. Call with the vault locked."""
        for folder in {self.path(name).resolve().parent for name in self.names()}:
            for temp in folder.glob(TEMP_GLOB):
                temp.unlink(missing_ok=True)


def _listed(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - on every call's path, and thrice as fast
    except OSError:
        return []


def _check(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
