"""What this machine has seen of repositories, so that a project is followed without its file being written."""

import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from vault.entries.project import Project
from vault.projects import git, paths
from vault.system.atomic import write_atomically


class Sighting(msgspec.Struct, frozen=True, omit_defaults=True):
    """A project as it was last seen here."""

    project: Project
    stamp: str = ""  # of its repository; empty if none was seen
    is_clone: bool = False  # the front matter names a folder in which this machine has never seen it
    lags_at: str | None = None  # its remote, or "" for none, while the front matter names another


# It takes the place of a sighting, since another process would put back what is deleted.
FORGOTTEN = Sighting(Project())


class _Seen(msgspec.Struct):
    projects: dict[str, Sighting] = {}
    first_commits: dict[str, str] = {}  # by the repository's stamp
    without_history: dict[str, str] = {}  # likewise, with the `history_stamp` at which git found no commit
    apart: dict[str, bool] = {}  # by file and stamp: the user has said that they are two projects


class Sightings:
    """A file that processes share. If it is lost, projects are as their front matter names them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = _Seen()
        self._version: tuple[int, ...] = ()
        self._is_unsaved = False
        self._lock = threading.RLock()

    def refresh(self) -> None:
        """Take in what other processes have seen."""
        with self._lock, suppress(OSError, msgspec.DecodeError):
            if self._version != (version := paths.stamp(self._path)):
                self._version = version
                theirs = msgspec.json.decode(self._path.read_bytes(), type=_Seen)
                for name in _Seen.__struct_fields__:
                    getattr(self._seen, name).update(getattr(theirs, name))

    def get(self, key: str) -> Sighting | None:
        """The last sighting under a key."""
        sighting = self._seen.projects.get(key)
        return None if sighting == FORGOTTEN else sighting

    def put(self, key: str, sighting: Sighting) -> None:
        """Note a sighting, to be kept by the next `save`."""
        with self._lock:
            if self._seen.projects.get(key) != sighting:
                self._seen.projects[key], self._is_unsaved = sighting, True

    def of_file(self, file: str) -> dict[str, Sighting]:
        """Every sighting of a file's project, whatever its front matter said then, by key."""
        with self._lock:
            return {key: seen for key, seen in self._seen.projects.items() if key.startswith(f"{file}\n")}

    def is_apart(self, file: str, repository: git.Repository) -> bool:
        """Whether the user has said that a repository is not a file's project."""
        return self._seen.apart.get(f"{file}\n{repository.stamp}", False)

    def set_apart(self, file: str, repository: git.Repository, is_apart: bool) -> None:
        """Note what they said, to be kept by the next `save`."""
        with self._lock:
            self._seen.apart[f"{file}\n{repository.stamp}"], self._is_unsaved = is_apart, True

    def first_commit(self, repository: git.Repository) -> str:
        """A repository's first commit. Git is asked once, and not again by any process."""
        with self._lock:
            if known := self._seen.first_commits.get(repository.stamp):
                return known
            if self._seen.without_history.get(repository.stamp) == (history := git.history_stamp(repository)):
                return ""
            if commit := git.first_commit(repository):
                self._seen.first_commits[repository.stamp] = commit
            else:
                self._seen.without_history[repository.stamp] = history
            self._is_unsaved = True
            return commit

    def save(self) -> None:
        """Write what is new, where the vault has its private folder and may be written."""
        with self._lock, suppress(OSError):
            if self._is_unsaved and self._path.parent.is_dir():
                self._is_unsaved = False
                write_atomically(self._path, msgspec.json.encode(self._seen), durable=False)
