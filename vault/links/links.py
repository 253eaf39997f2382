"""All linked files as entries, and which of them a situation may see."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.entries.file_names import FIXED_FILES, FOLDERS
from vault.entries.location import LINKED
from vault.errors import InvalidInput, NotFound, WriteFailed
from vault.links.catalog import Audience, Catalog
from vault.links.descriptions import Descriptions
from vault.links.source import LinkReader
from vault.projects import paths
from vault.projects.paths import AnyPath
from vault.settings import Link, Settings, load_settings, save_setting, settings_path
from vault.situation import Situation
from vault.store.store import Store
from vault.system.os_names import from_os


class LinkStatus(msgspec.Struct, frozen=True, kw_only=True):
    """One link, and what is read through it."""

    path: str
    projects: list[str]  # the folders of the projects that its files are for
    everywhere: bool  # some or all of its files are for every project
    cues: bool
    exclude: list[str]
    files: int
    entries: int
    problems: list[str]


class Links:
    """The links in the settings. No file is read before the first question, and threads may share it."""

    def __init__(self, store: Store, settings: Settings, settings_version: tuple[int, ...]) -> None:
        self._store = store
        self._finder = store.project_finder
        self._links = settings.links
        self._settings_path = settings_path()
        self._settings_version = settings_version  # of the file, when the settings were read
        self._descriptions = Descriptions(store.folder.private / "linked-cues.json")
        self._lock = threading.RLock()
        self._sources: dict[Link, LinkReader] = {}
        self._generation = 0
        self._catalog = Catalog((), self._finder, self._descriptions.applied)

    def refresh(self) -> int:
        """Take in edits, and links that were made or removed elsewhere. The result moves if anything changed."""
        with self._lock:
            self._follow_settings()
            changes = [source.refresh() for source in self._follow_links()]
            has_new_cues = any(link.cues for link in self._links) and self._descriptions.refresh()
            if any(changes) or has_new_cues:
                self._gather()
            return self._generation

    def entries(self) -> list[Entry]:
        """Every linked entry, as of the last `refresh`."""
        return self._catalog.entries

    def entries_of(self, path: str) -> list[Entry]:
        """The entries of one link, by its `path`, or of one linked file, by its location's name."""
        with self._lock:
            sources = (source for link, source in self._sources.items() if link.path == path)
            files = {LINKED + path, *(note.file for source in sources for note in source.notes)}
            return [entry for entry in self._catalog.entries if entry.file in files]

    def get(self, entry_id: str) -> Entry | None:
        """The linked entry with exactly this id, as of the last `refresh`."""
        return self._catalog.by_id.get(entry_id)

    def in_reach(self, situation: Situation) -> frozenset[str]:
        """The files that a situation may see: its project's and everyone's, less those that the host loads."""
        with self._lock:
            self.refresh()
            return self._catalog.in_reach(situation)

    def for_all(self) -> frozenset[str]:
        """The files that are for every project, as of the last `refresh`."""
        return self._catalog.for_all

    def folder_for(self, file: str) -> str:
        """The folder of the project that a linked file is for, as `list` names it; empty if it is for all."""
        with self._lock:
            notes = ((link, note) for link, source in self._sources.items() for note in source.notes)
            folders = (Audience.of(link, note).folder for link, note in notes if note.file == file)
            return "" if file in self.for_all() else next(filter(None, folders), "")

    def files_within(self, holds: Callable[[str], bool]) -> frozenset[str]:
        """The files that lie in, or are linked for, a folder which `holds` accepts."""
        with self._lock:
            holds = cache(holds)
            return frozenset(
                note.file
                for link, source in self._sources.items()
                for note in source.notes
                if holds(link.workspace or note.repository or link.path)
            )

    def describable(self) -> list[Entry]:
        """The entries that the user agreed to send to a model for cues."""
        self.refresh()
        return self._catalog.describable

    def describe(self, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """Keep the `cues`, `described`, `rule` and `subject` that a model gave, by entry id."""
        with self._lock:
            wanted = {entry.id for entry in self.describable()}
            # A disk that is unplugged for now must not cost its notes their cues.
            is_whole = not any(source.refusal for source in self._sources.values())
            self._descriptions.write(fields, lambda name: name in wanted or not is_whole)
            self.refresh()

    def add(
        self,
        path: AnyPath,
        *,
        workspace: AnyPath | None = None,
        everywhere: bool = False,
        cues: bool = False,
        exclude: Iterable[str] | None = None,
    ) -> LinkStatus:
        """Link a Markdown file or folder, in place of an earlier link to it.

        It is for the repository that it lies in, unless `workspace` names another project or it is for
        `everywhere`. With `cues`, its text may be sent to the model that gives entries their cues.
        `exclude` are globs as in `.gitignore`. Unless it is given, those of the earlier link stay.
        """
        if exclude is None:
            exclude = next((old.exclude for old in self._current_links() if _is_at(old, path)), ())
        link = self._new_link(path, workspace, everywhere=everywhere, cues=cues)
        link = replace(link, exclude=_from_top([exclude] if isinstance(exclude, str) else exclude, link.path))
        if os.path.exists(paths.real(link.path)) and not self._store.folder.private.is_dir():  # noqa: PTH110
            with suppress(WriteFailed), self._store.change(Author("link")):
                pass  # which creates a vault that is not there yet, to hold the cache
        with self._lock:
            source = self._new_source(link)
            source.refresh()
            if all(note.problem for note in source.notes):
                source.forget()
                causes = (source.refusal, *source.problems, f"There is no Markdown in {link.path}.")
                raise InvalidInput(next(filter(None, causes)))
            self._save([*(other for other in self._current_links() if not _is_at(other, link.path)), link])
            if self._sources.setdefault(link, source) is not source:
                source.close()
            self._follow_links()
            self._gather()
            return self._status(source)

    def remove(self, path: AnyPath) -> Link:
        """Stop reading a linked file or folder, and delete what was kept of it here."""
        with self._lock:
            links = self._current_links()
            if not (link := next((link for link in links if _is_at(link, path)), None)):
                above = [one.path for one in links if paths.is_within(paths.real(path), paths.real(one.path))]
                hint = f"it is read as part of {above[0]}" if above else "`memvault link` lists the links"
                raise NotFound(f"There is no link {from_os(os.fspath(path))}: {hint}.")
            self._save([other for other in links if other != link])
            self._new_source(link).forget()
            self.describe({})
            return link

    def unlinked(self, situation: Situation) -> str:
        """A line on the `MEMORY.md` at the top of a situation's repository, if it has one that is not read."""
        top = self._finder.repository_of(situation.workspace)
        path = Path(top, "MEMORY.md")
        if not (top and path.is_file() and path.stat().st_size) or paths.real(path) in self._own:
            return ""
        # Loading a file takes it out of reach, whichever checkout it was linked in.
        if self.in_reach(replace(situation, loaded_files=(str(path),))) != self.in_reach(situation):
            return ""
        written = paths.portable(str(path))
        return f"{written} is not read. To have it recalled here: `memvault link {written}`."

    def problems(self) -> list[str]:
        """One line for each link or linked file that can't be read, as of the last `refresh`."""
        with self._lock:
            return [problem for source in self._sources.values() for problem in _problems(source)]

    def close(self) -> None:
        """Stop listening for edits."""
        with self._lock:
            for source in self._sources.values():
                source.close()

    @cached_property
    def _own(self) -> set[str]:
        """The vault may lie in a linked folder, and a gateway user's file must not be read as everyone's."""
        folder = self._store.folder
        return {
            paths.real(path) for path in (*map(folder.path, FIXED_FILES), *(folder.root / f for f in FOLDERS))
        }

    def _new_link(self, path: AnyPath, workspace: AnyPath | None, *, everywhere: bool, cues: bool) -> Link:
        written, place = paths.portable(paths.absolute(path)), paths.real(path)
        if any(paths.is_within(place, own) for own in self._own):
            raise InvalidInput(f"{written} is part of the vault, which is read already.")
        if not workspace:
            # Git only backs such a folder up. Nobody works in it, so as a project's its notes would never come up.
            is_library = all(Path(place, name).exists() for name in (".obsidian", ".git"))
            return Link(written, everywhere=everywhere or is_library, cues=cues)
        if everywhere:
            raise InvalidInput("A link is for one project or for everywhere: give only one of the two.")
        self._finder.require_project(project := paths.absolute(workspace))
        return Link(written, paths.portable(project), cues=cues)

    def _new_source(self, link: Link) -> LinkReader:
        return LinkReader(link, self._store.folder.private, self._own)

    def _current_links(self) -> tuple[Link, ...]:
        self._follow_settings()
        return self._links

    def _follow_settings(self) -> None:
        if self._settings_version != (version := paths.stamp(self._settings_path)):
            self._settings_version = version
            with suppress(InvalidInput):  # half-way through an edit; the next command names the fault
                self._links = load_settings().links

    def _save(self, links: list[Link]) -> None:
        save_setting("links", msgspec.to_builtins(links))
        self._links, self._settings_version = tuple(links), paths.stamp(self._settings_path)

    def _follow_links(self) -> list[LinkReader]:
        if dropped := self._sources.keys() - set(self._links):
            for link in dropped:
                self._sources.pop(link).close()
            self._gather()
        for link in self._links:
            if link not in self._sources:
                self._sources[link] = self._new_source(link)
        return list(self._sources.values())

    def _gather(self) -> None:
        self._catalog = Catalog(self._sources.values(), self._finder, self._descriptions.applied)
        self._generation += 1

    def _status(self, source: LinkReader) -> LinkStatus:
        audiences = dict.fromkeys(Audience.of(source.link, note) for note in source.notes)
        return LinkStatus(
            path=source.link.path,
            projects=[one.folder for one in audiences if one.folder],
            everywhere=Audience() in audiences,
            cues=source.link.cues,
            exclude=list(source.link.exclude),
            files=len(source.notes),
            entries=sum(len(note.entries) for note in source.notes),
            problems=_problems(source),
        )

    def list(self) -> list[LinkStatus]:  # last, as it hides the built-in from the annotations below it
        """Each link, with what is read through it now."""
        with self._lock:
            self.refresh()
            return [self._status(self._sources[link]) for link in dict.fromkeys(self._links)]


def _problems(source: LinkReader) -> list[str]:
    if not source.refusal:
        return source.problems
    return [f"{source.refusal} It is linked: mend that, or run `memvault unlink {source.link.path}`."]


def _from_top(globs: Iterable[str], top: str) -> tuple[str, ...]:
    """Globs as they count from a link's top, also where they were typed as the paths of files in it."""
    folder, found = paths.real(top), []
    for glob in filter(None, map(str.strip, globs)):
        whole = paths.real(glob)
        names_the_top = glob[0] in "/~" or not paths.is_within(paths.real("."), folder)
        is_a_path = names_the_top and paths.is_within(whole, folder)
        found.append((whole[len(folder) :] if is_a_path else glob.removeprefix("./")).replace(os.sep, "/"))
    return tuple(dict.fromkeys(filter(None, found)))


def _is_at(link: Link, path: AnyPath) -> bool:
    return paths.comparable(paths.real(link.path)) == paths.comparable(paths.real(path))
