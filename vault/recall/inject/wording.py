"""How an entry is worded for a model: masked, with its id, and with what the model should know about it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

import msgspec

from vault.entries.change import ADOPTION, HERMES, HERMES_OR_EDITOR, Review
from vault.entries.entry import Entry
from vault.projects import git, paths
from vault.projects.gone_files import gone_files
from vault.recall.inject.authority import CONSOLIDATED, TOOL, Authority, authority, is_own, may_be_by_hermes
from vault.recall.inject.excerpts import Span, cut_out, nearest_span
from vault.recall.inject.standing import is_rule
from vault.situation import Situation
from vault.store.format.blocks import JOINT
from vault.store.format.labels import own_words
from vault.text.dates import day_of
from vault.text.digest import text_digest
from vault.text.fence import as_data
from vault.text.file_names import file_names_in
from vault.text.secrets import mask

if TYPE_CHECKING:
    from vault.store.store import Store

# Where a block puts an entry: by its authority, with what the user wrote apart from what others wrote for them.
Section = Literal["own rule", "own note", "instruction", "default", "note", "history"]

STAND_IN = "stand-in"  # the source of a hand-off that is made from a past turn, and has no id
_OLD_DAYS = 30
_DISPUTE_CHARS = 300


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a model is told about one entry."""

    text: str
    entry_id: str = ""
    version: str = ""  # `Wording.version` of the entry; empty if the model is told that it is gone
    dispute: str = ""  # a digest of the dispute that is mentioned
    span: Span | None = None  # of an excerpt
    section: Section = "note"


@dataclass(frozen=True)
class Wording:
    """Words entries for one situation. `disputes` holds the newer text, if any, that a review sets against each."""

    today: datetime.date
    timezone: str = ""
    disputes: Mapping[str, str] = field(default_factory=dict, hash=False)
    is_shared_with_hermes: bool = False
    session: str = ""
    workspace: str = ""  # where the files that entries name are looked for

    @classmethod
    def of(cls, store: "Store", situation: Situation) -> "Wording":
        """The wording for a store as of its last refresh."""
        shared = store.is_shared_with_hermes

        def instructs(entry: Entry | None) -> bool:
            return entry is not None and authority(entry, is_shared_with_hermes=shared) == "instruction"

        def is_a_models_alone(review: Review) -> bool:
            """Such a doubt must not weaken a rule, or an agent could lift one by asking to forget it."""
            is_unbacked = not any(instructs(store.get(name)) for name in review.relies_on)
            return review.source in (TOOL, CONSOLIDATED) and is_unbacked

        disputes = {
            edit.before.id: edit.after.text if edit.after else ""
            for review in store.reviews()
            if review.kind == "conflict"
            for edit in review.edits
            if edit.before and not (instructs(edit.before) and is_a_models_alone(review))
        }
        # A gateway's other users are told nothing of the owner's files.
        workspace = "" if situation.person else situation.workspace
        return cls(situation.today, situation.timezone, disputes, shared, situation.session, workspace)

    def authority(self, entry: Entry) -> Authority:
        """Whether an entry is given as an instruction, a default, a note or history."""
        return authority(entry, is_shared_with_hermes=self.is_shared_with_hermes)

    def section(self, entry: Entry) -> Section:
        """Where a block puts an entry.

        What the user wrote may be a rule that was not recognised, so it is a mere note only if they said so.
        """
        given_as = self.authority(entry)
        if not is_own(entry, is_shared_with_hermes=self.is_shared_with_hermes):
            return given_as
        if given_as == "instruction":
            return "own rule"
        return "own note" if given_as == "note" and not entry.kind_by_hand else given_as

    def label(self, entry: Entry) -> str:
        """What stands before or above an entry: the source of a default, its headings and its title."""
        if entry.habit or self.authority(entry) != "default":
            return label(entry)
        if may_be_by_hermes(entry, is_shared_with_hermes=self.is_shared_with_hermes):
            return JOINT.join(filter(None, (f"From Hermes's {entry.location.home}.md", label(entry))))
        return label(entry)

    def is_this_sessions(self, entry: Entry) -> bool:
        """Whether an entry is the hand-off of the very session that it is worded for."""
        return bool(self.session) and entry.learned_in == self.session and entry.kind == "hand-off"

    @lru_cache(maxsize=4_096)  # noqa: B019 - each step asks it of all that the model has seen
    def version(self, entry: Entry) -> str:
        """A digest that changes when a model that has seen the entry should see it again."""
        # An own note's rule holds already, so a model's verdict on it is no news.
        section = self.section(entry)
        standing = section if section in ("instruction", "default") or entry.kind_by_hand else ""
        ending = f"{entry.until}{entry.has_ended(self.today)}"
        return text_digest(f"{label(entry)}\n{entry.text}\n{ending}{standing}")[:8]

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
            above = self.label(entry).rstrip(":：")
            lead = f"[{entry.id}] " + as_data(f"{above}: " if above else "")
        shown = cut_out(text, span) if span else text
        after = as_data(
            self._remark(entry, beside) + self._gone_files(entry, shown) + self._dispute_note(entry)
        )
        shown = f"{lead}{shown}{after}"
        # The pieces are safe, but a fence's name could still begin in one and end in the next.
        shown = as_data(shown, has_no_secret=True)
        if entry.source == STAND_IN:
            return Part(shown, section="history")
        return Part(shown, entry.id, self.version(entry), self.dispute(entry), span, self.section(entry))

    def _remark(self, entry: Entry, beside: Sequence[Entry]) -> str:
        if entry.kind == "hand-off":  # whose text has its date
            own = " (this session, earlier)" if self.is_this_sessions(entry) else ""
            return own + (" (finished)" if entry.done else "")
        if entry.habit and not entry.until and (count := len(entry.occasions)) > 1:
            return f" (asked for {count} times)"
        files = f" (for {', '.join(entry.paths)})" if entry.paths else ""
        return files + self._dates(entry, beside)

    @cached_property
    def _checkout(self) -> str:
        found = git.checkouts(paths.real(self.workspace)) if self.workspace else []
        return found[0].top if found else ""

    def _gone_files(self, entry: Entry, shown: str) -> str:
        names = [] if entry.kind == "hand-off" else file_names_in(" ".join((shown, *entry.paths)))
        if not (names and self._checkout):
            return ""
        gone = gone_files(self.workspace, self._checkout, names)
        fates = [f"{old} is now {new}" if new else f"{old} is gone" for old, new in gone.items()]
        return f" (may be stale: {'; '.join(fates)})" if fates else ""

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
        is_known = entry.source not in (ADOPTION, HERMES, HERMES_OR_EDITOR) and entry.location.is_writable
        matters = entry.owner == "auto" or (self.today - day).days > _OLD_DAYS
        return f" (noted {day})" if is_known and matters and not (entry.habit or is_rule(entry)) else ""

    def _dispute_note(self, entry: Entry) -> str:
        if (newer := self.disputes.get(entry.id)) is None:
            return ""
        suggested = f"a later conversation suggests «{mask(newer)[:_DISPUTE_CHARS]}»"
        return f"\n(Disputed: {suggested if newer else 'it may no longer hold'}.)"


def label(entry: Entry) -> str:
    """The linked file and the headings that an entry is under, and its title, on one line."""
    location = entry.location
    file = "/".join(PurePath(location.name).parts[-2:]) if location.kind == "linked" else ""
    # A default heading, such as Rules, says nothing that the title of the section doesn't.
    heading = own_words(entry.heading) if entry.heading and not file else entry.heading
    return " ".join(JOINT.join(filter(None, (file, heading, entry.title))).split())


def safe_text(entry: Entry) -> str:
    """An entry's text as data. Under a heading such as "Wifi password", the text itself is the secret."""
    return as_data(entry.text, has_no_secret=True) if entry.not_secret else _masked(entry.text, label(entry))


@lru_cache(maxsize=512)  # the same few entries are given again and again, and masking is most of the work
def _masked(text: str, above: str) -> str:
    lead = f"{above[-60:].rstrip(':：')}: "
    together = mask(lead + text) if len(lead) > 2 else ""
    return as_data(together.removeprefix(lead) if together.startswith(lead) else text)


def forgotten(entry_id: str, text: str = "") -> Part:
    """Tells a model that an entry is gone; by its opening words too, if it was shown without its id."""
    began = f" It began: {' '.join(as_data(text).split())[:60]}" if text else ""
    return Part(as_data(f"[{entry_id}] (Forgotten; do not rely on it.){began}"), entry_id)


def _are_rivals(one: Entry, other: Entry) -> bool:
    """Whether two entries may settle the same thing, so that the model must be able to tell which is newer."""
    is_doubted = any(a.source == TOOL and b.id in a.links[:1] for a, b in ((one, other), (other, one)))
    has_same_subject = bool(one.subject) and one.subject.casefold() == other.subject.casefold()
    return one.id != other.id and (has_same_subject or is_doubted)
