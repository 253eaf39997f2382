"""Who is calling a tool, and so what they can see and may change."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.entries.scope import Scope
from vault.errors import NotFound
from vault.llm.model import Model
from vault.situation import Situation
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
    """A model at work in some host's session.

    `model` is the one that the host lends. `ask_user` puts a yes-or-no question to the person, where the host
    can, and gives `None` if nobody answered.
    """

    vault: Vault
    situation: Situation
    model: Model | None = None
    ask_user: Callable[[str], bool | None] | None = None

    @cached_property
    def scope(self) -> Scope:
        """The entries that the session may see."""
        self.vault.refresh()
        return self.vault.scope(self.situation)

    def can_see(self, entry: Entry) -> bool:
        """Whether the entry is in this workspace and session, archived or not."""
        return entry.file != SKILLS and replace(self.scope, archived=True)(entry)

    def entry(self, name: str) -> Entry:
        """The entry in reach with this id, start of an id, or key."""
        try:
            return self.vault.get(name, situation=self.situation)
        except NotFound:
            raise NotFound(f"There is no entry {name[:40]!r} here: memory_search shows the ids.") from None

    def asked(self, quote: str, about: str) -> bool:
        """Whether the quote is the user's words in this turn, and asks for a change or speaks of this text."""
        from vault.learn.compare import subject_terms

        if not (_REQUEST.search(quote) or subject_terms(quote) & subject_terms(about)):
            return False
        wanted = _letters(quote)
        weight = sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in wanted)
        return weight >= _SHORTEST_QUOTE and wanted in _letters(without_memory(self.situation.said))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
