"""One memory, and the names of the files that memories live in."""

import datetime
from typing import Annotated, Any, Literal

import msgspec

from vault.entries.location import OVERFLOW, USER
from vault.text.dates import split_date

Owner = Literal["human", "auto"]

_Time = Annotated[float, msgspec.Meta(ge=-(2**53), le=2**53)]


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
    learned_in: str = ""  # the session in which they were said
    requested: bool = False  # the user asked to have it remembered, so it never decays

    @property
    def date(self) -> datetime.date | None:
        """The date that the text opens with, as in `(2026-05-11) Moved house`."""
        return split_date(self.text)[0]

    @property
    def in_profile(self) -> bool:
        """Whether it is part of the user's profile."""
        return self.file in (USER, USER + OVERFLOW)

    def as_dict(self) -> dict[str, Any]:
        """Every field, defaults included, for JSON output."""
        return msgspec.structs.asdict(self)
