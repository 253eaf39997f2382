"""One memory."""

import datetime
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from vault.entries.details import EntryKind
from vault.entries.fields import FIELDS, PRIVATE, Outlives
from vault.entries.location import ARCHIVE, Location, locate
from vault.text.dates import split_date
from vault.text.digest import text_digest, words_digest

Owner = Literal["human", "auto"]
SaidBy = Literal["", "user", "assistant", "attached", "tool"]

# Below this likeness, out of 100, a new text is taken for another statement, and not a rewording.
_REWORDING_LIKENESS = 60
_COMPARED_CHARS = 2_000
_ID_CHARS = 8

_Time = Annotated[float, msgspec.Meta(ge=-(2**53), le=2**53)]


class Occasion(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One time that the user asked for what became a habit."""

    session: str = ""
    time: _Time = 0
    quote: str = ""
    turn: str = ""  # the digest of the turn, as in `Entry.turn`


class Entry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A memory's text, exactly as its file holds it, with what is known about it.

    Times are seconds since the epoch, and 0 for never. Each field is also declared in `fields.py`.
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
    wording_of: str = ""  # the id of the entry that two machines reworded, if this is the second wording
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
    def turns(self) -> set[str]:
        """The digests of the past turns that it came from."""
        return {self.turn, *(occasion.turn for occasion in self.occasions)} - {""}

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

    def reworded(self, text: str, now: float, timezone: str) -> "Entry":
        """The entry with another text, less what held only for the old one. If it had ended, it holds again."""
        if text == self.text:
            return self
        from rapidfuzz import fuzz

        entry = replace(self.without_what_outlives("nothing"), text=text, updated=now).revived(now, timezone)
        if self.kind == "hand-off":  # it is still its session's, and goes when that is erased
            entry = replace(entry, learned_in=self.learned_in)
        # A rewording's cues serve until a model rewrites them; another statement's would mislead meanwhile.
        likeness = fuzz.token_sort_ratio(self.text[:_COMPARED_CHARS], text[:_COMPARED_CHARS])
        return entry if likeness >= _REWORDING_LIKENESS else entry.without_what_outlives("a rewording")

    def revived(self, now: float, timezone: str) -> "Entry":
        """The entry without an end date that has passed in the user's time zone."""
        if not self.until:
            return self
        from vault.text.dates import day_of

        return replace(self, until=None) if self.has_ended(day_of(now, timezone)) else self

    def without_what_outlives(self, outlives: Outlives) -> "Entry":
        """The entry less the fields that outlive only so much, unless a person set them."""
        lapsed = (
            name
            for name, field in FIELDS.items()
            if field.outlives == outlives and not (field.by_hand and getattr(self, field.by_hand))
        )
        return replace(self, **{name: getattr(BLANK, name) for name in lapsed})

    def private_texts(self) -> Iterator[tuple[str, str]]:
        """Each text of the entry that may hold a person's words, after the name of its field."""
        for name in PRIVATE:
            if value := getattr(self, name):
                for item in value if isinstance(value, tuple) else (value,):
                    yield name, item.quote if isinstance(item, Occasion) else item

    def scrubbed(self, scrub: Callable[[str], str]) -> "Entry":
        """The entry with each private text passed through `scrub`. A tag, cue or the like that changes, goes."""
        fields: dict[str, Any] = {}
        for name in {name for name, text in self.private_texts() if scrub(text) != text}:
            value = getattr(self, name)
            if name == "occasions":
                fields[name] = tuple(replace(occasion, quote=scrub(occasion.quote)) for occasion in value)
            elif isinstance(value, tuple):
                fields[name] = tuple(item for item in value if scrub(item) == item)
            else:
                fields[name] = "" if name == "unknown" else scrub(value)  # scrubbed, it might not be JSON
        return replace(self, **fields)

    def as_dict(self) -> dict[str, Any]:
        """Every known field, defaults included, for JSON output."""
        fields = msgspec.structs.asdict(self)
        del fields["unknown"]
        return fields


BLANK = Entry(id="", text="", file="")  # every other field has its default


def first_id(text: str) -> str:
    """The id of the first entry to start with this text."""
    return text_digest(text)[:_ID_CHARS]


def new_id(text: str, is_taken: Callable[[str], bool], attempts: dict[str, int]) -> str:
    """An id drawn from the text, so that copies of a file get the same ids.

    `attempts` remembers how far each text has counted, which keeps a file of identical lines linear.
    """
    candidate = base = first_id(text)
    while is_taken(candidate):
        attempts[base] = attempts.get(base, 0) + 1
        candidate = first_id(f"{base}{attempts[base]}")
    return candidate
