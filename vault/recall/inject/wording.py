"""How an entry is worded for a model: masked, with its id, and with what the model should know about it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING

import msgspec

from vault.entries.change import ADOPTION, EDITOR, HERMES
from vault.entries.entry import Entry
from vault.entries.location import MEMORY, USER
from vault.recall.inject.excerpts import Span, cut_out, nearest_span
from vault.situation import Situation
from vault.store.format.blocks import JOINT
from vault.text.dates import day_of
from vault.text.digest import text_digest
from vault.text.fence import as_data
from vault.text.secrets import mask

if TYPE_CHECKING:
    from vault.store.store import Store

IMPORTED, TOOL = "import", "tool"
# A pin makes such an entry a person's to keep, but not their words.
_NOT_THE_USERS = ("learn", TOOL, "consolidate", IMPORTED, HERMES)
_OLD_DAYS = 30
_DISPUTE_CHARS = 300


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a model is told about one entry."""

    text: str
    entry_id: str = ""
    version: str = ""  # `Wording.version` of the entry; empty if the model is told that it is gone
    dispute: str = ""  # a digest of the dispute that is mentioned
    span: Span | None = None  # of an excerpt
    is_own: bool = False


@dataclass(frozen=True)
class Wording:
    """Words entries for one situation. `disputes` holds the newer text, if any, that a review sets against each."""

    today: datetime.date
    timezone: str = ""
    disputes: Mapping[str, str] = field(default_factory=dict)
    is_shared_with_hermes: bool = False

    @classmethod
    def of(cls, store: "Store", situation: Situation) -> "Wording":
        """The wording for a store as of its last refresh."""
        edits = (edit for review in store.reviews() if review.kind == "conflict" for edit in review.edits)
        disputes = {edit.before.id: edit.after.text if edit.after else "" for edit in edits if edit.before}
        return cls(situation.today, situation.timezone, disputes, store.is_shared_with_hermes)

    def is_own(self, entry: Entry) -> bool:
        """Whether the user surely wrote the entry. Hermes's writes look like hand edits, so those are in doubt."""
        may_be_hermes = self.is_shared_with_hermes and entry.file in (USER, MEMORY)
        if entry.source in _NOT_THE_USERS or (may_be_hermes and entry.source in (EDITOR, ADOPTION)):
            return False
        return entry.owner == "human" and entry.location.kind not in ("linked", "person")

    def version(self, entry: Entry) -> str:
        """A digest that changes when a model that has seen the entry should see it again."""
        return text_digest(f"{label(entry)}\n{entry.text}\n{entry.until}{entry.has_ended(self.today)}")[:8]

    def dispute(self, entry: Entry) -> str:
        """A digest of what is set against the entry; empty if nothing is."""
        return text_digest(self.disputes[entry.id])[:8] if entry.id in self.disputes else ""

    def part(
        self,
        entry: Entry,
        query: str = "",
        limit: int | None = None,
        *,
        span: Span | None = None,
        beside: Sequence[Entry] = (),
        lead: str | None = None,
    ) -> Part:
        """An entry, or its stretch in `span`, or the `limit` characters of it that are nearest to the query.

        `beside` are the entries shown with it. `lead` replaces its id and headings, and is not masked.
        """
        # Masking comes first: a secret cut in two would no longer be recognised.
        text = safe_text(entry)
        span = span or (nearest_span(text, query, limit) if limit is not None else None)
        span = None if span and span[0] == 0 and span[1] >= len(text) else span
        if lead is None:
            lead = f"[{entry.id}] " + as_data(f"{label(entry).rstrip(':：')}: " if label(entry) else "")
        after = as_data(self._dates(entry, beside) + self._dispute_note(entry))
        shown = f"{lead}{cut_out(text, span) if span else text}{after}"
        # The pieces are safe, but a fence's name could still begin in one and end in the next.
        shown = as_data(shown, has_no_secret=True)
        return Part(shown, entry.id, self.version(entry), self.dispute(entry), span, self.is_own(entry))

    def _dates(self, entry: Entry, beside: Sequence[Entry]) -> str:
        if entry.until:
            return (
                f" (past: ended {entry.until})" if entry.has_ended(self.today) else f" (until {entry.until})"
            )
        if entry.date or not entry.updated:
            return ""
        day = day_of(entry.updated, self.timezone)
        if rivals := [other for other in beside if _are_rivals(entry, other)]:
            is_newest = all(other.updated < entry.updated for other in rivals)
            return f" (noted {day}{', the later one' if is_newest else ''})"
        # An adopted or a linked entry's time is only when we first saw it.
        is_known = entry.source not in (ADOPTION, HERMES) and entry.location.is_writable
        matters = entry.owner == "auto" or (self.today - day).days > _OLD_DAYS
        return f" (noted {day})" if is_known and matters and not entry.rule else ""

    def _dispute_note(self, entry: Entry) -> str:
        if (newer := self.disputes.get(entry.id)) is None:
            return ""
        suggested = f"a later conversation suggests «{mask(newer)[:_DISPUTE_CHARS]}»"
        return f"\n(Disputed: {suggested if newer else 'it may no longer hold'}.)"


def label(entry: Entry) -> str:
    """The linked file and the headings that an entry is under, and its title, on one line."""
    location = entry.location
    file = "/".join(PurePath(location.name).parts[-2:]) if location.kind == "linked" else ""
    return " ".join(JOINT.join(filter(None, (file, entry.heading, entry.title))).split())


def safe_text(entry: Entry) -> str:
    """An entry's text as data. Under a heading such as "Wifi password", the text itself is the secret."""
    if entry.not_secret:
        return as_data(entry.text, has_no_secret=True)
    lead = f"{label(entry)[-60:].rstrip(':：')}: "
    together = mask(lead + entry.text) if len(lead) > 2 else ""
    return as_data(together.removeprefix(lead) if together.startswith(lead) else entry.text)


def forgotten(entry_id: str, text: str = "") -> Part:
    """Tells a model that an entry is gone; by its opening words too, if it was shown without its id."""
    began = f" It began: {' '.join(as_data(text).split())[:60]}" if text else ""
    return Part(as_data(f"[{entry_id}] (Forgotten; do not rely on it.){began}"), entry_id)


def _are_rivals(one: Entry, other: Entry) -> bool:
    """Whether two entries may settle the same thing, so that the model must be able to tell which is newer."""
    is_doubted = any(a.source == TOOL and b.id in a.links[:1] for a, b in ((one, other), (other, one)))
    has_same_subject = bool(one.subject) and one.subject.casefold() == other.subject.casefold()
    return one.id != other.id and (has_same_subject or is_doubted)
