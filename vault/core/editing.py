"""Listing, adding, changing and forgetting entries."""

import datetime
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from vault.core.base import VaultBase, absolute
from vault.entries.change import Author
from vault.entries.details import Details
from vault.entries.entry import Entry
from vault.entries.location import MEMORY, USER, WORK, locate
from vault.entries.merge import merged_items
from vault.entries.project import Project
from vault.entries.scope import Scope
from vault.entries.validation import chosen, require_writable, tidy_tags, validated
from vault.errors import Conflict, InvalidInput
from vault.projects.paths import AnyPath
from vault.store.write.draft import Draft

if TYPE_CHECKING:
    from vault.learn.organising import OrganiseReport


class Editing(VaultBase):
    """`Vault`'s methods for entries."""

    def entries(
        self,
        *,
        file: str = "",
        tag: str = "",
        owner: str = "",
        archived: bool = False,
        hand_offs: bool = False,
        newest: bool = False,
        as_of: datetime.date | str | None = None,
    ) -> list[Entry]:
        """Entries of every project and person, in the order of their files or `newest` first.

        The archive and hand-offs come on request, as by naming their file.
        With `as_of`, the entries are those that the vault held at the end of that day.
        """
        self.refresh()
        scope = Scope(file=self._file(file), tag=tag, owner=owner, archived=archived)
        held = self.store.entries_as_of(self._end_of(as_of)) if as_of else self.store.entries()
        is_filtered = file or tag or owner
        entries = [e for e in held if (scope(e) if is_filtered else archived or not e.location.archived)]
        if not (hand_offs or locate(scope.file).kind == "work"):
            entries = [entry for entry in entries if entry.location.kind != "work"]
        return sorted(entries, key=lambda entry: entry.created)[::-1] if newest else entries

    def add(
        self, text: str, *, file: str = "", workspace: AnyPath | None = None, **details: Unpack[Details]
    ) -> Entry:
        """Store a memory, durably; with `workspace`, in that folder's project file.

        With neither that nor `file` it is for every project, unless the vault's own workspace is kept apart.
        An entry that has the same key, or already says exactly this, is updated instead.
        """
        fields = chosen(self.settings, None, text, details) | {"owner": "human"}
        with self.store.change(self.author) as draft:
            if (
                not (file or workspace)
                and self.settings.keep_apart
                and self.apart.holds_folder(self.workspace)
            ):
                workspace = self.workspace if self.project_finder.is_project(self.workspace) else None
            target = self._file_for_kind(draft, self._target(draft, file, workspace), details)
            entry = draft.add(file=target, defaults={"importance": self.settings.importance}, **fields)
        return self.store.get(entry.id) or entry

    def update(
        self,
        entry_id: str,
        text: str | None = None,
        *,
        file: str | None = None,
        workspace: AnyPath | None = None,
        expect: str | None = None,
        seen: Mapping[str, Iterable[str]] | None = None,
        **details: Unpack[Details],
    ) -> Entry:
        """Change what is given; `file` or `workspace` moves the entry.

        Raises `Conflict` unless its text is still `expect`. `seen` holds lists, such as `tags`, as the caller
        last saw them: only what it has added to those or taken out is then changed.
        """
        with self.store.change(self.author) as draft:
            [entry] = self._writable([entry_id], expect)
            fields = chosen(self.settings, entry, text, details)
            for name, was in (seen or {}).items():
                if isinstance(fields.get(name), tuple):
                    fields[name] = merged_items(tuple(was), fields[name], getattr(entry, name))
            target = self._target(draft, file, workspace) if file or workspace else entry.file
            if (target := self._file_for_kind(draft, target, details)) != entry.file:
                fields["file"] = target
            holder = (
                draft.find_key(fields.get("key", ""), target, entry.session) if details.get("key") else None
            )
            if holder and holder.id != entry.id:
                raise Conflict(f"Entry {holder.id} has that key already.")
            entry = draft.update(entry.id, **fields)
        return self.store.get(entry.id) or entry

    def keep(self, entry_id: str, *, expect: str | None = None) -> Entry:
        """Make an entry yours as it stands: no model changes it unasked, it never fades, and a rule instructs."""
        from vault.recall.inject.standing import kind_of

        with self.store.change(self.author) as draft:
            [entry] = self._writable([entry_id], expect)
            as_rule: dict[str, Any] = {"rule": True, "kind_by_hand": True} if kind_of(entry) == "rule" else {}
            return draft.update(entry.id, owner="human", **as_rule)

    def update_many(
        self,
        ids: Iterable[str],
        *,
        file: str | None = None,
        workspace: AnyPath | None = None,
        add_tags: Iterable[str] = (),
        remove_tags: Iterable[str] = (),
        importance: int | None = None,
        restore: bool = False,
    ) -> list[Entry]:
        """Move, archive, tag or weigh several entries, as one change. `restore` takes each out of its archive."""
        given = validated(self.settings, tags=add_tags, importance=importance)
        added, unwanted = given.pop("tags"), {tag.casefold() for tag in tidy_tags(remove_tags)}
        with self.store.change(self.author) as draft:
            given |= {"file": self._target(draft, file, workspace)} if file or workspace else {}
            updated = []
            for entry in self._writable(ids):
                kept = tuple(tag for tag in entry.tags if tag.casefold() not in unwanted)
                new = (tag for tag in added if tag.casefold() not in map(str.casefold, kept))
                fields: dict[str, Any] = given | {"tags": (*kept, *new)}
                fields |= {"file": entry.location.home} if restore and entry.location.archived else {}
                updated.append(draft.update(entry.id, **fields))
        return updated

    def forget(self, entry_id: str, *, purge: bool = False, expect: str | None = None) -> Entry:
        """Remove an entry, which `undo` brings back. `purge` erases it for good, even if already removed."""
        return self.forget_many([entry_id], purge=purge, expect=expect)[0]

    def forget_many(
        self, ids: Iterable[str], *, purge: bool = False, expect: str | None = None
    ) -> list[Entry]:
        """`forget` for several entries, as one change."""
        if purge:
            entries = self._writable(ids, expect, deleted=True)
            self._purge([entry.id for entry in entries])
        else:
            with self.store.change(self.author) as draft:
                entries = self._writable(ids, expect)
                for entry in entries:
                    draft.remove(entry.id)
        return entries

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

    def headings(self, file: str = MEMORY) -> list[str]:
        """The headings of a memory file, from the top, each after those that it is under."""
        with self.store.rehearsal(self.author) as draft:
            return draft.headings(file)

    def organise(self, file: str = "", *, dry_run: bool = False) -> "OrganiseReport":
        """Sort a file, or the profile, the notes and every project, under headings, as one change.

        What is under a heading of the user's own stays there. No entry's words change.
        """
        from vault.learn.organising import organise

        self.refresh()
        files = [self._file(file)] if file else [USER, MEMORY, *self.store.projects()]
        with self.store.rehearsal(self.author) as draft:
            if file and not draft.takes_headings(files[0]):
                raise InvalidInput(
                    f"{files[0]}.md takes no headings, as it is an archive, Hermes's or for hand-offs."
                )
        return organise(self, self.author, files, dry_run=dry_run)

    def create_file(self, file: str) -> Path:
        """Make an empty memory file to type into, unless it is there. A project's is for the vault's workspace."""
        from vault.store.format.markdown import new_document
        from vault.system.atomic import write_atomically

        with self.store.rehearsal(self.author) as draft:
            project = draft.projects.get(self._target(draft, file, None))
        if not (path := self.path(file)).exists():
            write_atomically(path, new_document(project).source().encode())
        return path

    def repair(self) -> list[str]:
        """Rewrite the files that a formatter or a merge has damaged, keeping every entry. Gives their names."""
        return self.store.repair(self.author)

    def was_erased(self, text: str) -> bool:
        """Whether an entry that once said this was purged, here or on a machine that this one syncs with."""
        return self.store.was_erased(text)

    def change(
        self, author: Author | None = None, note: str = "", *, on_request: bool = False, upkeep: bool = False
    ) -> AbstractContextManager[Draft]:
        """A draft whose edits are written as one change when its `with` block ends."""
        return self.store.change(author or self.author, note, on_request=on_request, upkeep=upkeep)

    def rehearsal(self, author: Author, *, on_request: bool = False) -> AbstractContextManager[Draft]:
        """A draft that is never written, to see what a change would do."""
        return self.store.rehearsal(author, on_request=on_request)

    def _writable(
        self, names: Iterable[str], text: str | None = None, *, deleted: bool = False
    ) -> list[Entry]:
        """The named entries, each once. Raises unless they may be changed, and still have `text` if it is given."""
        self.refresh()
        entries = {entry.id: entry for entry in (self._find(name, deleted=deleted) for name in names)}
        for entry in entries.values():
            require_writable(entry)
            if text is not None and text != entry.text:
                raise Conflict(f"Entry {entry.id} was changed in the meantime, so it is left as it is now.")
        return list(entries.values())

    def _file_for_kind(self, draft: Draft, file: str, details: Details) -> str:
        """Where an entry that is bound for a file goes, since being a hand-off is a matter of the file."""
        location = locate(file)
        if details.get("kind") == "hand-off":
            if location.project_file:
                return file if location.kind == "work" else WORK + location.name
            if location.person or not self.project_finder.is_project(self.workspace):
                raise InvalidInput("A hand-off belongs to a project: name its folder with --workspace.")
            return draft.work_file(self.workspace)
        is_another_kind = details.get("kind") or details.get("rule") or details.get("guards")
        return location.project_file if location.kind == "work" and is_another_kind else file

    def _target(self, draft: Draft, typed: str | None, workspace: AnyPath | None) -> str:
        """A file to write to. A project file that is new is for the vault's own workspace."""
        if workspace:
            return draft.project(str(absolute(workspace)))
        file = self._file(typed or MEMORY)
        if locate(file).project and file == locate(file).home and file not in draft.projects:
            is_project = self.project_finder.is_project(self.workspace)
            draft.projects[file] = self.project_finder.identify(self.workspace) if is_project else Project()
        return file

    def _purge(self, ids: Collection[str]) -> None:
        self.sessions.erase(self.store.purge(self.author, ids))
