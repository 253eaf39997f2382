"""What a model can still see of memory, so that nothing is given twice and nothing stays out of date."""

import re
from collections.abc import Callable, Iterable

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.recall.inject.excerpts import nearest_span
from vault.recall.inject.wording import Part, Wording, safe_text

_BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+", re.M)
_GIST_CHARS = 200


class Seen:
    """Holds the id of each entry that the model sees as it is now.

    `host_entries` are the texts that the host itself has put in its prompt. An entry of which only an excerpt
    was shown counts if that holds the part nearest to `query`.
    """

    def __init__(
        self, lookup: Callable[[str], Entry | None], wording: Wording, host_entries: Iterable[str], query: str
    ) -> None:
        self._lookup = lookup
        self._wording = wording
        self._query = query
        self._latest: dict[str, Part] = {}
        self._by_host = set(host_entries)
        # The host shows a file of headings and bullets as one entry, where we see many.
        self._outline = _BULLET.sub(
            "", "\n".join(["", *(text for text in self._by_host if "\n" in text), ""])
        )

    def add(self, parts: Iterable[Part]) -> None:
        """Take in more that the model is told."""
        for part in parts:
            known = self._latest.get(part.entry_id)
            has_it_whole = (
                known and not known.span and (known.version, known.dispute) == (part.version, part.dispute)
            )
            if not has_it_whole:
                self._latest[part.entry_id] = part

    def __contains__(self, entry_id: object) -> bool:
        if (entry := self._lookup(str(entry_id))) is None:
            return False
        if self._wording.is_this_sessions(entry):  # it has the turns, or after a compaction the opener
            return True
        if (part := self._latest.get(entry.id)) is None:
            is_whole_story = not (self._wording.dispute(entry) or entry.has_ended(self._wording.today))
            return is_whole_story and self._host_shows(entry.text)
        has_new_dispute = self._wording.dispute(entry) not in ("", part.dispute)
        if has_new_dispute or part.version != self._wording.version(entry):
            return False
        if not part.span:
            return True
        start, end = nearest_span(safe_text(entry), self._query, _GIST_CHARS)
        return part.span[0] <= start and end <= part.span[1]

    def outdated(self, recent: Iterable[Edit]) -> tuple[list[Entry], dict[str, str]]:
        """Entries that have changed since they were shown, and the ids of those that are gone.

        A gone entry's id comes with its text if the host showed it, as the model then never had the id.
        """
        by_host = {e.before.id: e.before.text for e in recent if e.before and self._host_shows(e.before.text)}
        changed, gone = [], {}
        for entry_id in by_host | self._latest:
            entry, part = self._lookup(entry_id), self._latest.get(entry_id)
            if entry is None:
                if part is None or part.version:
                    gone[entry_id] = "" if part else by_host[entry_id]
            elif entry.kind == "hand-off":
                continue  # another session's progress is not worth an interruption
            elif part.version != self._wording.version(entry) if part else not self._host_shows(entry.text):
                changed.append(entry)
        return changed, gone

    def _host_shows(self, text: str) -> bool:
        return text in self._by_host or (len(self._outline) > 1 and f"\n{text}\n" in self._outline)
