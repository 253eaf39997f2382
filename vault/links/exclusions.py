"""What a linked folder leaves out: whatever `--exclude`, a `.gitignore` or Obsidian's settings exclude."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vault.errors import InvalidInput
from vault.projects import paths
from vault.system.os_names import from_os

# ruff: noqa: PTH112, PTH118 - this runs on strings, for thousands of files

GITIGNORE = ".gitignore"
_MAX_BYTES = 2**20
# Where Obsidian and its Templater plugin name the folder of templates, which are forms and not notes.
_TEMPLATE_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}

# Takes a path with `/`, which a folder's also ends in. Gives `None` if it has no word on it.
_Test = Callable[[str], bool | None]


class Filter(NamedTuple):
    """One list of patterns, for the paths below a folder."""

    kind: Literal["link", "git", "obsidian"]
    folder: str
    test: _Test

    def says(self, path: str) -> bool | None:
        """Whether a real path is excluded, or taken back in."""
        return self.test(path[len(self.folder) :].replace(os.sep, "/").lstrip("/"))


class Exclusions:
    """Finds the filters during one listing. `consulted` has the stamp of each file that could have a say."""

    def __init__(self, problems: list[str]) -> None:
        self.consulted: dict[str, tuple[int, ...]] = {}
        self._problems = problems

    def at_top(self, top: str, repository: str, globs: Sequence[str]) -> list[Filter]:
        """The link's own filter, and those of the folders above it. To link an excluded folder asks for it."""
        filters = []
        for folder in reversed(paths.upwards(top)[1:]):
            if repository and paths.is_within(folder, repository):
                filters += self._of_git(folder, folder == repository)
            if os.path.isdir(os.path.join(folder, ".obsidian")):
                filters += self._of_obsidian(folder)
        filters = [one for one in filters if not one.says(os.path.join(top, "any note.md"))]
        return [*filters, Filter("link", top, _as_in_git(tuple(globs)))] if globs else filters

    def within(self, folder: str, names: Iterable[str], outer: list[Filter]) -> list[Filter]:
        """The filters for a folder that has these names in it."""
        marks = {".git", GITIGNORE, ".obsidian"}.intersection(names)
        filters = [one for one in outer if one.kind != "git"] if ".git" in marks else outer
        if marks & {".git", GITIGNORE}:
            filters = filters + self._of_git(folder, ".git" in marks)
        return filters + self._of_obsidian(folder) if ".obsidian" in marks else filters

    def _of_git(self, folder: str, is_checkout: bool) -> list[Filter]:
        names = (".git/info/exclude", GITIGNORE) if is_checkout else (GITIGNORE,)
        lines = [line for name in names for line in self._read(os.path.join(folder, name)).splitlines()]
        patterns = tuple(line for line in lines if line.strip() and not line.startswith("#"))
        return [Filter("git", folder, _as_in_git(patterns))] if patterns else []

    def _of_obsidian(self, folder: str) -> list[Filter]:
        listed = self._setting(folder, "app.json", "userIgnoreFilters")
        filters = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
        for name, key in _TEMPLATE_SETTINGS.items():
            if isinstance(templates := self._setting(folder, name, key), str) and templates.strip("/ "):
                filters.append(f"{templates.strip('/ ')}/")
        test, unusable = _as_in_obsidian(tuple(filters))
        self._problems += [
            f"Obsidian's filter {one!r} in {from_os(folder)} can't be used here: add an `--exclude` for it."
            for one in unusable
        ]
        return [Filter("obsidian", folder, test)] if filters else []

    def _setting(self, folder: str, name: str, key: str) -> Any:
        path = os.path.join(folder, ".obsidian", name)
        try:
            return json.loads(self._read(path) or "{}").get(key)
        except (ValueError, AttributeError, RecursionError):
            raise InvalidInput(
                f"{from_os(path)} is not valid JSON, so what it excludes is unknown."
            ) from None

    def _read(self, path: str) -> str:
        self.consulted[path] = paths.stamp(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            if Path(path).is_file():
                with Path(path).open("rb") as file:
                    return file.read(_MAX_BYTES).decode("utf-8-sig", "surrogateescape")
        return ""


def is_excluded(path: str, filters: Sequence[Filter]) -> bool:
    """Whether a real path, ending in a separator if it is a folder's, is left out. Of git's, the nearest counts."""
    verdicts = [(one.kind, one.says(path)) for one in filters]
    by_git = next((said for kind, said in reversed(verdicts) if kind == "git" and said is not None), False)
    return by_git or any(said for kind, said in verdicts if kind != "git")


@lru_cache(maxsize=256)
def _as_in_git(patterns: tuple[str, ...]) -> _Test:
    from pathspec import GitIgnoreSpec

    usable: list[Any] = []
    for pattern in patterns:
        with suppress(ValueError, re.error):  # git passes over a bad line too
            usable += GitIgnoreSpec.from_lines([pattern]).patterns
    spec = GitIgnoreSpec(usable)
    return cache(lambda path: spec.check_file(path).include)


@lru_cache(maxsize=16)
def _as_in_obsidian(filters: tuple[str, ...]) -> tuple[_Test, list[str]]:
    """A filter is the start of a path, or between slashes a regular expression; case does not count."""
    patterns, unusable = [], []
    for one in filter(None, map(str.strip, filters)):
        is_expression = len(one) > 2 and one[0] == one[-1] == "/"
        try:
            patterns.append(re.compile(one[1:-1] if is_expression else f"^{re.escape(one)}", re.I))
        except re.error:
            unusable.append(one)

    def test(path: str) -> bool:
        return not path.endswith("/") and any(pattern.search(from_os(path)) for pattern in patterns)

    return test, unusable
