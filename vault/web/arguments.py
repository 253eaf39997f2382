"""What each JSON route accepts, from its path, query and body together."""

from typing import Annotated, Literal

import msgspec

from vault.entries.location import MEMORY

Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
PageSize = Annotated[int, msgspec.Meta(ge=0, le=1_000)]
Order = Literal["newest", "file", "importance", "hits"]


class Nothing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """No arguments. A misspelt one is refused, here and in every subclass."""


class Live(Nothing, frozen=True):
    """The revision that the page has."""

    seen: Number = 0


class Listing(Nothing, frozen=True):
    """One page of entries. With `q` they come best first, and `order` plays no part."""

    q: str = ""
    file: str = ""
    tag: str = ""
    owner: Literal["", "human", "auto"] = ""
    archived: bool = False
    order: Order = "newest"
    offset: Number = 0
    limit: PageSize = 50


class Named(Nothing, frozen=True):
    """An entry or a skill."""

    id: str


class Numbered(Nothing, frozen=True):
    """A review."""

    id: Number


class Addition(Nothing, frozen=True):
    """The arguments of `Vault.add`."""

    text: str
    file: str = MEMORY
    importance: int | None = None
    tags: list[str] | None = None
    title: str | None = None
    pinned: bool | None = None


class Removal(Named, frozen=True):
    """An entry, as long as its text is still `expect`."""

    expect: str | None = None


class Update(Removal, frozen=True):
    """The arguments of `Vault.update`."""

    text: str | None = None
    file: str | None = None
    importance: int | None = None
    tags: list[str] | None = None
    title: str | None = None
    pinned: bool | None = None


class Opening(Nothing, frozen=True):
    """The project file whose folder a session would start in, and how many left-out entries to list."""

    project: str = ""
    limit: PageSize = 50


class Question(Nothing, frozen=True):
    """A message to try recall with."""

    message: str
    project: str = ""


class Page(Nothing, frozen=True):
    """The first few of a list."""

    limit: PageSize = 30


class Log(Page, frozen=True):
    """One page of the history, or of one entry's."""

    entry: str = ""
    before: Number = 0


class Undo(Numbered, frozen=True):
    """A change, or just its edit to one entry."""

    entry: str = ""


class TurnSearch(Page, frozen=True, kw_only=True):
    """Turns that match `q`."""

    q: str


class Turns(Page, frozen=True, kw_only=True):
    """The turns of one session."""

    session: str
