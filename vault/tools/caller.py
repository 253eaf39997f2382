"""Who is calling a tool, and so what they can see and may change."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vault.core import Vault
from vault.entries.entry import Entry
from vault.entries.location import PROJECTS, SKILLS
from vault.entries.scope import Scope
from vault.errors import NotFound
from vault.llm.model import Model
from vault.text.fence import without_memory

# In letters and digits, where a Chinese character counts as two: "forget it" and "忘掉这个" just pass.
_SHORTEST_QUOTE = 8
_REQUEST = re.compile(
    r"\b(?:forget|remember|delet|remov|eras|drop|clear|updat|chang|correct|fix|replac|edit|renam|reword|mov"
    r"|pin|unpin|tag|mark|sav|stor|note|set\b|make|wrong|outdated|no longer|any ?more|actually|important"
    r"|yes\b|go ahead|do it)"
    r"|[忘删刪改换換记記错錯]|更[新正]|去掉|清除|置顶|不再|不对|是的|好的|可以",
    re.I,
)


@dataclass(frozen=True)
class Caller:
    """A session of some host. `said` is what the user has said in the current turn, where the host knows."""

    vault: Vault
    session: str = ""
    workspace: str = ""
    said: Sequence[str] = ()
    model: Model | None = None
    is_subagent: bool = False

    @property
    def folder(self) -> str:
        """The folder that the session works in."""
        return self.workspace or self.vault.workspace

    @cached_property
    def scope(self) -> Scope:
        """The entries that the session may see."""
        self.vault.refresh()
        return self.vault.scope(self.folder, self.session)

    def can_see(self, entry: Entry) -> bool:
        """Whether the entry is in this workspace and session, archived or not."""
        scope = Scope(projects=self.scope.projects, session=self.session, archived=True)
        return entry.file != SKILLS and scope(entry)

    def entry(self, name: str) -> Entry:
        """The entry in reach with this id, start of an id, or key."""
        store = self.vault.store
        self.vault.refresh()
        keyed = [] if store.get(name) else [e for e in store.entries() if e.key == name and self.can_see(e)]
        try:
            entry = max(keyed, key=_nearness) if keyed else store.resolve(name)
        except NotFound:
            entry = None
        if entry is None or not self.can_see(entry):
            raise NotFound(f"There is no entry {name[:40]!r} here: memory_search shows the ids.")
        return entry

    def asked(self, quote: str, about: str) -> bool:
        """Whether the quote is the user's words in this turn, and asks for a change or speaks of this text."""
        from vault.learn.compare import subject_terms

        if not (_REQUEST.search(quote) or subject_terms(quote) & subject_terms(about)):
            return False
        wanted = _letters(quote)
        weight = sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in wanted)
        return weight >= _SHORTEST_QUOTE and any(wanted in _letters(without_memory(t)) for t in self.said)


def _nearness(entry: Entry) -> tuple[bool, bool]:
    return bool(entry.session), entry.file.startswith(PROJECTS)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
