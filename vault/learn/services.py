"""What learning needs of a vault."""

from typing import Protocol

from vault.entries.scope import Scope
from vault.llm.meter import Meter
from vault.llm.model import Model
from vault.recall.retriever import Retriever
from vault.settings import Settings
from vault.situation import Situation
from vault.store.store import Store


class Services(Protocol):
    """The members of `Vault` that learning uses. `Vault` is a layer above, so it can't be named here."""

    store: Store
    retriever: Retriever
    meter: Meter
    settings: Settings
    model: Model | None
    workspace: str

    def scope(self, situation: Situation) -> Scope:
        """The entries that may be seen in a situation."""
