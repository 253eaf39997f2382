"""The edits of one change, gathered while the vault is locked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from vault.entries.change import (
    ADOPTION,
    EDITOR,
    HERMES_OR_EDITOR,
    PURGED,
    Author,
    Change,
    Edit,
    Mark,
    Place,
    Review,
)
from vault.entries.entry import Entry, new_id
from vault.entries.fields import BY_HAND, FIELDS, NEEDING_CONSENT
from vault.entries.file_names import file_name
from vault.entries.location import ARCHIVE, MEMORY, OVERFLOW, SKILLS, USER, WORK, locate
from vault.entries.merge import carry_over
from vault.errors import Conflict, InvalidInput, NotFound
from vault.store.disk.folder import path_of
from vault.store.disk.hermes_limits import HermesRoom
from vault.store.format.blocks import JOINT
from vault.store.format.document import Document
from vault.store.format.labels import HeadingMeaning, Meanings, own_words, plain
from vault.store.format.markdown import clean_text
from vault.store.format.sidecar import SIDECAR, sidecar_of
from vault.store.format.skills_json import with_free_name
from vault.store.reconcile.recorder import Recorder
from vault.store.write.filing import UNDER_ITS_HEADING, Filing
from vault.text.digest import words_digest
from vault.text.secrets import unmask

MAX_METADATA_BYTES = 16_000


class WholeFile(NamedTuple):
    """A file's bytes, parsed, and its entries in order."""

    data: bytes
    document: Document
    entries: list[Entry]


class Draft:
    """Edits show at once in the draft, and reach the files together when its `with` block ends.

    An automatic author can't change a person's entry: such an edit lands in `suggestions` instead,
    unless the draft was opened `on_request`.
    """

    def __init__(
        self,
        recorder: Recorder,
        author: Author,
        note: str = "",
        *,
        on_request: bool = False,
        upkeep: bool = False,
    ) -> None:
        self.author = author
        self.note = note
        self.now = recorder.now()
        self.edits: dict[str, Edit] = {}
        self.suggestions: list[Review] = []
        self.projects = recorder.state.projects()  # what each project file's front matter is to say
        self.upkeep = upkeep
        self.marks: list[Mark] = []  # that came from another machine
        # What headings mean, and what this release does not know.
        self.other_keys = recorder.sidecars.other_keys()
        self.undoes = self.accepts = self.finishes = 0  # the number of a change, a review and a `Leftover`
        self.takes_back: list[str] = []  # the entries whose edits it undoes
        self.change: Change | None = None  # set once written, if anything changed
        self.files: dict[str, WholeFile] = {}
        self.rearranged: set[str] = set()  # the files whose very bytes an undo is to bring back
        self.room = HermesRoom(recorder.folder)
        self.recorder = recorder
        self._restrained = author.by == "auto" and not on_request
        self._by_text: defaultdict[str, list[str]] = defaultdict(list)
        self._id_attempts: dict[str, int] = {}
        self._filings: dict[str, Filing] = {}

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to write or to record."""
        return not (
            self.edits or self.files or self.suggestions or self.accepts or self.marks or self.new_keys()
        )

    def new_keys(self) -> dict[str, dict[str, Any]]:
        """Those of the `other_keys` that were changed."""
        known = self.recorder.sidecars.other_keys()
        return {name: keys for name, keys in self.other_keys.items() if keys != known.get(name, {})}

    def get(self, entry_id: str) -> Entry | None:
        """The entry with exactly this id, as the draft has it."""
        edit = self.edits.get(entry_id)
        return edit.after if edit else self.recorder.state.entries.get(entry_id)

    def find(self, text: str, file: str = MEMORY, session: str = "") -> Entry | None:
        """The entry that already says exactly this, in the file or its overflow."""
        ids = chain(self.recorder.state.ids_that_had(text), self._by_text[text])
        for entry in filter(None, map(self.get, ids)):
            is_here = entry.file in (file, file + OVERFLOW) and entry.session in ("", session)
            if is_here and entry.text == text:
                return entry
        return None

    def find_key(self, key: str, file: str = MEMORY, session: str = "") -> Entry | None:
        """The entry with this key. Each project file and each session has keys of its own."""
        entry = self.get(self._keys.get(_key_scope(key, file, session), ""))
        return entry if entry and entry.key == key else None

    def project(self, workspace: str) -> str:
        """The name of the project file for a folder; it is created with its first entry."""
        name, project = self.recorder.project_finder.file_for(self.projects, workspace)
        self.projects[name] = project
        return name

    def work_file(self, workspace: str) -> str:
        """The name of the file for the hand-offs of a folder's project."""
        return WORK + locate(self.project(workspace)).name

    def headings(self, file: str) -> list[str]:
        """The headings of a file that an entry can be filed under, from the top."""
        filing = self._filing(self._file(file))
        return list(filing.paths) if filing else []

    def takes_headings(self, file: str) -> bool:
        """Whether entries are filed under headings there, as they are not in Hermes's files or an archive."""
        return (filing := self._filing(file)) is not None and filing.takes_headings

    def title(self, file: str) -> str:
        """The heading that only names a file, if it has one."""
        return filing.title if (filing := self._filing(file)) else ""

    def meaning(self, file: str, heading: str) -> HeadingMeaning:
        """Whether a heading of a file is for rules, habits or notes, if it says."""
        return Meanings(file, self.other_keys.get(sidecar_of(file), {})).of(heading)

    def add(
        self,
        text: str,
        file: str = MEMORY,
        *,
        under: str = "",
        defaults: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Entry:
        """Add an entry with any `Entry` fields, or update the one that has this key or this very text.

        `defaults` are fields that only a new entry gets. The same text keeps its old tags, cues and the like
        beside the new, and holds again if it had ended. A new entry is filed `under` a heading, if that suits
        its kind, and a rule or a habit otherwise under the heading for those.
        """
        text, file = clean_text(text), self._file(file)
        session = fields.get("session", "")
        same_key = self.find_key(fields["key"], file, session) if fields.get("key") else None
        if existing := same_key or self.find(text, file, session):
            given = {
                name: value for name, value in fields.items() if name not in ("id", "session", "created")
            }
            if self._restrained and existing.owner == "human" and existing.text == text:
                return existing
            if existing.text == text:
                given = _beside_the_old(existing, given)
            if existing.revived(self.now, self.recorder.timezone) != existing:
                given.setdefault("until", (defaults or {}).get("until"))
            return self.update(existing.id, text=text, **given)
        return self.insert(self._filed(self._new(text, file, {**(defaults or {}), **fields}), under))

    def new_entry(self, text: str, file: str = MEMORY, *, under: str = "", **fields: Any) -> Entry:
        """An entry by this author that is not in the draft yet. An `id` is kept if it is free."""
        entry = self._new(text, file, fields)
        return self._filed(entry, under) if under or self.recorder.state.file(entry.file).headings else entry

    def insert(self, entry: Entry, place: Place | None = None) -> Entry:
        """Put an entry in as it is, even beside an identical one; at the end, unless a place is given."""
        return self._put(None, entry, place)

    def revised(self, entry: Entry, **fields: Any) -> Entry:
        """`entry` as it would be with these fields, without putting it in the draft.

        What a person set by hand stays under an automatic author, unless its flag is given too.
        """
        if self.author.by == "auto":
            theirs = [name for name, flag in BY_HAND.items() if getattr(entry, flag) and flag not in fields]
            fields = {name: value for name, value in fields.items() if name not in theirs}
        if "file" in fields:
            file = self._file(fields.pop("file"))
            entry = entry.moved_to(entry.location.archive if file == ARCHIVE else file)
        if "text" in fields and (text := unmask(clean_text(fields.pop("text")), entry.text)) != entry.text:
            owner = "human" if self.author.by == "human" else entry.owner
            entry = entry.reworded(text, self.now, self.recorder.timezone)
            entry = replace(entry, owner=owner, source=self.author.source)
        return _checked(entry, fields)

    def update(self, entry_id: str, *, under: str = "", **fields: Any) -> Entry:
        """Change any `Entry` fields; `file` and `under` move the entry. Gives back the entry as it then stands."""
        before = self._require(entry_id)
        after = self._refiled(before, self.revised(before, **fields), under)
        differences = (getattr(before, name) != getattr(after, name) for name in NEEDING_CONSENT)
        if self._is_protected(before) and any(differences):
            reason, is_reworded = self.note or "A model proposes this change.", before.text != after.text
            self.suggest([Edit(before, after)], reason, "conflict" if is_reworded else "suggestion")
            return before
        first = self.edits[entry_id].before if entry_id in self.edits else before
        is_refiled = first and first.file == after.file and first.heading != after.heading
        return self._put(before, after, UNDER_ITS_HEADING if is_refiled else None)

    def remove(self, entry_id: str) -> None:
        """Forget an entry."""
        before = self._require(entry_id)
        if self._is_protected(before):
            self.suggest([Edit(before, None)], self.note or "A model proposes to forget this.", "conflict")
        else:
            self.room.place(before, None)
            self._note(before, None)

    def is_of_unsure_hand(self, entry: Entry) -> bool:
        """Whether Hermes may have written an entry, and only the file that it belongs to says so."""
        is_in_its_files = entry.location.home in self.room.limits and not entry.file.endswith(OVERFLOW)
        is_typed = is_in_its_files and entry.source in (EDITOR, ADOPTION)
        return is_typed and not self.recorder.history.came_by_sync(entry.id)

    def file_names(self) -> list[str]:
        """The names of the vault's files as recorded."""
        return [name for name, file in self.recorder.state.files.items() if file.digest]

    def read_file(self, name: str) -> WholeFile:
        """A file as recorded, whatever the draft does to it. Raises `Conflict` if it was saved since."""
        if not (found := self.recorder.as_recorded(name)):
            raise Conflict(f"{path_of(name)} was saved just now: try again.")
        return WholeFile(found[0].data or b"", found[1], self.recorder.state.entries_in(name))

    def put_file(self, name: str, data: bytes, document: Document, entries: Sequence[Entry]) -> None:
        """Have a file be exactly these bytes, which hold these entries. The edits follow from their ids."""
        state, ids = self.recorder.state, {entry.id for entry in entries}
        for entry_id in state.file(name).ids:
            if entry_id not in ids and (left := self.get(entry_id)) and left.file == name:
                self._note(left, None)
        for entry in entries:
            if (known := state.entries.get(entry.id)) is not entry or entry.id in self.edits:
                used = replace(entry, hits=known.hits, last_used=known.last_used) if known else entry
                self._note(self.get(entry.id), used)
        self.files[name] = WholeFile(data, document, list(entries))

    def sidecars(self) -> dict[str, bytes]:
        """The bytes of each sidecar that describes the vault as recorded, by name."""
        recorder = self.recorder
        names = {SIDECAR, *map(sidecar_of, recorder.state.files)}
        return {name: recorder.sidecars.render(name, recorder.state, recorder.state_db) for name in names}

    def suggest(
        self,
        edits: Iterable[Edit],
        reason: str,
        kind: Literal["suggestion", "conflict"] = "suggestion",
        relies_on: Iterable[Entry] = (),
    ) -> None:
        """Leave edits for a person to accept as one. A `conflict` marks its entries as disputed meanwhile.

        The review closes by itself once an entry that it `relies_on` is deleted, reworded or archived.
        """
        review = Review(
            time=self.now,
            kind=kind,
            reason=reason,
            source=self.author.source,
            edits=tuple(edits),
            relies_on={entry.id: words_digest(entry.text) for entry in relies_on},
        )
        self.suggestions.append(review)

    def replay(self, edits: Iterable[Edit]) -> None:
        """Make edits that were worked out on an earlier state, keeping what has changed since."""
        # Removals first make room in a Hermes file; the rest go top to bottom, so each finds the one above it.
        for edit in sorted(edits, key=lambda e: (e.after is not None, e.place.position if e.place else -1)):
            self._replay(edit, self.get(edit.entry.id))

    def _replay(self, edit: Edit, current: Entry | None) -> None:
        name = edit.entry.id
        self._refuse_the_purged(edit)
        if edit.before is None:
            if current is None:
                self._put_back(edit)
        elif edit.after is None:
            if current and current.text != edit.before.text:
                raise Conflict(f"Entry {name} was reworded since: undo that first, or forget the entry.")
            if current:
                self.remove(name)
            if name in self.edits:  # its place says whether its heading goes too
                self.edits[name] = replace(self.edits[name], place=edit.place)
        elif current is None:
            if edit.files:
                raise Conflict(f"Entry {name} was forgotten since: undo that first.")
        elif merged := carry_over(edit.before, edit.after, current):
            stays = merged.file == current.file and not (edit.place and edit.place.changed_heading)
            heading = current.heading if stays else merged.heading
            self._put(current, replace(merged, text=clean_text(merged.text), heading=heading), edit.place)
        else:
            raise Conflict(f"The same words of entry {name} were changed again since: undo that first.")

    def _put_back(self, edit: Edit) -> None:
        """Add an edit's entry, which gives way if another has taken its key, or a skill its name."""
        entry = edit.entry
        if entry.key and self.find_key(entry.key, entry.file, entry.session):
            entry = replace(entry, key="")
        if entry.file == SKILLS:
            others = (skill.text for skill in self.recorder.state.entries_in(SKILLS) if self.get(skill.id))
            entry = replace(entry, text=with_free_name(entry.text, others))
        self.insert(entry, None if edit.place and edit.place.made_heading else edit.place)

    def _refuse_the_purged(self, edit: Edit) -> None:
        name, earlier = edit.entry.id, edit.before.text if edit.before else ""
        if edit.after and edit.files and PURGED in edit.after.text and PURGED not in earlier:
            raise Conflict(f"Part of entry {name} was erased by a purge, so it can't be brought back.")
        if not edit.before and self.recorder.state_db.was_purged(edit.entry):
            raise Conflict(f"Entry {name} was purged on another machine, so it can't be brought back.")

    def _new(self, text: str, file: str, fields: dict[str, Any]) -> Entry:
        text, wanted = clean_text(text), fields.pop("id", "")
        is_free = wanted and wanted not in self.edits and not self.get(wanted)
        entry_id = wanted if is_free else new_id(text, self._is_taken, self._id_attempts)
        blank = Entry(id=entry_id, text=text, file=self._file(file), created=self.now, updated=self.now)
        return _checked(blank, {"owner": self.author.by, "source": self.author.source} | fields)

    def _filed(self, entry: Entry, under: str) -> Entry:
        is_plain = not (under or entry.rule or entry.habit or self.other_keys or self._filings)
        is_plain = is_plain and entry.location.kind != "profile"  # which may have a heading for it
        if is_plain or entry.heading or not (filing := self._filing(entry.file)):
            return entry
        return self._under(entry, filing, filing.heading_for(entry, under))

    def _refiled(self, before: Entry, after: Entry, under: str) -> Entry:
        """An entry under the heading that it needs in another file, or as the kind that a person has chosen."""
        is_another_kind = after.kind_by_hand and (after.kind != before.kind or not before.kind_by_hand)
        if not (under or is_another_kind or after.file != before.file):
            return after
        if after.file != before.file:
            after = replace(after, heading=self._without_title(before))
        heading_before = after.heading
        if not (filing := self._filing(after.file)):
            is_kept = after.file == before.file or self.recorder.state.file(after.file).layout == "outline"
            title = after.title or own_words(after.heading)
            return after if is_kept else replace(after, heading="", title=title)
        if under:
            heading = filing.heading_for(after, under)
        elif after.file != before.file:
            heading = filing.heading_on_arrival(after)
        else:
            heading = filing.heading_for(after, after.heading)
        if not heading and after.file == before.file:
            is_misplaced = filing.meanings.of(after.heading) not in ("", after.kind)
            heading = filing.heading_for(after, "Notes") if is_misplaced else after.heading
        # Without the words that it stood under, "peanuts" would mean little.
        left_behind = "" if under else own_words(heading_before, but=heading)
        title = after.title or left_behind
        return self._under(replace(after, title=title), filing, heading)

    def _without_title(self, entry: Entry) -> str:
        """An entry's heading, less the part that only names its file."""
        title = self.title(entry.file) if entry.heading else ""
        is_a_name = plain(title) == plain(entry.location.name)
        return "" if entry.heading == title and is_a_name else entry.heading.removeprefix(title + JOINT)

    def _under(self, entry: Entry, filing: Filing, heading: str) -> Entry:
        if filing.meanings.recorded:
            self.other_keys.setdefault(sidecar_of(entry.file), {}).update(filing.meanings.recorded)
        return replace(entry, heading=heading)

    def _filing(self, file: str) -> Filing | None:
        """A file's headings. Nobody reads skills, hand-offs or an archive by heading, so those have none."""
        location, recorder = locate(file), self.recorder
        if location.archived or location.kind in ("skills", "work"):
            return None
        if file not in self._filings:
            document = recorder.reader.document(file, recorder.folder.snapshot(file), recorder.state)
            elsewhere = [path for known in recorder.state.files.values() for path in known.headings or ()]
            meanings = Meanings(file, self.other_keys.get(sidecar_of(file), {}))
            self._filings[file] = Filing(document, meanings, elsewhere)
        return self._filings[file]

    def _put(self, before: Entry | None, after: Entry, place: Place | None = None) -> Entry:
        file, origin = self.room.place(before, after), before or after
        if file.endswith(OVERFLOW) and after.source == origin.source and self.is_of_unsure_hand(origin):
            after = replace(after, source=HERMES_OR_EDITOR)  # or it would pass for the user's own there
        if file != after.file:
            after, place = replace(after, file=file, heading=own_words(after.heading)), None
        self._note(before, after, place)
        self._by_text[after.text].append(after.id)
        if after.key:
            self._keys[_key_scope(after.key, after.file, after.session)] = after.id
        return after

    def _note(self, before: Entry | None, after: Entry | None, place: Place | None = None) -> None:
        entry_id = Edit(before, after).entry.id
        first = self.edits[entry_id].before if entry_id in self.edits else before
        if first == after:
            self.edits.pop(entry_id, None)
        else:
            self.edits[entry_id] = Edit(first, after, place)

    def _require(self, entry_id: str) -> Entry:
        if entry := self.get(entry_id):
            return entry
        raise NotFound(f"There is no entry {entry_id}: `memvault list` shows the ids.")

    def _is_protected(self, entry: Entry) -> bool:
        return self._restrained and entry.owner == "human"

    def _is_taken(self, entry_id: str) -> bool:
        is_live = entry_id in self.edits or entry_id in self.recorder.state.entries
        return is_live or self.recorder.state_db.was_used(entry_id)

    def _file(self, typed: str) -> str:
        if typed == SKILLS or typed in self.recorder.state.files or typed in self.projects:
            return typed
        return file_name(typed, [*self.projects, *self.recorder.state.files])

    @cached_property
    def _keys(self) -> dict[tuple[str, str, str], str]:
        entries = self.recorder.state.entries.values()
        return {_key_scope(e.key, e.file, e.session): e.id for e in entries if e.key}


def _beside_the_old(entry: Entry, given: dict[str, Any]) -> dict[str, Any]:
    """The given fields, with each list after the one that the entry has. A model's make way for a person's."""
    joined = {}
    for name, new in given.items():
        is_list = name in FIELDS and (FIELDS[name].merge == "set" or name in BY_HAND)
        if is_list and new and isinstance(old := getattr(entry, name), tuple):
            kept = old if name not in BY_HAND or getattr(entry, BY_HAND[name]) else ()
            had = {item.casefold() if name == "tags" else item for item in kept}
            joined[name] = (*kept, *(i for i in new if (i.casefold() if name == "tags" else i) not in had))
    return given | joined


def _key_scope(key: str, file: str, session: str) -> tuple[str, str, str]:
    is_global = file.removesuffix(OVERFLOW) in (MEMORY, USER)
    return key, "" if is_global else file, session


def _checked(entry: Entry, fields: dict[str, Any]) -> Entry:
    if unknown := fields.keys() - FIELDS.keys():
        raise InvalidInput(f"An entry has no {', '.join(sorted(unknown))}.")
    try:
        checked = msgspec.convert(asdict(entry) | fields, Entry)
        size = len(msgspec.json.encode(replace(checked, text="", heading="")))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(f"Bad value for an entry: {error}") from None
    if size > MAX_METADATA_BYTES:
        raise InvalidInput(f"An entry's title, tags and other details may take {MAX_METADATA_BYTES:,} bytes.")
    return checked
