"""The notes that come with a file: those whose `paths` match it, and those that name it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from vault.entries.entry import Entry
from vault.projects import paths
from vault.situation import Situation, ToolRun
from vault.text.file_names import file_names_in
from vault.text.shell import commands_in

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from vault.core import Vault

# This runs after every tool, on strings: pathlib is several times slower.
# ruff: noqa: PTH111, PTH117, PTH118, PTH119

_MOST_FILES, _MOST_WORDS = 20, 200
_MOST_ALTERNATIVES = 100
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
# Their words are files, but the model sees nothing of what is in them.
_NOT_READERS = ("echo", "printf", "ls", "test", "[", "stat", "which")


def notes_about_files(vault: "Vault", situation: Situation) -> list[Entry]:
    """The entries in reach about the files that the tools have just read or written, the best placed first."""
    files = list(dict.fromkeys(file for run in situation.work for file in _touched(run, situation.workspace)))
    if not files:
        return []
    here = paths.real(situation.workspace)
    top = vault.project_finder.repository_of(here) or here
    scope, wording = vault.scope(situation), vault.wording(situation)
    entries = [*vault.store.entries(), *(vault.links.entries() if scope.linked else ())]
    with_paths, by_glob, by_name = [entry for entry in entries if entry.paths], [], []
    for file in files[-_MOST_FILES:]:
        names = [_from(folder, file) for folder in {top, here} if paths.is_within(file, folder)]
        by_glob += [e for e in with_paths if any(_is_matched(file, names, glob) for glob in e.paths)]
        if names:
            name = os.path.basename(file)
            by_name += [e for e in entries if name in e.text and not e.paths and _names(e, file, top)]
    by_name.sort(key=lambda entry: (-entry.importance, -entry.updated))
    wanted = ("instruction",) if situation.is_subagent else ("instruction", "default", "note")
    return [
        entry
        for entry in {entry.id: entry for entry in (*by_glob, *by_name)}.values()
        if scope(entry) and not entry.has_ended(situation.today) and wording.authority(entry) in wanted
    ]


def _touched(run: ToolRun, workspace: str) -> Iterator[str]:
    """The real paths of the files that a tool was given. Some agents read only through the shell."""
    yield from (paths.real(file, workspace) for file in (*run.read, *run.files))
    folder = os.path.join(workspace, run.folder)
    for program, words, _ in commands_in(run.command.replace("\0", ""))[:_MOST_FILES]:
        if program == "cd" and words:
            folder = os.path.join(folder, os.path.expanduser(words[-1]))
        elif program not in _NOT_READERS:
            places = (os.path.join(folder, word) for word in words[:_MOST_WORDS])
            yield from map(paths.real, filter(os.path.isfile, places))


def _from(folder: str, file: str) -> str:
    return os.path.relpath(file, folder).replace(os.sep, "/")


def _names(entry: Entry, file: str, top: str) -> bool:
    """Whether the text has the file's path, or the end of it."""
    path = f"/{_from(top, file)}"
    return any(
        path.endswith(f"/{name}") or (name[0] in "/~" and paths.real(name) == file)
        for name in file_names_in(entry.text)
    )


def _is_matched(file: str, names: list[str], glob: str) -> bool:
    """Globs are read as in `.gitignore`, from the project's top; one that starts at a root is for any folder."""
    if glob.startswith("~") or os.path.isabs(glob):
        names, glob = [*names, file.replace(os.sep, "/").lstrip("/")], os.path.expanduser(glob)
    return any(map(_spec(glob).match_file, names))


@lru_cache(maxsize=4_096)
def _spec(glob: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    globs = [re.sub(r"^\./", "/", glob.replace("\\", "/"))]
    while len(globs) < _MOST_ALTERNATIVES and (choice := _ALTERNATIVES.search(globs[0])):
        globs = [one.replace(choice[0], word.strip(), 1) for one in globs for word in choice[1].split(",")]
    # Web frameworks name folders like `[id]`.
    literal = [re.sub(r"[\[\]]", r"\\\g<0>", one) for one in globs if "[" in one]
    return GitIgnoreSpec.from_lines([*globs, *literal])
