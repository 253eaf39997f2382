"""What a tool answers. Stored words go inside the fence, masked, and the whole is bounded."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.recall.inject.blocks import Block, block_of, fitting
from vault.recall.inject.wording import Part, Wording
from vault.text.fence import as_data

MAX_CHARS = 16_000
PREVIEW_CHARS = 1_200
_DETAILS_CHARS = 1_000
_ROOM = MAX_CHARS - 1_500  # the rest is for the fence and our own words


class ToolResult(msgspec.Struct, frozen=True):
    """Our own words and a block for the model, and for a program the entries that they are about."""

    message: str
    block: Block = Block("tool")
    entries: Sequence[Entry] = ()
    failed: bool = False

    @property
    def text(self) -> str:
        """What the model reads."""
        return "\n".join(filter(None, (self.message, self.block.text)))


def answer(message: str, parts: Sequence[Part] = (), entries: Sequence[Entry] = ()) -> ToolResult:
    """A result with these parts. The tools' guidance stands in for the notice."""
    return ToolResult(message, block_of("tool", parts).without_notice(), entries)


def as_many_as_fit(parts: Iterable[Part]) -> list[Part]:
    """The leading parts that a result has room for."""
    return fitting(parts, _ROOM)


def preview(entry: Entry, wording: Wording, query: str = "", beside: Sequence[Entry] = ()) -> Part:
    """An entry, or the part of a long one that is nearest to the query, with its details."""
    return detailed(wording.part(entry, query, PREVIEW_CHARS, beside=beside), entry)


def detailed(part: Part, entry: Entry, more: str = "") -> Part:
    """A part followed by a line on its entry's file, owner and labels."""
    details = [entry.file, "written by a person" if entry.owner == "human" else "automatic"]
    details += [f"importance {entry.importance}", "pinned" * entry.pinned, entry.key and f"key {entry.key}"]
    details += [f"tags {', '.join(entry.tags)}" if entry.tags else "", more]
    line = " ".join(as_data("; ".join(filter(None, details))).split())[:_DETAILS_CHARS]
    return replace(part, text=f"{part.text[: _ROOM - 2 * _DETAILS_CHARS]}\n(In {line}.)")
