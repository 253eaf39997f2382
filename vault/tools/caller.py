"""Who is calling a tool, and so what they can see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.errors import NotFound
from vault.llm.model import Model
from vault.recall.inject.wording import Wording
from vault.situation import Situation

if TYPE_CHECKING:
    from vault.core import Vault


@dataclass(frozen=True)
class Caller:
    """A model at work in some host's session.

    `model` is the one that may read its words. `ask_user` puts a yes-or-no question to the person, where the host
    can, and gives `None` if nobody answered.
    """

    vault: "Vault"
    situation: Situation
    model: Model | None = None
    ask_user: Callable[[str], bool | None] | None = None

    @cached_property
    def scope(self) -> Scope:
        """The entries that the session may see."""
        self.vault.refresh()
        return self.vault.scope(self.situation)

    @property
    def wording(self) -> Wording:
        """How entries are worded for this session, as the vault now stands."""
        return self.vault.wording(self.situation)

    def can_see(self, entry: Entry) -> bool:
        """Whether the entry is in the session's reach, archived or not."""
        return replace(self.scope, archived=True)(entry)

    def entry(self, name: str) -> Entry:
        """The entry in reach with this id, start of an id, or key."""
        try:
            return self.vault.get(name, situation=self.situation)
        except NotFound:
            raise NotFound(f"There is no entry {name[:40]!r} here: memory_search shows the ids.") from None
