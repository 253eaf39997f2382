"""Which items the vault holds or once held. The history is the only record of earlier imports."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vault.entries.entry import Entry
from vault.entries.location import PROJECTS, SKILLS
from vault.importers.batch import Item
from vault.importers.cleaning import skill_of
from vault.store.store import Store

IMPORT = "import"


class _Key(NamedTuple):
    """What makes two entries the same. Moving between the profile, notes and archive changes nothing."""

    words: str
    file: str
    session: str


_Ids = defaultdict[_Key, dict[str, None]]
_ANY_PROJECT = PROJECTS


class KnownEntries:
    """Pairs items with entries one to one, so that identical twins each need an entry of their own.

    With `again`, only what the vault holds now counts. `note` is that of the import which is under way.
    """

    def __init__(self, store: Store, note: str, *, again: bool) -> None:
        self._live: _Ids = defaultdict(dict)
        self._past: _Ids = defaultdict(dict)
        self._imported: _Ids = defaultdict(dict)
        self._live_ids: set[str] = set()
        self._versions: set[tuple[str, str]] = set()
        self.imported_ids: set[str] = set()
        for entry in (*store.entries(), *store.entries(SKILLS)):
            self.add(entry)
        for change in () if again else store.log():
            # An import that was undone may be run again.
            if change.undone or change.undoes:
                continue
            for entry in (entry for edit in change.edits for entry in (edit.before, edit.after) if entry):
                key = _key(entry.text, entry.file, entry.session)
                self._past[key][entry.id] = None
                self._versions.add((entry.id, entry.text))
                if change.source == IMPORT:
                    self.imported_ids.add(entry.id)
                    self._imported[key][entry.id] = None
                    if change.note == note and entry.file.startswith(PROJECTS):
                        self._imported[key._replace(file=_ANY_PROJECT)][entry.id] = None

    def add(self, entry: Entry) -> None:
        """Count an entry as held."""
        self._live[_key(entry.text, entry.file, entry.session)][entry.id] = None
        self._live_ids.add(entry.id)
        self._versions.add((entry.id, entry.text))

    def pair(self, items: Sequence[Item], *, is_ours: bool) -> dict[Item, str]:
        """The id of the entry that is, or was, each item. A backup brings back what was never imported."""
        pairs = {
            item: item.origin
            for item in (items if is_ours else ())
            if item.origin in self._live_ids and (item.origin, item.text) in self._versions
        }
        keys = {item: _key(item.text, item.file, item.fields.get("session", "")) for item in items}
        _claim(pairs, keys, self._live)
        _claim(pairs, keys, self._imported if is_ours else self._past)
        # Editing a project file's `workspace:` must not make the same import start a second file.
        loose = {
            item: key._replace(file=_ANY_PROJECT)
            for item, key in keys.items()
            if item.file.startswith(PROJECTS)
        }
        _claim(pairs, loose, self._imported)
        return pairs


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
    return _key(item.text, item.file, "").words == _key(entry.text, entry.file, "").words


def _key(text: str, file: str, session: str) -> _Key:
    if file == SKILLS and (skill := skill_of(text)):
        # A skill whose name was taken came in under another.
        text = json.dumps([skill.get("description"), skill.get("content")])
    # Editors trim line ends and macOS takes accents apart, and neither makes a new memory.
    words = unicodedata.normalize("NFC", "\n".join(map(str.rstrip, text.split("\n"))))
    return _Key(words, file if file == SKILLS or file.startswith(PROJECTS) else "", session)
