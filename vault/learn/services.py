"""What learning needs of a vault."""

from typing import TYPE_CHECKING, Protocol

from vault.entries.scope import Scope
from vault.failures import Failures
from vault.links.links import Links
from vault.llm.meter import Meter
from vault.llm.model import Model
from vault.recall.retriever import Retriever
from vault.settings import Settings
from vault.situation import Situation
from vault.store.store import Store

if TYPE_CHECKING:
    from vault.learn.capture.gate import Gate
    from vault.learn.capture.sessions import Sessions
    from vault.projects.apart import Apart
    from vault.session.receipts import Receipts


class Services(Protocol):
    """The members of `Vault` that learning uses. `Vault` is a layer above, so it can't be named here."""

    store: Store
    settings: Settings
    model: Model | None
    workspace: str

    @property
    def retriever(self) -> Retriever:
        """The index, and ranking."""

    @property
    def links(self) -> Links:
        """The Markdown that is read where it lies."""

    @property
    def receipts(self) -> "Receipts":
        """What each session was given."""

    @property
    def apart(self) -> "Apart":
        """Which sessions and projects are kept apart."""

    @property
    def failures(self) -> Failures:
        """What keeps failing on this machine."""

    @property
    def meter(self) -> Meter:
        """The one door to any model."""

    @property
    def sessions(self) -> "Sessions":
        """The turns of past sessions."""

    @property
    def gate(self) -> "Gate":
        """What keeps private words out of every call and file."""

    def scope(self, situation: Situation) -> Scope:
        """The entries that may be seen in a situation."""
