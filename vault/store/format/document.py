"""A file as a list of entries, edited so that every other byte stays."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.store.format.blocks import EDGES, JOINT, label_of
from vault.store.format.outline import Frame, Insertion, Outline
from vault.text.saved import unix_lines

T = TypeVar("T")

# How the text before the first separator is read. "whole" marks one entry that only looks like an outline.
Layout = Literal["", "outline", "whole"]
# What was wrong with the file that a document is the mended form of.
Damage = Literal["", "conflict", "formatter"]


class _Way(NamedTuple):
    use_frames: bool = False
    keep_markers: bool = False
    as_blocks: bool = True


# From the edit that changes least to the one that can't go wrong.
_WAYS = (_Way(use_frames=True), _Way(), _Way(keep_markers=True), _Way(keep_markers=True, as_blocks=False))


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


class Document(msgspec.Struct, frozen=True, kw_only=True):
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
    project: Project = Project()
    damage: Damage = ""

    def source(self) -> str:
        """The file's whole text."""
        pieces = [self.lead] * (2 * len(self.sections) + 2)
        pieces[1:-1:2], pieces[2:-1:2], pieces[-1] = self.gaps, self.sections, self.tail
        return "".join(pieces)

    def headings(self) -> list[str]:
        """The heading of each entry."""
        under = [block.heading for block in self.outline.blocks] if self.outline else []
        return under + [""] * (len(self.texts) - len(under))

    def frames(self) -> list[Frame]:
        """What surrounds each entry that is a block; those come first."""
        return self.outline.frames if self.outline else []

    def with_outline(self, head: str) -> "Document":
        """A copy whose first section is `head`, read block by block; without that section if it is blank."""
        head = head.rstrip(EDGES)
        while head.endswith("§") and head[:-1].rstrip(" \t")[-1:] in "\r\n":  # its last block has gone
            head = head[:-1].rstrip(EDGES)
        head, below = head.lstrip(EDGES), [unix_lines(text) for text in self.sections[1:]]
        if not head:
            gaps = ["", *self.gaps[2:]] if below else []
            return replace(self, gaps=gaps, sections=self.sections[1:], texts=below, outline=None, layout="")
        outline = Outline(head + self.newline, self.newline, self.outline)
        texts = [block.text for block in outline.blocks] + below
        return replace(
            self, sections=[head, *self.sections[1:]], texts=texts, outline=outline, layout="outline"
        )

    def edited(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[Insertion]]
    ) -> "Document":
        """A copy with entries replaced, removed (`None`) and inserted before the given positions."""
        new_texts = {at: [insertion.text for insertion in new] for at, new in inserted.items()}
        if not self.outline and any(insertion.frame for new in inserted.values() for insertion in new):
            # Bullets come back into a file that lost them all, and bring their layout with them.
            blank = self._with_sections({}, {0: [""]})
            return replace(
                blank, texts=self.texts, layout="outline", outline=Outline("", self.newline)
            ).edited(replaced, inserted)
        if not self.outline:
            return self._with_sections(replaced, new_texts)
        # Markdown lets a block change how its neighbours are read, so each attempt is read back.
        wanted = splice(self.texts, replaced, new_texts)
        under = splice(
            self.headings(),
            {at: None for at, text in replaced.items() if text is None},
            {at: list(map(self.outline.heading_for, new)) for at, new in inserted.items()},
        )
        for way in _WAYS:
            attempt = self._with_blocks(replaced, inserted, way)
            if attempt.texts == wanted and attempt.headings() == under:
                return attempt
            is_whole = attempt.texts == wanted or sorted(attempt.texts) == sorted(wanted)
            if is_whole and self._keeps_headings(attempt, replaced, inserted, way):
                return attempt
        raise InvalidInput("That would change how the lines around it are read: make this edit in the file.")

    def _keeps_headings(
        self,
        attempt: "Document",
        replaced: Mapping[int, str | None],
        inserted: Mapping[int, Sequence[Insertion]],
        way: _Way,
    ) -> bool:
        """Whether no block came under words that it was not under, and what came back is under its own."""
        assert self.outline
        arrivals = [insertion for new in inserted.values() for insertion in new]
        now = set(zip(attempt.texts, attempt.headings(), strict=True))
        kept = (block for at, block in enumerate(self.outline.blocks) if at not in replaced)
        expected = [(new.text, self.outline.heading_for(new)) for new in arrivals]
        expected += [(block.text, block.heading) for block in kept]
        if way.use_frames and any(new.frame and (new.text, new.heading) not in now for new in arrivals):
            return False
        if not (shifted := [pair for pair in expected if pair not in now]):
            return True
        found: defaultdict[str, set[str]] = defaultdict(set)
        for text, heading in now:
            found[text].add(heading)
        written = [
            *filter(None, replaced.values()),
            *(insertion.text for insertion in arrivals if insertion.frame),
        ]
        parents = {"", *(part for text in written for part in label_of(text).split(JOINT))}
        return all(
            any(set(new.split(JOINT)).difference(heading.split(JOINT)) <= parents for new in found[text])
            for text, heading in shifted
        )

    def _with_sections(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[str]]
    ) -> "Document":
        sections = splice(
            self.sections,
            {at: text and self._as_saved(text) for at, text in replaced.items()},
            {at: [self._as_saved(text) for text in new] for at, new in inserted.items()},
        )
        is_same = self.texts is self.sections and self.newline == "\n"
        texts = sections if is_same or self.outline else splice(self.texts, replaced, inserted)
        # The first section has no gap, and gets one if it stops being the first.
        gaps = splice(
            self.gaps,
            ({0: self.separator} if self.gaps else {})
            | {at: None for at, text in replaced.items() if text is None},
            {at: [self.separator] * len(new) for at, new in inserted.items()},
        )
        gaps[:1] = [""] * bool(gaps)
        return replace(self, texts=texts, sections=sections, gaps=gaps)

    def _with_blocks(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[Insertion]], way: _Way
    ) -> "Document":
        outline = self.outline
        assert outline is not None
        count = len(outline.blocks)
        new_blocks: dict[int, list[Insertion]] = {}
        new_sections: dict[int, list[str]] = {}
        for at, insertions in inserted.items():
            for new in insertions:
                is_block = new.frame or new.heading or not (new.was_section or len(self.sections) > 1)
                if (
                    is_block
                    and way.as_blocks
                    and outline.holds(new.text, new.frame[1] if new.frame else "- ")
                ):
                    new_blocks.setdefault(min(at, count), []).append(new)
                else:
                    new_sections.setdefault(max(at - count, 0) + 1, []).append(new.text)
        blocks = {at: text for at, text in replaced.items() if at < count}
        for at, text in blocks.items():
            if text and not (way.as_blocks and outline.holds(text, outline.blocks[at].marker)):
                blocks[at] = None
                new_sections.setdefault(1, []).append(text)
        head = outline.edited(blocks, new_blocks, use_frames=way.use_frames, keep_markers=way.keep_markers)
        sections = {at - count + 1: text for at, text in replaced.items() if at >= count}
        return self._with_sections(sections, new_sections).with_outline(head)

    def _as_saved(self, text: str) -> str:
        return text if self.newline == "\n" else text.replace("\n", self.newline)
