"""Which items the vault holds or once held. There is no record of imports but the history."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vault.core import Vault
from vault.entries.entry import Entry, first_id
from vault.entries.location import SKILLS, Location, locate
from vault.importers.batch import Item
from vault.importers.files import json_object
from vault.system.os_names import from_os

IMPORT = "import"


class _Key(NamedTuple):
    """What makes two entries the same. Moving between the profile, notes and archive changes nothing."""

    words: str
    place: str  # the file of its project or person, or of the skills
    session: str
    chat: str


_Ids = defaultdict[_Key, dict[str, None]]
_ANYWHERE = "*"


class KnownEntries:
    """Pairs items with entries one to one, so that identical twins each need an entry of their own.

    With `again`, only what the vault holds now counts. `note` is that of the import which is under way.
    """

    def __init__(self, vault: Vault, note: str, *, again: bool) -> None:
        self._live: _Ids = defaultdict(dict)
        self._past: _Ids = defaultdict(dict)
        self._imported: _Ids = defaultdict(dict)
        self._live_ids: set[str] = set()
        self._versions: set[tuple[str, str]] = set()
        self.imported_ids: set[str] = set()
        for entry in (*vault.store.entries(), *vault.store.entries(SKILLS)):
            self.add(entry)
        # Another machine's history does not travel, but an id tells the text that its entry started with.
        files = {mark.id: mark.file for mark in vault.store.marks() if not mark.purged}
        self._files = {} if again else files | {entry.id: entry.file for entry in vault.store.entries()}
        for change in () if again else vault.log(-1, edits_each=-1):
            # An import that was undone may be run again.
            if change.undone or change.undoes:
                continue
            for entry in (entry for edit in change.edits for entry in (edit.before, edit.after) if entry):
                if change.source != IMPORT and entry == vault.store.get(entry.id):
                    continue  # it is held
                self._past[key := _entry_key(entry)][entry.id] = None
                self._versions.add((entry.id, entry.text))
                if change.source == IMPORT:
                    self.imported_ids.add(entry.id)
                    self._imported[key][entry.id] = None
                    if change.note == note and not entry.location.person:
                        self._imported[key._replace(place=_ANYWHERE)][entry.id] = None

    def add(self, entry: Entry) -> None:
        """Count an entry as held."""
        self._live[_entry_key(entry)][entry.id] = None
        self._live_ids.add(entry.id)
        self._versions.add((entry.id, entry.text))

    def pair(self, items: Sequence[Item], *, is_ours: bool) -> dict[Item, str]:
        """The id of the entry that is, or was, each item. A backup brings back what was never imported."""
        pairs = {
            item: item.origin
            for item in (items if is_ours else ())
            if item.origin in self._live_ids and (item.origin, item.text) in self._versions
        }
        keys = {item: _item_key(item, item.text) for item in items}
        _claim(pairs, keys, self._live)
        _claim(pairs, keys, self._imported if is_ours else self._past)
        # The same import may once have put an item in another file, or have kept its store's own wording.
        earlier = {
            item: _item_key(item, item.own_words) for item in items if item.own_words and item not in pairs
        }
        _claim(pairs, earlier, self._imported)
        for tried in (keys, earlier):
            left = (item for item in tried if item not in pairs and not item.location.person)
            _claim(pairs, {item: tried[item]._replace(place=_ANYWHERE) for item in left}, self._imported)
        claimed = set(pairs.values())
        for item in (item for item in items if self._files and not is_ours and item not in pairs):
            file = self._files.get(entry_id := first_id(item.text))
            if file and _place(locate(file)) == keys[item].place and entry_id not in claimed:
                pairs[item] = entry_id
        return pairs


def import_note(paths: Iterable[Path], target: str = "") -> str:
    """How the history describes an import."""
    return "from " + ", ".join(from_os(str(path)) for path in paths) + (target and f" for {target}")


def imports_of(vault: Vault, path: Path) -> list[int]:
    """The changes in force that imported just this file or folder."""
    note = import_note([path.parent.resolve() / path.name])
    changes = (
        change for change in vault.log(-1, edits_each=0) if change.source == IMPORT and not change.undone
    )
    return [change.id for change in changes if f"{change.note} for ".startswith(f"{note} for ")]


def _claim(pairs: dict[Item, str], keys: dict[Item, _Key], ids: _Ids) -> None:
    claimed = set(pairs.values())
    waiting: dict[_Key, Iterator[str]] = {}
    for item, key in keys.items():
        if item not in pairs and key in ids:
            candidates = waiting.setdefault(key, iter(ids[key]))
            if found := next((name for name in candidates if name not in claimed), None):
                pairs[item] = found
                claimed.add(found)


def same_words(item: Item, entry: Entry) -> bool:
    """Whether an entry still says what an item does."""
    return any(_words(text, item.file) == _words(entry.text, entry.file) for text in item.wordings)


def _entry_key(entry: Entry) -> _Key:
    return _Key(_words(entry.text, entry.file), _place(entry.location), entry.session, entry.chat)


def _item_key(item: Item, text: str) -> _Key:
    fields = item.fields
    return _Key(
        _words(text, item.file), _place(item.location), fields.get("session", ""), fields.get("chat", "")
    )


def _place(location: Location) -> str:
    return "" if location.kind in ("profile", "notes") else location.home


def _words(text: str, file: str) -> str:
    if file == SKILLS and (skill := json_object(text)):
        # A skill whose name was taken came in under another.
        text = json.dumps([skill.get("description"), skill.get("content")])
    # Editors trim line ends and macOS takes accents apart, and neither makes a new memory.
    trimmed = "\n".join(map(str.rstrip, text.split("\n"))) if "\n" in text else text.rstrip()
    return unicodedata.normalize("NFC", trimmed)
