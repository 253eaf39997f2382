"""Finding the git checkout that a folder is in, by reading git's files. Only `query` starts git."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from vault.projects import paths
from vault.projects.remotes import is_local, local_path, remote_name

# This runs before every answer, on strings: pathlib is several times slower.
# ruff: noqa: PTH112, PTH116, PTH118, PTH119, PTH120, PTH123

_MAX_FILE_BYTES = 2**20
_LONGEST_CHAIN_OF_CLONES = 4
_GIT_SECONDS = 3
_SECTION = re.compile(r'[ \t]*\[[ \t]*([\w-]+)(?:[ \t]+"((?:[^"\\]|\\.)*)"|\.([\w.-]+))?[ \t]*\]')
_SETTING = re.compile(r'[ \t]*([\w-]+)[ \t]*=((?:"(?:[^"\\]|\\.)*"|[^"#;\\]|\\.)*)')


class Repository(NamedTuple):
    """One copy of a repository on this machine, which all its worktrees share."""

    folder: str  # its main checkout
    git_folder: str
    remote: str
    stamp: str  # the same after a rename, and another for a copy or for a new repository in its place


class Checkout(NamedTuple):
    """A working tree. A clone of another checkout on this machine has that one's repository."""

    top: str
    repository: Repository


def checkouts(folder: str) -> list[Checkout]:
    """The checkouts that a real path lies in, the nearest first: a submodule's, then its parent's."""
    places = (place for place in paths.upwards(folder) if os.path.lexists(os.path.join(place, ".git")))
    # A repository of dotfiles at home would make one project of everything.
    found = ((top, _repository_at(top)) for top in places if not paths.holds_everything(top))
    return [Checkout(top, repository) for top, repository in found if repository]


def branch_of(folder: str) -> str:
    """The branch that is checked out at a real path; empty if there is none, or git keeps it in a reftable."""
    heads = (_read(os.path.join(_own_git_folder(top), "HEAD")) for top, _ in checkouts(folder))
    name = next(heads, "").partition("ref: refs/heads/")[2].strip()
    return "" if name == ".invalid" else name


def history_stamp(repository: Repository) -> str:
    """A value that moves when a repository with no history, or only part of it, gets more."""
    names = ("refs/heads", "logs/HEAD", "packed-refs", "reftable", "shallow")
    return ":".join(str(_modified(os.path.join(repository.git_folder, name))) for name in names)


def work_stamps(top: str) -> tuple[object, object]:
    """A value that moves with what a checkout tracks, and one that moves with its commit."""
    own = _own_git_folder(top)
    index, *head = (
        paths.stamp(os.path.join(own, name)) for name in ("index", "HEAD", "logs/HEAD", "reftable")
    )
    return index, tuple(head)


def first_commit(repository: Repository) -> str:
    """The commit that a repository's history starts with; empty if there is none, or git can't say."""
    if os.path.exists(os.path.join(repository.git_folder, "shallow")):  # noqa: PTH110
        return ""
    command = ("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    return query(repository.git_folder, "--git-dir=.", *command).strip()


def query(folder: str, *arguments: str, given: str = "") -> str:
    """What one of git's plumbing commands prints in a folder; empty if it fails or takes too long."""
    import shutil
    import subprocess

    if not ((git := shutil.which("git")) and os.path.isabs(git)):  # noqa: PTH117
        return ""
    # A repository's settings can name commands: a monitor, and the one that fetches what a partial clone lacks.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            [git, "--no-pager", "-c", "core.fsmonitor=", "-C", folder, *arguments],
            env=variables,
            input=given.encode(),
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        return os.fsdecode(done.stdout)
    return ""


def _own_git_folder(top: str) -> str:
    """Where git keeps a checkout's own state. In a worktree or a submodule, `.git` is a file that names it."""
    if os.path.isdir(own := os.path.join(top, ".git")):
        return own
    return os.path.realpath(os.path.join(top, _read(own).removeprefix("gitdir:").strip()))


def _repository_at(top: str, clones: int = 0) -> Repository | None:
    own = _own_git_folder(top)
    shared = _read(os.path.join(own, "commondir")).strip()
    git_folder = os.path.realpath(os.path.join(own, shared)) if shared else own
    if not (config := paths.stamp(os.path.join(git_folder, "config"))):
        return None
    if os.path.basename(git_folder) in (".git", ".bare"):
        folder = os.path.dirname(git_folder)
    else:  # the worktrees of a bare repository have no main checkout
        folder = git_folder.removesuffix(".git") if shared else top
    remote, source = _remote(git_folder, folder, config, paths.home())
    if source and clones < _LONGEST_CHAIN_OF_CLONES and (original := _repository_at(source, clones + 1)):
        return original
    # Git writes `description` once. An inode alone is soon given to the next repository.
    born = _modified(os.path.join(git_folder, "description"))
    return Repository(folder, git_folder, remote, f"{os.stat(git_folder).st_ino}:{born}")


@lru_cache(maxsize=1024)
def _remote(git_folder: str, folder: str, _config: tuple[int, ...], home: str) -> tuple[str, str]:
    """The name of `origin`, or else of the first remote; and its folder, if it is on this machine."""
    settings = list(_settings(os.path.join(git_folder, "config")))
    urls = [(name, value) for section, name, key, value in settings if (section, key) == ("remote", "url")]
    if not (url := next((value for name, value in urls if name == "origin"), urls[0][1] if urls else "")):
        return "", ""
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    for file in (os.path.join(home, ".gitconfig"), os.path.join(config_home, "git", "config")):
        settings += _settings(file)
    short_forms = {
        value: name for section, name, key, value in settings if (section, key) == ("url", "insteadof")
    }
    if short := max(filter(url.startswith, short_forms), key=len, default=""):
        url = short_forms[short] + url.removeprefix(short)
    if not is_local(url):
        return remote_name(url), ""
    place = paths.real(local_path(url), folder)
    place = os.path.dirname(place) if os.path.basename(place) == ".git" else place
    is_bare = place.endswith(".git") or any(os.path.isdir(f"{place}{end}/objects") for end in ("", ".git"))
    return (paths.portable(place).removesuffix(".git"), "") if is_bare else ("", place)


def _settings(file: str) -> Iterator[tuple[str, str, str, str]]:
    """The section, its name, the key and the value of each setting in one of git's configuration files."""
    section = name = ""
    for line in re.sub(r"\\\r?\n", "", _read(file)).splitlines():
        if opening := _SECTION.match(line):
            section, name = opening[1].lower(), opening[2] or opening[3] or ""
        if setting := _SETTING.match(line, opening.end() if opening else 0):
            yield section, name, setting[1].lower(), re.sub(r'\\(.)|"', r"\1", setting[2].strip())


def _read(file: str) -> str:
    """A small file's text; empty if it is missing, or is something that a read would hang on."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(file).st_mode):
            with open(file, "rb") as opened:
                return os.fsdecode(
                    opened.read(_MAX_FILE_BYTES).removeprefix(b"\xef\xbb\xbf").replace(b"\0", b"")
                )
    return ""


def _modified(path: str) -> int:
    return (paths.stamp(path) or (0,))[-1]
