"""A file as a list of entries, edited so that every other byte stays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from vault.errors import InvalidInput
from vault.store.outline import EDGES, Insertion, Outline, unix_lines

T = TypeVar("T")

# How the text before the first separator is read. "whole" marks one entry that only looks like an outline.
Layout = Literal["", "outline", "whole"]


def splice(
    items: Sequence[T], replaced: Mapping[int, T | None], inserted: Mapping[int, Sequence[T]]
) -> list[T]:
    """`items` with some replaced, some removed (`None`), and new ones before the given positions."""
    result: list[T] = []
    done = 0
    for position in sorted({*replaced, *inserted}):
        result += items[done:position]
        result += inserted.get(position, ())
        done = position + (position in replaced)
        if (new := replaced.get(position)) is not None:
            result.append(new)
    result += items[done:]
    return result


@dataclass(slots=True, frozen=True, kw_only=True)
class Document:
    """The file's text is `lead`, then each gap and section in turn, then `tail`.

    With an `outline`, the first section holds one entry per block; every other section is one entry.
    """

    lead: str
    gaps: list[str]
    sections: list[str]
    tail: str
    texts: list[str]
    separator: str
    newline: str = "\n"
    codec: str = "utf-8"
    layout: Layout = ""
    outline: Outline | None = None
    workspace: str = ""

    def source(self) -> str:
        """The file's whole text."""
        pieces = [self.lead] * (2 * len(self.sections) + 2)
        pieces[1:-1:2], pieces[2:-1:2], pieces[-1] = self.gaps, self.sections, self.tail
        return "".join(pieces)

    def headings(self) -> list[str]:
        """The heading of each entry."""
        under = [block.heading for block in self.outline.blocks] if self.outline else []
        return under + [""] * (len(self.texts) - len(under))

    def frame(self, position: int) -> tuple[str, str, str] | None:
        """What surrounds an entry that is a block."""
        return self.outline.frame(position) if self.outline and position < len(self.outline.blocks) else None

    def edited(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[Insertion]]
    ) -> "Document":
        """A copy with entries replaced, removed (`None`) and inserted before the given positions."""
        new_texts = {at: [insertion.text for insertion in new] for at, new in inserted.items()}
        if not self.outline:
            return self._with_sections(replaced, new_texts)
        # Markdown lets a block change how its neighbours are read, so each attempt is read back.
        wanted = Counter(splice(self.texts, replaced, new_texts))
        for cautious in (False, True):
            attempt = self._with_blocks(replaced, inserted, cautious=cautious)
            if Counter(attempt.texts) == wanted:
                return attempt
        raise InvalidInput("That would change how the lines around it are read: make this edit in the file.")

    def _with_sections(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[str]]
    ) -> "Document":
        texts = splice(self.sections if self.outline else self.texts, replaced, inserted)
        sections = splice(
            self.sections,
            {at: text and self._as_saved(text) for at, text in replaced.items()},
            {at: [self._as_saved(text) for text in new] for at, new in inserted.items()},
        )
        gaps = splice(
            [self.separator, *self.gaps[1:]] if self.gaps else [],
            {at: None for at, text in replaced.items() if text is None},
            {at: [self.separator] * len(new) for at, new in inserted.items()},
        )
        return replace(self, texts=texts, sections=sections, gaps=["", *gaps[1:]] if gaps else [])

    def _with_blocks(
        self,
        replaced: Mapping[int, str | None],
        inserted: Mapping[int, Sequence[Insertion]],
        *,
        cautious: bool,
    ) -> "Document":
        outline = self.outline
        assert outline is not None
        count = len(outline.blocks)
        new_blocks: dict[int, list[Insertion]] = {}
        new_sections: dict[int, list[str]] = {}
        for at, insertions in inserted.items():
            for new in insertions:
                in_outline = at < count or (at == count and bool(new.frame or len(self.sections) == 1))
                if (
                    in_outline
                    and not cautious
                    and outline.holds(new.text, new.frame[1] if new.frame else "- ")
                ):
                    new_blocks.setdefault(at, []).append(new)
                else:
                    new_sections.setdefault(max(at - count, 0) + 1, []).append(new.text)
        blocks = {at: text for at, text in replaced.items() if at < count}
        for at, text in blocks.items():
            if text and (cautious or not outline.holds(text, outline.blocks[at].marker)):
                blocks[at] = None
                new_sections.setdefault(1, []).append(text)
        head = outline.edited(blocks, new_blocks, keep_markers=cautious).rstrip(EDGES)
        sections = {at - count + 1: text for at, text in replaced.items() if at >= count}
        edited = self._with_sections(sections, new_sections)
        outline = Outline(head + self.newline, self.newline)
        texts = [block.text for block in outline.blocks] + [unix_lines(text) for text in edited.sections[1:]]
        edited = replace(edited, sections=[head, *edited.sections[1:]], outline=outline, texts=texts)
        if head:
            return edited
        return replace(edited._with_sections({0: None}, {}), texts=texts, outline=None, layout="")

    def _as_saved(self, text: str) -> str:
        return text if self.newline == "\n" else text.replace("\n", self.newline)
