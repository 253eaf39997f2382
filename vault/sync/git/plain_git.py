"""Switching on the merge driver, so that `git pull` merges a vault's files by entry.

It is written to the repository's own git folder, never to a tracked file, so a clone gets none of it.
"""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from vault.entries.file_names import FIXED_FILES, FOLDERS
from vault.entries.location import ARCHIVES, PEOPLE
from vault.store.disk.folder import Folder, path_of
from vault.store.disk.swap import content
from vault.store.format.sidecar import SIDECAR
from vault.sync.git.command import Git
from vault.sync.git.home import Checkout
from vault.system.atomic import write_atomically
from vault.system.processes import module_command


def switch_on_driver(checkout: Checkout, folder: Folder, *, with_people: bool) -> None:
    """Have git merge the vault's files through us, and keep other people's files out of `git add`."""
    git, prefix = Git(checkout.git_folder, checkout.top), _prefix(checkout, folder)
    git.run("config", "merge.memvault.name", "memvault, entry by entry")
    git.run("config", "merge.memvault.driver", _driver())
    patterns = [*map(path_of, (*FIXED_FILES, SIDECAR)), *(f"{name}*.md" for name in FOLDERS)]
    info = checkout.top / git.run("rev-parse", "--git-path", "info").text
    lines = [
        _quoted(prefix + pattern) + " merge=memvault" for pattern in (*patterns, f"{PEOPLE}*.index.json")
    ]
    _set_lines(info / "attributes", lines, present=True)
    _set_lines(info / "exclude", [prefix + PEOPLE, prefix + ARCHIVES + PEOPLE], present=not with_people)


def lacks_driver(checkout: Checkout, folder: Folder) -> bool:
    """Whether the repository tracks the vault, and would merge it line by line or through a Python that is gone."""
    git, sidecar = Git(checkout.git_folder, checkout.top), str(folder.root.resolve() / path_of(SIDECAR))
    if not git.attempt("ls-files", "--", sidecar).output:
        return False
    command = shlex.split(git.attempt("config", "merge.memvault.driver").text)
    is_named = git.attempt("check-attr", "merge", "--", sidecar).text.endswith(": memvault")
    return not (is_named and command and Path(command[0]).exists())


def _driver() -> str:
    # Git quotes the path that it puts for %P, and the others are names of its own making.
    return shlex.join(module_command("vault.sync.merge.driver")).replace("%", "%%") + " %O %A %B %P"


def _prefix(checkout: Checkout, folder: Folder) -> str:
    """The vault's folder as the start of a pattern."""
    parts = folder.root.resolve().relative_to(checkout.top).parts
    return "/" + "".join(re.sub(r"[][*?\\]", r"\\\g<0>", part).replace("\n", "?") + "/" for part in parts)


def _quoted(pattern: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", pattern) + '"'


def _set_lines(path: Path, lines: Iterable[str], *, present: bool) -> None:
    ours = [line.encode(errors="surrogateescape") for line in lines]
    old = (content(path) or b"").splitlines()
    new = [line for line in old if line not in ours] + ours * present
    if set(new) != set(old):
        write_atomically(path, b"".join(line + b"\n" for line in new))
