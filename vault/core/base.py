"""An open vault: its parts, and what may be seen in a situation."""

import datetime
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from vault.entries.change import Author, Change
from vault.entries.entry import Entry
from vault.entries.file_names import file_name
from vault.entries.location import MEMORY, PROJECTS, SKILLS
from vault.entries.project import Project
from vault.entries.scope import Scope
from vault.entries.validation import end_date
from vault.errors import InvalidInput, NotFound
from vault.llm.model import Model
from vault.projects import paths
from vault.projects.paths import AnyPath
from vault.settings import Settings, load_settings, settings_path
from vault.situation import Situation
from vault.store.store import Store
from vault.system.lazy import lazy
from vault.text.dates import zone_named

if TYPE_CHECKING:
    from vault.failures import Failures
    from vault.learn.capture.gate import Gate
    from vault.learn.capture.sessions import Sessions
    from vault.learn.capture.turns import Turn
    from vault.learn.learning import Learning
    from vault.learn.skills.skills import Skills
    from vault.links.links import Links
    from vault.llm.client import HttpModel
    from vault.llm.meter import Meter
    from vault.projects.apart import Apart
    from vault.projects.finder import ProjectFinder
    from vault.projects.overview import ProjectStatus
    from vault.recall.retriever import Retriever
    from vault.session.receipts import Receipts
    from vault.stats import Stats
    from vault.store.watcher import Watcher

# The store of which this thread has a snapshot, and the scopes that have been worked out in it.
_SNAPSHOT: ContextVar[tuple[Store | None, dict[Situation, Scope]]] = ContextVar("snapshot")


class VaultBase:
    """What `Vault`'s groups of methods share."""

    __slots__ = ("__dict__", "author")  # `acting_as` shares everything but the author

    def __init__(
        self,
        folder: AnyPath | None = None,
        *,
        settings: Settings | None = None,
        model: Model | None = None,
        workspace: AnyPath | None = None,
        source: str = "library",
        on_problem: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings = settings or (
            load_settings(dir=os.fspath(folder)) if folder else load_settings()
        )
        self.folder = absolute(folder or settings.dir)
        self.workspace = str(absolute(workspace or "."))
        self._settings_version = paths.stamp(settings_path())
        self._clock = clock
        self.model = model or (self._endpoint if settings.llm_url else None)
        self.author = Author(source)
        self.store = Store(
            self.folder, lock_timeout=settings.lock_timeout, clock=clock, timezone=settings.timezone
        )
        self._on_problem = on_problem or _log_warning
        self._reported: list[str] = []
        self._closed = False
        for problem in settings.problems:
            self._on_problem(problem)
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Save caches and release the folder."""
        if not self._closed:
            self._closed = True
            for part in filter(None, map(self.__dict__.get, ("sessions", "retriever", "links", "_endpoint"))):
                part.close()
            self.store.close()

    def acting_as(self, source: str) -> Self:
        """The same open vault, with the changes made through it recorded under another source."""
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__
        view.author = Author(source)
        return view

    def refresh(self) -> int:
        """Take in outside changes, as every call does. The result moves whenever anything has changed."""
        if _SNAPSHOT.get((None, {}))[0] is self.store:
            return self.store.generation
        generation = self.store.refresh()
        known, self._reported = self._reported, self.store.problems()
        for problem in self._reported:
            if problem not in known:
                self._on_problem(problem)
        return generation

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Look at the files once for all the reads inside, such as those of one step of a session."""
        self.refresh()
        outer = _SNAPSHOT.set((self.store, {}))
        try:
            yield
        finally:
            _SNAPSHOT.reset(outer)

    def report(self, problem: str) -> None:
        """Tell `on_problem` why an answer or background work was poorer than it could have been."""
        self._on_problem(problem)

    def problems(self) -> list[str]:
        """One line for each thing that is wrong with the folder, such as a file that can't be read."""
        self.refresh()
        return list(self._reported)

    def unreadable(self) -> list[str]:
        """The `problems` that keep entries, or their details, from being read."""
        self.refresh()
        return self.store.unreadable()

    def watch(self, on_change: Callable[[list[Change]], None] = lambda _: None) -> "Watcher":
        """Record hand edits as they are saved, and report every change, until the result's `stop`."""
        from vault.store.watcher import Watcher

        return Watcher(self.store, on_change)

    def activity(self) -> object:
        """A value that changes with what `watch` does not report, such as use, past turns and spending."""
        self.refresh()
        return (
            self.store.use_revision(),
            self.sessions.version(),
            self.learning.queued(),
            self.receipts.version(),
            self.meter.spent(),
            self.links.refresh(),
        )

    def now(self) -> float:
        """The time by the vault's clock, in seconds since the epoch."""
        return self.store.now()

    def situation(self, *, workspace: AnyPath | None = None, **known: Any) -> Situation:
        """A `Situation` with these fields; by default the owner's, now, and in the vault's `workspace`."""
        given = Situation(workspace=str(absolute(workspace)) if workspace else self.workspace, **known)
        return replace(
            given,
            person="" if given.person in self.settings.owner_ids else given.person,
            time=given.time or self.store.now(),
            timezone=given.timezone or self.settings.timezone,
        )

    def scope(self, situation: Situation) -> Scope:
        """The entries that may be seen in a situation."""
        store, known = _SNAPSHOT.get((None, {}))
        if store is not self.store:
            return self._scope(situation)
        setting = replace(situation, time=0, moment="message", said="", attached="", before="", work=())
        return known.get(setting) or known.setdefault(setting, self._scope(situation))

    def _scope(self, situation: Situation) -> Scope:
        projects, linked = frozenset(self.projects_in_reach(situation)), self.links.in_reach(situation)
        scope = Scope(
            people=frozenset([situation.person] if situation.person else ["", *self.settings.owner_ids]),
            chat=situation.chat,
            projects=projects,
            linked=linked,
            session=situation.session,
        )
        if not self.settings.keep_apart:
            return scope
        if not self.apart.holds(situation):
            return replace(scope, closed=self.apart.files())
        own = projects & self.apart.files()
        return replace(scope, projects=own, confined_to=own, linked=linked - self.links.for_all())

    def projects(self) -> dict[str, Project]:
        """Each project file, such as `projects/shop`, with the project that it names."""
        self.refresh()
        return self.store.projects()

    def projects_in_reach(self, situation: Situation) -> list[str]:
        """The project files that apply in a situation's folder, the nearest first."""
        projects = self.store.projects()
        return self.project_finder.in_reach(projects, situation.workspace) if projects else []

    def project_list(self) -> list["ProjectStatus"]:
        """Each project with its repository, its folder on this machine and anything that is amiss."""
        from vault.projects.overview import overview

        return overview(self.project_finder, self.projects())

    def project_for(self, workspace: AnyPath) -> "ProjectStatus":
        """The project that notes written in a folder go to, whether or not it has a file yet."""
        from vault.projects.overview import overview

        file, project = self.project_finder.file_for(self.projects(), str(absolute(workspace)))
        return overview(self.project_finder, {file: project})[0]

    def project_doubts(self, workspace: AnyPath | None = None) -> list[str]:
        """A question for each project that a folder's repository may be, or may only share a template with."""
        from vault.projects.overview import doubts

        return doubts(self.project_finder, self.projects(), self.situation(workspace=workspace).workspace)

    def join_project(self, name: str, workspace: AnyPath | None = None, *, joined: bool = True) -> None:
        """Say that a folder's repository is the project of this name, or is not. It holds on this machine."""
        projects, file = self.projects(), self._file(PROJECTS + name.removeprefix(PROJECTS))
        if file not in projects:
            raise NotFound(f"There is no project {name[:60]!r}: `memvault projects` lists them.")
        self.project_finder.decide(
            file, projects[file], self.situation(workspace=workspace).workspace, is_it=joined
        )

    def learned_from(self, turns: Iterable["Turn"]) -> list[Entry]:
        """The entries that were learned from these turns, and that erasing the turns leaves in place."""
        self.refresh()
        digests = {turn.digest() for turn in turns}
        return [entry for entry in self.store.entries() if entry.turn in digests]

    def path(self, file: str) -> Path:
        """Where a memory file, such as `USER` or `projects/shop`, is or would be."""
        return self.store.folder.path(self._file(file) or MEMORY)

    def lookup(self, entry_id: str) -> Entry | None:
        """The entry with exactly this id, as of the last `refresh`."""
        return self.store.get(entry_id) or self.links.get(entry_id)

    def get(self, name: str, *, deleted: bool = False, situation: Situation | None = None) -> Entry:
        """The entry with this id, start of an id, or key; with `deleted`, also one that was forgotten.

        With a `situation`, only one that may be seen in it.
        """
        self.refresh()
        entry = self._find(name, deleted=deleted, situation=situation)
        if situation and not replace(self.scope(situation), archived=True)(entry):
            raise NotFound(f"There is no entry {name[:40]!r} here.")
        return entry

    @property
    def project_finder(self) -> "ProjectFinder":
        """Which project a folder is part of."""
        return self.store.project_finder

    @lazy
    def meter(self) -> "Meter":
        """The one door to any model."""
        from vault.llm.meter import Meter

        return Meter(self.store.folder.private, self.settings, self._clock)

    @lazy
    def apart(self) -> "Apart":
        """Which sessions and projects are kept apart, by the `keep_apart` setting."""
        from vault.projects.apart import Apart

        return Apart(self.store, self.settings.keep_apart)

    @lazy
    def failures(self) -> "Failures":
        """What keeps failing on this machine, such as learning or sync."""
        from vault.failures import Failures

        return Failures(self.store.folder.private, self._clock)

    @lazy
    def links(self) -> "Links":
        """The Markdown that is read where it lies."""
        from vault.links.links import Links

        return Links(self.store, self.settings, self._settings_version)

    @lazy
    def retriever(self) -> "Retriever":
        """The index, and ranking."""
        from vault.recall.retriever import Retriever

        return Retriever(self.store, self.settings, self.meter, self.links)

    @lazy
    def receipts(self) -> "Receipts":
        """What each session was given."""
        from vault.session.receipts import Receipts

        return Receipts(self.store, self.settings.session_days, self.lookup)

    @lazy
    def _endpoint(self) -> "HttpModel":
        from vault.llm.client import HttpModel

        return HttpModel(self.settings.llm_url, self.settings.llm_model, self.settings.llm_key)

    @lazy
    def learning(self) -> "Learning":
        """Learning from conversations, and consolidation."""
        from vault.learn.learning import Learning

        return Learning(self)

    @lazy
    def gate(self) -> "Gate":
        """What keeps private words out of every call and file."""
        from vault.learn.capture.gate import Gate

        return Gate(self)

    @lazy
    def sessions(self) -> "Sessions":
        """The turns of past sessions."""
        from vault.learn.capture.sessions import Sessions

        return Sessions(self)

    @property
    def skills(self) -> "Skills":
        """The procedures in `skills.json`."""
        from vault.learn.skills.skills import Skills

        return Skills(self.store, self.author)

    def stats(self) -> "Stats":
        """How large the vault is, how it is used, and what it has cost."""
        from vault.stats import gather_stats

        self.refresh()
        return gather_stats(self.store, self.meter, self.learning, self.sessions)

    def _find(self, name: str, *, deleted: bool = False, situation: Situation | None = None) -> Entry:
        entry = self.store.get(name) or self._with_key(name, situation)
        entry = entry or self.store.resolve(name, deleted=deleted)
        if entry.file == SKILLS and not deleted:
            raise NotFound(f"{name} is a skill: see `memvault skills`.")
        return entry

    def _with_key(self, key: str, situation: Situation | None) -> Entry | None:
        """The entry with this key, the nearest to the situation if there are several; or a linked entry."""
        keyed = [entry for entry in self.store.entries() if key and entry.key == key]
        is_near = replace(self.scope(situation or self.situation()), archived=True)
        nearest = max(
            keyed, key=lambda e: (is_near(e), bool(e.session), bool(e.location.project)), default=None
        )
        return nearest or self.links.get(key)

    def _file(self, typed: str) -> str:
        return typed and file_name(typed, self.store.projects())

    def _end_of(self, day: datetime.date | str) -> float:
        """The last moment of a day in the user's time zone; a `datetime` stands for itself."""
        if isinstance(day, datetime.datetime):
            return day.timestamp()
        date = min(
            max(end_date(day) or datetime.date.max, datetime.date(1971, 1, 1)), datetime.date(2500, 1, 1)
        )
        return datetime.datetime.combine(
            date, datetime.time.max, zone_named(self.settings.timezone)
        ).timestamp()


def absolute(folder: AnyPath) -> Path:
    """A folder as people type it, made absolute."""
    try:
        return Path(os.path.abspath(os.path.expanduser(folder)))  # noqa: PTH100, PTH111 - keeps symlinks, folds `..`
    except OSError as error:
        raise InvalidInput(f"Can't find the current folder: {error.strerror}.") from None


def _log_warning(problem: str) -> None:
    import logging

    logging.getLogger("vault").warning("%s", problem)
