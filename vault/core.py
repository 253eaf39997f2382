"""`Vault`, which ties the store, recall and learning together."""

import datetime
import os
import time
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from msgspec.structs import replace

from vault.entries.change import HERMES, Author, Change, Review
from vault.entries.entry import Entry
from vault.entries.file_names import file_name
from vault.entries.location import MEMORY, SKILLS, locate
from vault.entries.project import Project
from vault.entries.scope import Scope
from vault.entries.validation import require_writable, validated
from vault.errors import Conflict, InvalidInput, NotFound
from vault.links.links import Links
from vault.llm.client import HttpModel
from vault.llm.meter import Meter
from vault.llm.model import Model
from vault.recall.inject.opener import Opener, compose_opener, few_linked, opener_notices
from vault.recall.inject.receipts import Delivery, Receipts
from vault.recall.inject.selection import Hit, Recall
from vault.recall.inject.wording import Wording
from vault.recall.match import Mode, Progress
from vault.recall.retriever import Explanation, Retriever
from vault.settings import Settings, load_settings
from vault.situation import Moment, Situation
from vault.store.store import Store
from vault.store.write.draft import Draft

if TYPE_CHECKING:
    from vault.learn.capture.sessions import Sessions
    from vault.learn.learning import Learning
    from vault.learn.skills.skills import Skills
    from vault.projects.overview import ProjectStatus
    from vault.stats import Stats
    from vault.store.watcher import Watcher

Folder = str | os.PathLike[str]


class Vault:
    """One memory folder. Every call sees the files as they are at that moment; threads may share it.

    `workspace` is the folder whose project notes are in reach, by default the current one. `source` is how
    the history names changes made through this object. `on_problem` hears once of each thing that is wrong
    with the folder; by default it is logged as a warning.
    """

    __slots__ = ("__dict__", "author")  # `acting_as` shares everything but the author

    def __init__(
        self,
        folder: Folder | None = None,
        *,
        settings: Settings | None = None,
        model: Model | None = None,
        workspace: Folder | None = None,
        source: str = "library",
        on_problem: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings = settings or load_settings()
        self.folder = _absolute(folder or settings.dir)
        self.workspace = str(_absolute(workspace or "."))
        self._endpoint = HttpModel(settings.llm_url, settings.llm_model, settings.llm_key)
        self.model = model or (self._endpoint if settings.llm_url else None)
        self.author = Author(source)
        self.store = Store(self.folder, lock_timeout=settings.lock_timeout, clock=clock)
        self.meter = Meter(self.store.folder.private, settings, clock)
        self.project_finder = self.store.project_finder
        self.links = Links(self.store, settings)
        self.retriever = Retriever(self.store, settings, self.meter)
        self.receipts = Receipts(self.store, settings.session_days, self.lookup)
        self._on_problem = on_problem or _log_warning
        self._reported: list[str] = []
        self._closed = False
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Save caches and release the folder."""
        if not self._closed:
            self._closed = True
            if "sessions" in self.__dict__:
                self.sessions.close()
            self.retriever.close()
            self.links.close()
            self._endpoint.close()
            self.store.close()

    def acting_as(self, source: str) -> Self:
        """The same open vault, with the changes made through it recorded under another source."""
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__
        view.author = Author(source)
        return view

    def refresh(self) -> int:
        """Take in outside changes, as every call does. The result moves whenever anything has changed."""
        generation = self.store.refresh()
        known, self._reported = self._reported, self.store.problems()
        for problem in self._reported:
            if problem not in known:
                self._on_problem(problem)
        return generation

    def problems(self) -> list[str]:
        """One line for each thing that is wrong with the folder, such as a file that can't be read."""
        self.refresh()
        return list(self._reported)

    def watch(self, on_change: Callable[[list[Change]], None] = lambda _: None) -> "Watcher":
        """Record hand edits as they are saved, and report every change, until the result's `stop`."""
        from vault.store.watcher import Watcher

        return Watcher(self.store, on_change)

    def now(self) -> float:
        """The time by the vault's clock, in seconds since the epoch."""
        return self.store.now()

    def situation(self, *, workspace: Folder | None = None, **known: Any) -> Situation:
        """A `Situation` with these fields; by default the owner's, now, and in the vault's `workspace`."""
        given = Situation(workspace=str(_absolute(workspace)) if workspace else self.workspace, **known)
        return replace(
            given,
            person="" if given.person in self.settings.owner_ids else given.person,
            time=given.time or self.store.now(),
            timezone=given.timezone or self.settings.timezone,
        )

    def scope(self, situation: Situation) -> Scope:
        """The entries that may be seen in a situation."""
        return Scope(
            people=frozenset([situation.person] if situation.person else ["", *self.settings.owner_ids]),
            chat=situation.chat,
            projects=frozenset(self.projects_in_reach(situation)),
            linked=self.links.in_reach(situation),
            session=situation.session,
        )

    def projects_in_reach(self, situation: Situation) -> list[str]:
        """The project files that apply in a situation's folder, the nearest first."""
        projects = self.store.projects()
        return self.project_finder.in_reach(projects, situation.workspace) if projects else []

    def wording(self, situation: Situation) -> Wording:
        """How entries are worded for a model in a situation."""
        return Wording.of(self.store, situation)

    # Reading

    def lookup(self, entry_id: str) -> Entry | None:
        """The entry with exactly this id, as of the last `refresh`."""
        return self.store.get(entry_id) or self.links.get(entry_id)

    def entries(
        self, *, file: str = "", tag: str = "", owner: str = "", archived: bool = False, newest: bool = False
    ) -> list[Entry]:
        """Entries of every workspace, in the order of their files or `newest` first; the archive on request."""
        self.refresh()
        scope = Scope(file=self._file(file), tag=tag, owner=owner, archived=archived)
        entries = list(filter(scope, self.store.entries()))
        return sorted(entries, key=lambda entry: entry.created)[::-1] if newest else entries

    def get(self, name: str, *, deleted: bool = False, situation: Situation | None = None) -> Entry:
        """The entry with this id, start of an id, or key; with `deleted`, also one that was forgotten.

        With a `situation`, only one that may be seen in it.
        """
        self.refresh()
        if not (entry := self.store.get(name)):
            keyed = [entry for entry in self.store.entries() if name and entry.key == name]
            is_near = replace(self.scope(situation or self.situation()), archived=True)
            entry = max(
                keyed, key=lambda e: (is_near(e), bool(e.session), bool(e.location.project)), default=None
            )
            entry = entry or self.links.get(name) or self.store.resolve(name, deleted=deleted)
        if entry.file == SKILLS and not deleted:
            raise NotFound(f"{name} is a skill: see `memvault skills`.")
        if situation and not replace(self.scope(situation), archived=True)(entry):
            raise NotFound(f"There is no entry {name[:40]!r} here.")
        return entry

    def projects(self) -> dict[str, Project]:
        """Each project file, such as `projects/shop`, with the project that it names."""
        self.refresh()
        return self.store.projects()

    def project_list(self) -> list["ProjectStatus"]:
        """Each project with its repository, its folder on this machine and anything that is amiss."""
        from vault.projects.overview import overview

        return overview(self.project_finder, self.projects())

    def path(self, file: str) -> Path:
        """Where a memory file, such as `USER` or `projects/shop`, is or would be."""
        return self.store.folder.path(self._file(file) or MEMORY)

    def stats(self) -> "Stats":
        """How large the vault is, how it is used, and what it has cost."""
        from vault.stats import gather_stats

        self.refresh()
        return gather_stats(self.store, self.meter, self.learning, self.sessions)

    # Writing

    def change(
        self, author: Author | None = None, note: str = "", *, on_request: bool = False
    ) -> AbstractContextManager[Draft]:
        """A draft whose edits are written as one change when its `with` block ends."""
        return self.store.change(author or self.author, note, on_request=on_request)

    def rehearsal(self, author: Author, *, on_request: bool = False) -> AbstractContextManager[Draft]:
        """A draft that is never written, to see what a change would do."""
        return self.store.rehearsal(replace(author, by="human") if on_request else author)

    def add(
        self,
        text: str,
        *,
        file: str = MEMORY,
        workspace: Folder | None = None,
        importance: int | None = None,
        tags: Iterable[str] | None = None,
        title: str | None = None,
        key: str | None = None,
        pinned: bool | None = None,
        cues: Iterable[str] | None = None,
        until: datetime.date | str | None = None,
        not_secret: bool | None = None,
    ) -> Entry:
        """Store a memory, durably; with `workspace`, in that folder's project file.

        An entry that has the same key, or already says exactly this, is updated instead.
        """
        fields = self._given(
            None,
            text=text,
            importance=importance,
            tags=tags,
            title=title,
            key=key,
            pinned=pinned,
            cues=cues,
            until=until,
            not_secret=not_secret,
        )
        with self.store.change(self.author) as draft:
            target = self._target(draft, file, workspace)
            entry = draft.add(
                file=target, owner="human", defaults={"importance": self.settings.importance}, **fields
            )
        return self.store.get(entry.id) or entry

    def update(
        self,
        entry_id: str,
        text: str | None = None,
        *,
        importance: int | None = None,
        tags: Iterable[str] | None = None,
        title: str | None = None,
        pinned: bool | None = None,
        file: str | None = None,
        workspace: Folder | None = None,
        cues: Iterable[str] | None = None,
        until: datetime.date | str | None = None,
        not_secret: bool | None = None,
        expect: str | None = None,
    ) -> Entry:
        """Change what is given; `file` or `workspace` moves the entry.

        Raises `Conflict` unless its text is still `expect`."""
        with self.store.change(self.author) as draft:
            entry = self._expecting(entry_id, expect)
            fields = self._given(
                entry,
                text=text,
                importance=importance,
                tags=tags,
                title=title,
                pinned=pinned,
                cues=cues,
                until=until,
                not_secret=not_secret,
            )
            if pinned:  # or a model could forget what a person chose to keep in view
                fields["owner"] = "human"
            if file or workspace:
                fields["file"] = self._target(draft, file, workspace)
            entry = draft.update(entry.id, **fields)
        return self.store.get(entry.id) or entry

    def forget(self, entry_id: str, *, purge: bool = False, expect: str | None = None) -> Entry:
        """Remove an entry, which `undo` brings back. `purge` erases it for good, even if already removed."""
        return self.forget_many([entry_id], purge=purge, expect=expect)[0]

    def forget_many(
        self, ids: Iterable[str], *, purge: bool = False, expect: str | None = None
    ) -> list[Entry]:
        """`forget` for several entries, as one change."""
        if purge:
            entries = {
                entry.id: entry for entry in (self._expecting(name, expect, deleted=True) for name in ids)
            }
            self._purge(entries)
        else:
            with self.store.change(self.author) as draft:
                entries = {entry.id: entry for entry in (self._expecting(name, expect) for name in ids)}
                for entry_id in entries:
                    draft.remove(entry_id)
        return list(entries.values())

    def forget_all(self, *, purge: bool = False) -> list[Entry]:
        """Remove every entry, as one change that `undo` takes back. `purge` erases all, past ones too."""
        with self.store.change(self.author, "forgot everything") as draft:
            entries = self.store.entries()
            for entry in entries:
                draft.remove(entry.id)
        if purge:
            self.sessions.erase()
            self._purge([deletion.entry.id for deletion in self.store.deletions(in_doubt=True)])
        return entries

    # Recall

    def warm(self, progress: Progress | None = None) -> None:
        """Return once the indexes, embeddings included, are ready, or the model proved unavailable."""
        self.retriever.index().warm(progress)

    def search(
        self,
        query: str,
        limit: int = 6,
        *,
        before: str = "",
        mode: Mode = "hybrid",
        file: str = "",
        tag: str = "",
        owner: str = "",
        workspace: Folder | None = None,
        everywhere: bool = False,
        archived: bool = False,
    ) -> list[Hit]:
        """The best matches, best first; it changes nothing. Other workspaces' notes need `everywhere` or `file`."""
        self.refresh()
        situation = self.situation(workspace=workspace, said=query, before=before)
        reach = Scope() if everywhere or file else replace(self.scope(situation), people=None, session=None)
        scope = replace(reach, file=self._file(file), tag=tag, owner=owner, archived=archived)
        return self.retriever.search(situation, limit, scope, mode)

    def recall(
        self,
        message: str | Situation,
        *,
        before: str = "",
        moment: Moment = "message",
        workspace: Folder | None = None,
        session: str = "",
        exclude: Container[str] = (),
        model: Model | None = None,
    ) -> Recall:
        """The hits worth injecting for a message or a whole situation, often none, less the ids in `exclude`.

        `before` is the assistant's previous reply. It counts hits.
        """
        self.refresh()
        situation = self._about(message, before=before, moment=moment, workspace=workspace, session=session)
        recall = self.retriever.recall(situation, self.scope(situation), model or self.model, exclude)
        self.store.count_use([hit.entry for hit in recall], hits=1)
        if isinstance(message, str) and session:  # a host that passes a situation records whole steps itself
            self.receipts.record(situation, [Delivery(recall.block, situation.moment)])
        return recall

    def why(
        self,
        message: str,
        entry_id: str = "",
        *,
        before: str = "",
        moment: Moment = "message",
        workspace: Folder | None = None,
    ) -> Explanation:
        """Each stage of a recall, and what became of a named entry. It counts no hits."""
        self.refresh()
        situation = self._about(message, before=before, moment=moment, workspace=workspace)
        entry = self.get(entry_id) if entry_id else None
        return self.retriever.explain(situation, self.scope(situation), self.model, entry)

    def opener(self, *, workspace: Folder | None = None, session: str = "") -> str:
        """The text that a session starts with."""
        situation = self.situation(workspace=workspace, session=session)
        block = self.opening(situation).block
        if session:
            self.receipts.record(situation, [Delivery(block, "start")])
        return block.text

    def opening(self, situation: Situation, *, exclude: Container[str] = (), preview: bool = False) -> Opener:
        """The opener with what is in it and what was left out. Unless it is a `preview`, this counts as use."""
        self.refresh()
        scope, everything = self.scope(situation), self.store.entries()
        entries = [entry for entry in everything if scope(entry) and entry.id not in exclude]
        entries += (
            few_linked(entry for entry in self.links.entries() if scope(entry) and entry.id not in exclude)
            if scope.linked
            else []
        )
        notices = [] if situation.person or situation.chat else opener_notices(self.store)
        opener = compose_opener(
            entries, self.settings.opener_chars, self.wording(situation), notices, everything
        )
        if not preview:
            self.store.count_use(opener.entries, hits=0)
        return opener

    # Learning

    @cached_property
    def learning(self) -> "Learning":
        """Learning from conversations, and consolidation."""
        from vault.learn.extract.extraction import Parts
        from vault.learn.learning import Learning

        parts = Parts(self.store, self.retriever, self.meter, self.settings, self.scope)
        return Learning(parts, self.sessions, lambda: self.model, self.workspace)

    @cached_property
    def sessions(self) -> "Sessions":
        """The turns of past sessions."""
        from vault.learn.capture.sessions import Sessions

        return Sessions(self.store, self.retriever, self.settings)

    @property
    def skills(self) -> "Skills":
        """The procedures in `skills.json`."""
        from vault.learn.skills.skills import Skills

        return Skills(self.store, self.author)

    # History

    def log(
        self, limit: int = 20, *, entry_id: str = "", before: int = 0, edits_each: int = 20
    ) -> list[Change]:
        """Changes, newest first, each with its first `edits_each` edits. A negative count means all."""
        self.refresh()
        entry = self._any_id(entry_id)
        return self.store.log(limit=limit, before=before, entry=entry, edits_each=edits_each)

    def undo(self, change_id: int | None = None, *, entry_id: str = "") -> Change:
        """Take back the last change or a named one, or just its edit to one entry. Later changes stay."""
        if change_id is None and entry_id:
            changes = self.log(-1, entry_id=entry_id, edits_each=0)
            spent = {change.undoes for change in changes}
            in_force = (
                c.id for c in changes if not (c.undoes or c.undone or c.id in spent or c.source == HERMES)
            )
            if (change_id := next(in_force, None)) is None:
                raise NotFound("There is nothing to undo for that entry.")
        return self.store.undo(self.author, change_id, self._any_id(entry_id))

    def reviews(self) -> list[Review]:
        """Suggestions, and changes lost to an editor's old copy, that wait for a person."""
        self.refresh()
        return self.store.reviews()

    def accept(self, review_id: int) -> Review:
        """Carry out a review."""
        return self.store.accept(self.author, review_id)

    def reject(self, review_id: int) -> Review:
        """Turn a review down; it does not come back."""
        return self.store.reject(review_id)

    def _any_id(self, name: str) -> str:
        return self.get(name, deleted=True).id if name else ""

    def _expecting(self, entry_id: str, text: str | None, *, deleted: bool = False) -> Entry:
        entry = self.get(entry_id, deleted=deleted)
        require_writable(entry)
        if text is not None and text != entry.text:
            raise Conflict(f"Entry {entry.id} was changed in the meantime, so it is left as it is now.")
        return entry

    def _about(self, message: str | Situation, *, moment: Moment, **known: Any) -> Situation:
        if isinstance(message, Situation):
            return message
        if moment not in get_args(Moment):
            raise InvalidInput(f"There is no moment {moment!r}: use message, command or error.")
        return self.situation(
            moment=moment, **known, **{"said" if moment == "message" else "attached": message}
        )

    def _given(self, entry: Entry | None, **given: Any) -> dict[str, Any]:
        """The fields that a person gave, checked. Their cues stay; none hands the cues back to the model."""
        fields = validated(self.settings, entry, **given)
        return (
            fields | {"cues_by_hand": bool(fields["cues"]), "described": ""} if "cues" in fields else fields
        )

    def _file(self, typed: str) -> str:
        return typed and file_name(typed, self.store.projects())

    def _target(self, draft: Draft, typed: str | None, workspace: Folder | None) -> str:
        """A file to write to. A project file that is new is for the vault's own workspace."""
        if workspace:
            return draft.project(str(_absolute(workspace)))
        file = self._file(typed or MEMORY)
        if locate(file).project and file == locate(file).home and file not in draft.projects:
            is_project = self.project_finder.is_project(self.workspace)
            draft.projects[file] = self.project_finder.identify(self.workspace) if is_project else Project()
        return file

    def _purge(self, ids: Collection[str]) -> None:
        self.sessions.erase(self.store.purge(self.author, ids))
        self.retriever.index().erase()
        self.receipts.erase(ids)


def _absolute(folder: Folder) -> Path:
    try:
        return Path(os.path.abspath(os.path.expanduser(folder)))  # noqa: PTH100, PTH111 - keeps symlinks, folds `..`
    except OSError as error:
        raise InvalidInput(f"Can't find the current folder: {error.strerror}.") from None


def _log_warning(problem: str) -> None:
    import logging

    logging.getLogger("vault").warning("%s", problem)
