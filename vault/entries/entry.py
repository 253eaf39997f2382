"""One memory."""

import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from vault.entries.location import ARCHIVE, Location, locate
from vault.text.dates import split_date
from vault.text.digest import words_digest

Owner = Literal["human", "auto"]
EntryKind = Literal["rule", "habit", "note", "hand-off"]
SaidBy = Literal["", "user", "assistant", "attached"]

# Below this likeness, out of 100, a new text is taken for another statement, and not a rewording.
_REWORDING_LIKENESS = 60
_COMPARED_CHARS = 2_000

_Time = Annotated[float, msgspec.Meta(ge=-(2**53), le=2**53)]


class Occasion(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One time that the user asked for what became a habit."""

    session: str = ""
    time: _Time = 0
    quote: str = ""
    turn: str = ""  # the digest of the turn, as in `Entry.turn`


class Entry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A memory's text, exactly as its file holds it, with what is known about it.

    Times are seconds since the epoch, and 0 for never.
    """

    id: str
    text: str
    file: str
    owner: Owner = "human"
    importance: Annotated[int, msgspec.Meta(ge=1, le=10)] = 5
    hits: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0
    created: _Time = 0
    updated: _Time = 0
    last_used: _Time = 0
    title: str = ""
    context: str = ""
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    key: str = ""
    pinned: bool = False
    session: str = ""  # the only session that may see it
    heading: str = ""  # the headings and bullets above it, in a file laid out that way
    source: str = ""  # what wrote its text last, such as "cli", "editor", "learn" or "hermes"
    quote: str = ""  # the words that it was learned from
    said_by: SaidBy = ""  # whose words those are; empty if that is not known
    learned_in: str = ""  # the session in which they were said
    requested: bool = False  # the user asked to have it remembered, so it never fades
    turn: str = ""  # the digest of the past turn that it came from, which a purge takes along
    absorbed: tuple[str, ...] = ()  # the ids of entries that were merged into it, likewise
    chat: str = ""  # the group chat in which it was said
    cues: tuple[str, ...] = ()  # short things that would come up when it matters
    cues_by_hand: bool = False  # a person set the cues, so they stay
    described: str = ""  # the `words_digest` of the text for which a model gave `cues`, `rule` and `subject`
    rule: bool = False  # it is a standing rule
    habit: bool = False  # the user keeps asking for it, so it is a default
    kind_by_hand: bool = False  # a person made it a rule, a habit or a note, so no model changes that
    guards: tuple[str, ...] = ()  # the commands before which a rule is shown, such as "git push --force"
    guards_by_hand: bool = False  # a person set the guards, so they stay
    paths: tuple[str, ...] = ()  # globs of the files that it is about
    occasions: tuple[Occasion, ...] = ()  # when a habit was asked for
    personal: bool | None = None  # it is about private life; `None` until that has been judged
    agent: str = ""  # of a hand-off's session
    branch: str = ""  # that a hand-off's work is on
    done: bool = False  # a hand-off's work is finished
    subject: str = ""  # the thing that it settles, such as "employer"
    until: datetime.date | None = None  # the last day on which it holds
    not_secret: bool = False  # a person vouches that this very text only looks like a secret
    archived_from: str = ""  # its file before `ARCHIVE`
    faded: _Time = 0  # when it was archived for want of use
    judged: tuple[str, ...] = ()  # the digests of the pairs with it that consolidation has ruled on
    unknown: str = ""  # a JSON object of its sidecar fields that this release does not know

    @property
    def date(self) -> datetime.date | None:
        """The date that the text opens with, as in `(2026-05-11) Moved house`."""
        return split_date(self.text)[0]

    @property
    def location(self) -> Location:
        """Whose it is, of which project, and whether it is archived."""
        return locate(self.file, self.archived_from)

    @property
    def kind(self) -> EntryKind:
        """Which of the four things that memory holds it is."""
        if self.location.kind == "work":
            return "hand-off"
        return "rule" if self.rule else "habit" if self.habit else "note"

    @property
    def in_profile(self) -> bool:
        """Whether it is a live part of the owner's profile."""
        location = self.location
        return location.kind == "profile" and not location.archived

    @property
    def is_described(self) -> bool:
        """Whether a model has given its cues, subject and `rule` for the words that it has now."""
        return bool(self.described) and self.described == words_digest(self.text)

    def has_ended(self, today: datetime.date) -> bool:
        """Whether its end date has passed."""
        return self.until is not None and self.until < today

    def moved_to(self, file: str) -> "Entry":
        """The entry in another file."""
        if file == self.file:
            return self
        return replace(self, file=file, archived_from=self.location.home if file == ARCHIVE else "", faded=0)

    def reworded(self, text: str) -> "Entry":
        """The entry with another text, less what held only for the old one."""
        if text == self.text:
            return self
        from rapidfuzz import fuzz

        entry = replace(self, text=text, quote="", said_by="", learned_in="", not_secret=False)
        # A rewording's cues serve until a model rewrites them; another statement's would mislead meanwhile.
        if fuzz.token_sort_ratio(self.text[:_COMPARED_CHARS], text[:_COMPARED_CHARS]) >= _REWORDING_LIKENESS:
            return entry
        return replace(
            entry, cues=self.cues if self.cues_by_hand else (), described="", rule=False, subject=""
        )

    def as_dict(self) -> dict[str, Any]:
        """Every known field, defaults included, for JSON output."""
        fields = msgspec.structs.asdict(self)
        del fields["unknown"]
        return fields
