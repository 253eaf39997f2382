"""What a model can still see of memory, worked out from its messages alone.

Nothing is kept between steps, so the answer is right after a resume, a compaction or a restart.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.recall.inject.entry_text import dispute_note, with_id
from vault.recall.inject.selection import excerpt
from vault.store.store import Store
from vault.text.fence import SEPARATOR, TAG, as_data
from vault.text.secrets import MASK
from vault.tools.result import DETAILS, FORGOTTEN, KIND

_WITH_ID = re.compile(r"\[([^\]\s]{1,64})\] ")
_TITLE, _HEADING = re.compile(r"\A# .*\n"), re.compile(r"\A##+ .*\n")
_BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+", re.M)
_DISPUTED, _EXCERPT = "\n(Disputed: ", "\n(An excerpt; "
_GIST_CHARS = 200  # every excerpt is longer


class Shown:
    """Holds the id of each entry that the model sees as it is now.

    `messages` are in order. `host_entries` are those that the host itself has put in its prompt. An entry of
    which only an excerpt was shown counts if that holds the part nearest to `query`.
    """

    def __init__(
        self,
        store: Store,
        disputes: Mapping[str, str],
        messages: Iterable[str],
        host_entries: Iterable[str] = (),
        query: str = "",
    ) -> None:
        self.has_opener = False
        self._store = store
        self._disputes = disputes
        self._query = query
        self._by_id: dict[str, str] = {}  # the latest version shown
        self._nameless = set(host_entries)  # an opener gives no ids
        # The host shows a file of headings and bullets as one entry, where we see many.
        self._outline = _BULLET.sub("", "\n".join(["", *(t for t in self._nameless if "\n" in t), ""]))
        for kind, body in (block for message in messages for block in _blocks(message)):
            if kind == "opener":
                self._read_opener(body)
            else:
                self._read_parts(body, has_details=kind == KIND)
        self._has_masks = any(MASK in text or "‹" in text for text in self._nameless)

    def __contains__(self, entry_id: object) -> bool:
        entry = self._store.get(str(entry_id))
        return entry is not None and self._is_current(entry)

    def outdated(self, recent: Iterable[Edit]) -> tuple[list[Entry], dict[str, str]]:
        """Entries whose words have changed since they were shown, and those that are gone.

        A gone entry's id comes with the words that it was shown as, if the model was never given the id.
        """
        nameless = {
            e.before.id: e.before.text for e in recent if e.before and self._was_nameless(e.before.text)
        }
        changed, gone = [], {}
        for entry_id in nameless | self._by_id:
            entry = self._store.get(entry_id)
            if entry and not (self._has_words(entry) or self._excerpt_of(entry)):
                changed.append(entry)
            elif not entry and FORGOTTEN not in self._by_id.get(entry_id, ""):
                gone[entry_id] = "" if entry_id in self._by_id else nameless[entry_id]
        return changed, gone

    def _is_current(self, entry: Entry) -> bool:
        if not self._has_words(entry):
            piece = self._excerpt_of(entry)
            return bool(piece) and excerpt(as_data(entry.text), self._query, _GIST_CHARS).strip("…") in piece
        if entry.id not in self._disputes:
            return True
        note = as_data(dispute_note(self._disputes[entry.id]))
        return note in self._by_id.get(entry.id, "") or as_data(entry.text) + note in self._nameless

    def _has_words(self, entry: Entry) -> bool:
        if (part := self._by_id.get(entry.id)) is None:
            return self._was_nameless(entry.text)
        words = part.partition(_DISPUTED)[0]
        # Masking is most of the cost of a long session's step, and few entries need it.
        return with_id(entry) in (words, part) or as_data(with_id(entry)) in (words, part)

    def _excerpt_of(self, entry: Entry) -> str:
        """The excerpt that was shown last, if the entry still says that."""
        words = self._by_id.get(entry.id, "").partition(_DISPUTED)[0].partition(_EXCERPT)[0]
        if len(words) < _GIST_CHARS:
            return ""
        piece = words.removeprefix(as_data(with_id(entry, "")))
        return piece if "…" in (piece[:1], piece[-1:]) and piece.strip("…") in as_data(entry.text) else ""

    def _was_nameless(self, text: str) -> bool:
        if text in self._nameless or f"\n{text}\n" in self._outline:
            return True
        return self._has_masks and as_data(text) in self._nameless

    def _read_opener(self, body: str) -> None:
        self.has_opener = True
        parts = body.split(SEPARATOR)
        # Whether a first line is a heading, or a last paragraph the footer, can't be told: both readings count.
        for part in [*parts, parts[-1].rpartition("\n\n")[0]]:
            under_title = _TITLE.sub("", part)
            for text in (part, under_title, _HEADING.sub("", under_title)):
                self._nameless |= {text, text.partition(_DISPUTED)[0]}

    def _read_parts(self, body: str, *, has_details: bool) -> None:
        for part in body.split(SEPARATOR):
            if named := _WITH_ID.match(part):
                self._by_id[named[1]] = (has_details and part.rpartition(DETAILS)[0]) or part


def _blocks(message: str) -> Iterator[tuple[str, str]]:
    """The kind and the body of each fenced block."""
    for rest in message.split(f'<{TAG} kind="')[1:]:
        inside, closed, _ = rest.partition(f"\n</{TAG}>")
        if closed:
            yield inside.partition('"')[0], inside.partition("\n\n")[2]
