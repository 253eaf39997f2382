"""The linked entries at one moment, and which of their files a situation may see."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vault.entries.entry import Entry
from vault.entries.location import LINKED
from vault.entries.project import Project
from vault.links.source import LinkReader, Note, file_of
from vault.projects import paths
from vault.projects.finder import ProjectFinder
from vault.settings import Link
from vault.situation import Situation


class Audience(NamedTuple):
    """Which project a file is for; with neither field, it is for all."""

    workspace: str = ""  # as the link names it
    repository: str = ""  # the checkout that the file lies in

    @classmethod
    def of(cls, link: Link, note: Note) -> "Audience":
        """The audience of one of a link's files."""
        return cls(link.workspace) if link.workspace or link.everywhere else cls(repository=note.repository)

    @property
    def folder(self) -> str:
        """The project's folder, perhaps with `~`; empty for all."""
        return self.workspace or (self.repository and paths.portable(self.repository))

    @property
    def name(self) -> str:
        """What the project finder knows it by."""
        return LINKED + "\n".join(self)


class Catalog:
    """The sources' entries put together. A file under two links goes by the one that is nearer to it."""

    def __init__(
        self, sources: Iterable[LinkReader], finder: ProjectFinder, with_cues: Callable[[Entry], Entry]
    ) -> None:
        self.entries: list[Entry] = []
        self.describable: list[Entry] = []
        self._finder = finder
        self._files: defaultdict[Audience, list[str]] = defaultdict(list)
        nearest_last = sorted(sources, key=lambda source: len(paths.real(source.link.path)))
        notes = {note.file: (source.link, note) for source in nearest_last for note in source.notes}
        for link, note in notes.values():
            own = list(map(with_cues, note.entries)) if link.cues else note.entries
            self.entries += own
            self.describable += own if link.cues else ()
            self._files[Audience.of(link, note)].append(note.file)
        self.by_id = {entry.id: entry for entry in self.entries}
        tops = dict.fromkeys(note.repository for _, note in notes.values() if note.repository)
        self._checkouts = {top: finder.identify(top) for top in tops}
        self._projects = {
            one.name: Project(one.workspace) if one.workspace else self._checkouts[one.repository]
            for one in self._files
            if any(one)
        }
        self.for_all = frozenset(self._files.get(Audience(), ()))  # the files that are for no one project
        self._reaches: dict[object, frozenset[str]] = {}

    def in_reach(self, situation: Situation) -> frozenset[str]:
        """The files that are for a situation's project or for all, less those that the host loads itself."""
        if not self.entries:
            return frozenset()
        near = frozenset(self._finder.in_reach(self._projects, situation.workspace) if self._projects else ())
        here = self._finder.repository_of(situation.workspace) if len(near) > 1 else ""
        loaded = frozenset(paths.real(path, situation.workspace) for path in situation.loaded_files)
        # The same object each time lets the index keep what it worked out for it.
        if (key := (near, here, loaded)) not in self._reaches:
            audiences = [one for one in self._files if not any(one) or one.name in near]
            files = frozenset(self._one_copy_each(audiences, here))
            self._reaches[key] = files.difference(*(self._copies(path, files) for path in loaded))
        return self._reaches[key]

    def _one_copy_each(self, audiences: list[Audience], here: str) -> Iterable[str]:
        """These audiences' files. Of one that is linked in several checkouts, the copy `here` counts."""
        copies: dict[tuple[str, str], str] = {}
        for one in sorted(audiences, key=lambda one: one.repository != here):
            top = one.repository
            twin = next(
                (other.repository for other in audiences if self._are_twins(top, other.repository)), ""
            )
            prefix = file_of(top) if top else ""
            for file in self._files[one]:
                copies.setdefault((twin, file.removeprefix(prefix)), file)
        return copies.values()

    def _copies(self, path: str, among: frozenset[str]) -> list[str]:
        """The file at a real path, with the same file in the other checkouts of its repository."""
        top = self._finder.repository_of(path) if self._checkouts else ""
        copies = ((other, file_of(other + path[len(top) :])) for other in self._checkouts)
        return [
            file_of(path),
            *(file for other, file in copies if file in among and self._are_twins(top, other)),
        ]

    def _are_twins(self, one: str, other: str) -> bool:
        """Whether two checkouts are of one project, and neither merely lies inside the other."""
        covers, identify = self._finder.covers, self._finder.identify
        return bool(one and other) and covers(identify(one), other) and covers(identify(other), one)
