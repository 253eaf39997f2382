"""What each JSON route accepts, from its path, query and body together."""

import os
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

import msgspec

from vault.entries.details import EntryKind, with_details
from vault.entries.location import MEMORY
from vault.errors import InvalidInput

T = TypeVar("T")

Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
PageSize = Annotated[int, msgspec.Meta(ge=0, le=1_000)]
Order = Literal["newest", "file", "importance", "hits"]


class Nothing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """No arguments. A misspelt one is refused, here and in every subclass."""


class Live(Nothing, frozen=True):
    """The revision that the page has."""

    seen: Number = 0


class Filters(Nothing, frozen=True):
    """Which entries. With `q` they come best first, and `order` plays no part."""

    q: str = ""
    file: str = ""
    kind: Literal["", EntryKind] = ""
    tag: str = ""
    owner: Literal["", "human", "auto"] = ""
    archived: bool = False
    linked: bool = False
    link: str = ""  # the path of one link, or of one linked file
    order: Order = "newest"


class Listing(Filters, frozen=True):
    """One page of entries, and the ids, a line each, of others to send whether or not they pass."""

    offset: Number = 0
    limit: PageSize = 50
    keep: str = ""


class Chosen(Filters, frozen=True, kw_only=True):
    """Some entries, and the filters of the list that shows them."""

    ids: list[str]


class LinkedNote(Nothing, frozen=True):
    """A linked file, and what one of its entries said."""

    link: str
    text: str


class Workspace(Nothing, frozen=True, kw_only=True):
    """A project's folder."""

    workspace: str = ""

    def __post_init__(self) -> None:
        # A page has no current folder, and a slip of the keyboard must not start a project that never applies.
        folder = os.path.expanduser(self.workspace.replace("\0", "?"))  # noqa: PTH111 - unlike pathlib's, these never raise
        if folder and not (os.path.isabs(folder) and os.path.isdir(folder)):  # noqa: PTH112, PTH117
            raise InvalidInput(f"There is no folder {self.workspace[:200]!r}: give its full path.")


class Named(Nothing, frozen=True):
    """An entry or a skill."""

    id: str


class Numbered(Nothing, frozen=True):
    """A review."""

    id: Number


@with_details()
class Addition(Workspace, frozen=True):
    """The arguments of `Vault.add`."""

    text: str
    file: str = MEMORY


class Unchanged(Named, frozen=True):
    """An entry, as long as its text is still `expect`."""

    expect: str | None = None


@with_details()
class Update(Workspace, frozen=True):
    """The arguments of `Vault.update`."""

    id: str
    expect: str | None = None
    seen: dict[Literal["tags", "cues", "guards", "paths"], list[str]] | None = None
    text: str | None = None
    file: str | None = None


class Trial(Nothing, frozen=True):
    """A shell line, and the guards to try it against."""

    command: Annotated[str, msgspec.Meta(max_length=10_000)]
    guards: list[str]


class SelectionUpdate(Workspace, frozen=True):
    """The arguments of `Vault.update_many`."""

    ids: list[str]
    file: str | None = None
    add_tags: list[str] = []
    remove_tags: list[str] = []
    restore: bool = False
    importance: int | None = None


class SelectionRemoval(Nothing, frozen=True):
    """The arguments of `Vault.forget_many`."""

    ids: list[str]
    purge: bool = False


class SkillAddition(Nothing, frozen=True):
    """The arguments of `Skills.add`."""

    name: str
    description: str
    content: str
    when_to_use: str = ""


class SkillRemoval(Named, frozen=True):
    """A skill, as long as its content, or each text that is named, is still as in `expect`."""

    expect: str | dict[str, str] | None = None


class SkillUpdate(SkillRemoval, frozen=True):
    """The arguments of `Skills.update`."""

    description: str | None = None
    when_to_use: str | None = None
    content: str | None = None


class Opening(Nothing, frozen=True):
    """The project file whose folder a session would start in, and which left-out entries to list."""

    project: str = ""
    offset: Number = 0
    limit: PageSize = 50


class Question(Nothing, frozen=True):
    """A message to try recall with, the reply before it, and an entry to ask about."""

    message: str
    project: str = ""
    before: str = ""
    entry: str = ""


class Page(Nothing, frozen=True, kw_only=True):
    """A stretch of a list."""

    offset: Number = 0
    limit: PageSize = 30

    def of(self, items: Sequence[T]) -> Sequence[T]:
        """That stretch of these items."""
        return items[self.offset : self.offset + self.limit]


class Reviews(Page, frozen=True):
    """The waiting reviews, or the rejected ones."""

    rejected: bool = False


class Edits(Page, frozen=True):
    """The edits of one change or review."""

    id: Number


class Log(Nothing, frozen=True):
    """One page of the history: of one entry, of the changes that hold `q`, or up to a day."""

    entry: str = ""
    q: str = ""
    until: str = ""
    before: Number = 0
    limit: PageSize = 30


class Acceptance(Numbered, frozen=True):
    """A review and, if it has two wordings, the id of the one to keep."""

    keep: str = ""


class Undo(Numbered, frozen=True):
    """A change, or just its edit to one entry."""

    entry: str = ""


class TurnSearch(Page, frozen=True):
    """Turns that match `q`."""

    q: str


class Turns(Page, frozen=True):
    """The turns of one session."""

    session: str


class OneSession(Nothing, frozen=True):
    """One session, by its whole id."""

    session: str


class Erasure(OneSession, frozen=True):
    """A session, or one turn of it."""

    turn: str = ""


class Ownership(Named, frozen=True):
    """Whether a gateway's user is the vault's owner."""

    is_owner: bool
