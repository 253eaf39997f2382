"""A file as a list of entries, edited so that every other byte stays."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.store.format import labels
from vault.store.format.blocks import EDGES, JOINT, label_of
from vault.store.format.chapters import Chapter, Chapters, heading_gap, opened, splice
from vault.store.format.outline import Frame, Insertion, Outline
from vault.store.format.rereading import still_open

# How the text before the first separator is read. "whole" marks one that only looks like an outline.
Layout = Literal["", "outline", "whole"]
# What was wrong with the file that a document is the mended form of.
Damage = Literal["", "conflict", "formatter"]


class _Way(NamedTuple):
    use_frames: bool = False
    keep_markers: bool = False
    as_blocks: bool = True


# From the edit that changes least to the one that can't go wrong.
_WAYS = (_Way(use_frames=True), _Way(), _Way(keep_markers=True), _Way(keep_markers=True, as_blocks=False))


class Document(msgspec.Struct, frozen=True, kw_only=True):
    """The file's text is `lead`, then each gap and section in turn, then `tail`.

    With an `outline`, the first section holds one entry per block; every other section is one entry or one
    heading. A gap holds a separator, unless a person left it out or the section follows a heading.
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
    heading_lines: list[int] = []  # which of the sections below the outline are headings
    is_divided: bool = False  # it may have such headings, or gaps without a separator
    is_hermess: bool = False  # Hermes adds at the end, so no heading reaches past a separator

    @property
    def first_below(self) -> int:
        """The number of the first section that is no outline."""
        return 1 if self.outline else 0

    def source(self) -> str:
        """The file's whole text."""
        pieces = [self.lead] * (2 * len(self.sections) + 2)
        pieces[1:-1:2], pieces[2:-1:2], pieces[-1] = self.gaps, self.sections, self.tail
        return "".join(pieces)

    def headings(self) -> list[str]:
        """The heading of each entry."""
        under = [block.heading for block in self.outline.blocks] if self.outline else []
        for chapter in self.chapters():
            under += [chapter.path] * len(chapter.texts)
        return under

    def heading_levels(self) -> list[tuple[int, str]]:
        """The level and the path of each heading, from the top."""
        above = [(heading.level, heading.path) for heading in self.outline.headings] if self.outline else []
        below = self.chapters()[1:] if self.heading_lines else []
        return above + [(chapter.level, chapter.path) for chapter in below if chapter.path]

    def title(self) -> str:
        """The heading that all the others are under, if there is one and it only names the file."""
        headings = self.heading_levels()
        if not headings or [h for h in headings if h[0] == 1] != headings[:1]:
            return ""
        title = headings[0][1]
        is_an_entry = self.outline and any(
            "#" in block.marker and not block.heading for block in self.outline.blocks[:1]
        )
        is_a_topic = len(headings) == 1 and labels.topic_of(title) and not labels.is_neutral(title)
        return "" if is_an_entry or is_a_topic else title

    def neutral_heading(self) -> str:
        """The heading for an entry that has none. It must not take on the last one's meaning, such as "Never"."""
        paths, title = [path for _, path in self.heading_levels()], self.title()
        own = {path: path.removeprefix(title + JOINT) for path in paths if path != title}
        usable = [path for path, words in own.items() if labels.is_neutral(words)] if own else [title]
        if usable and not (self.outline and self.outline.introduces_a_list(usable[-1])):
            return usable[-1]
        topic: labels.Topic = "notes" if own and all(map(labels.topic_of, own.values())) else "other"
        label = labels.label_for(topic, labels.language_of(own.values(), own.values()))
        return JOINT.join(filter(None, [title, label]))

    def chapters(self) -> list[Chapter]:
        """The entries below the outline, heading by heading."""
        above = still_open(self.outline.headings) if self.outline and not self.is_hermess else []
        chapter = Chapter("", "", {heading.level: heading.path for heading in above if heading.level <= 6})
        chapters, start, done = [], self.first_below, len(self.outline.blocks) if self.outline else 0
        for end in [*(at + self.first_below for at in self.heading_lines), len(self.sections)]:
            chapter.gaps, chapter.sections = self.gaps[start:end], self.sections[start:end]
            chapter.texts = self.texts[done : done + end - start]
            chapters.append(chapter)
            if end < len(self.sections):
                line = self.sections[end]
                chapter = Chapter(self.gaps[end], line, {} if self.is_hermess else opened(chapter.open, line))
            start, done = end + 1, done + end - start
        return chapters

    def with_chapters(self, chapters: Sequence[Chapter]) -> "Document":
        """A copy with these below the outline."""
        base = self.first_below
        gaps, sections, texts = self.gaps[:base], self.sections[:base], self.texts[: len(self.frames())]
        heading_lines = []
        for chapter in chapters:
            if chapter.line:
                heading_lines.append(len(sections) - base)
                gaps.append(chapter.gap or heading_gap(self.separator, self.newline))
                sections.append(chapter.line)
            gaps += chapter.gaps
            sections += chapter.sections
            texts += chapter.texts
        # The first section has no gap, and an outline ends only at a separator.
        gaps[:1] = [""] * bool(gaps)
        if base and gaps[1:] and "§" not in gaps[1]:
            gaps[1] = self.separator
        return replace(
            self,
            gaps=gaps,
            sections=sections,
            texts=texts,
            heading_lines=heading_lines,
            is_divided=self.is_divided or bool(heading_lines),
        )

    def loose(self) -> list[int]:
        """The positions, below the outline, of the entries that a separator alone does not part from the last."""
        positions: list[int] = []
        start = 0
        for chapter in self.chapters() if self.is_divided else ():
            positions += (start + at for at, gap in enumerate(chapter.gaps) if not at or "§" not in gap)
            start += len(chapter.gaps)
        return positions

    def parts_below(self) -> int:
        """How many separators there are below the outline."""
        return sum("§" in gap for gap in self.gaps[1:]) if self.outline else 0

    def as_outline(self) -> "Document":
        """A copy with an empty outline on top, for bullets to go into."""
        gaps = ["", self.separator, *self.gaps[1:]] if self.gaps else [""]
        return replace(
            self,
            gaps=gaps,
            sections=["", *self.sections],
            layout="outline",
            outline=Outline("", self.newline),
        )

    def frames(self) -> list[Frame]:
        """What surrounds each entry that is a block; those come first."""
        return self.outline.frames if self.outline else []

    def with_outline(self, head: str) -> "Document":
        """A copy whose first section is `head`, read block by block; without that section if it is blank."""
        head = head.rstrip(EDGES)
        while head.endswith("§") and head[:-1].rstrip(" \t")[-1:] in "\r\n":  # its last block has gone
            head = head[:-1].rstrip(EDGES)
        head, count = head.lstrip(EDGES), len(self.sections) - 1 - len(self.heading_lines)
        below = self.texts[len(self.texts) - count :]
        if not head:
            gaps = ["", *self.gaps[2:]] if self.gaps[1:] else []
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
        if not self.outline and any(insertion.frame for new in inserted.values() for insertion in new):
            # Bullets come back into a file that lost them all, and bring their layout with them.
            return self.as_outline().edited(replaced, inserted)
        inserted = self.headed(inserted)
        if not self.outline:
            return self._with_sections(replaced, inserted)
        new_texts = {at: [insertion.text for insertion in new] for at, new in inserted.items()}
        # Markdown lets a block change how its neighbours are read, so each attempt is read back.
        wanted = splice(self.texts, replaced, new_texts)
        under = splice(
            self.headings(),
            {at: None for at, text in replaced.items() if text is None},
            {at: [insertion.heading for insertion in new] for at, new in inserted.items()},
        )
        for way in _WAYS:
            attempt = self._with_blocks(replaced, inserted, way)
            if attempt.texts == wanted and attempt.headings() == under:
                return attempt
            is_whole = attempt.texts == wanted or sorted(attempt.texts) == sorted(wanted)
            if is_whole and self._keeps_headings(attempt, replaced, inserted, way):
                return attempt
        raise InvalidInput("That would change how the lines around it are read: make this edit in the file.")

    def headed(self, inserted: Mapping[int, Sequence[Insertion]]) -> Mapping[int, Sequence[Insertion]]:
        """The insertions, each with the heading that it goes under."""
        if not inserted or (self.is_hermess and (not self.outline or len(self.sections) > 1)):
            return inserted
        neutral = self.neutral_heading()
        return {
            at: [i if i.heading or i.frame or i.was_section else i._replace(heading=neutral) for i in new]
            for at, new in inserted.items()
        }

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
        expected = [(new.text, new.heading) for new in arrivals]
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
        # What can't be a block goes below the others, and under the last heading if it has none.
        below = set(attempt.texts[len(attempt.frames()) :])
        shifted = [(text, heading) for text, heading in shifted if heading or text not in below]
        parents = {"", *(part for text in written for part in label_of(text).split(JOINT))}
        return all(
            any(set(new.split(JOINT)).difference(heading.split(JOINT)) <= parents for new in found[text])
            for text, heading in shifted
        )

    def _with_sections(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[Insertion]]
    ) -> "Document":
        """A copy with the entries below the outline edited; the positions count from there."""
        if self.is_hermess:
            inserted = {at: [i._replace(heading="") for i in new] for at, new in inserted.items()}
        restated = {heading.path for heading in self.outline.headings} if self.outline else ()
        editing = Chapters(self.chapters(), self.separator, self.newline)
        return self.with_chapters(editing.edited(replaced, inserted, restated))

    def _with_blocks(
        self, replaced: Mapping[int, str | None], inserted: Mapping[int, Sequence[Insertion]], way: _Way
    ) -> "Document":
        outline = self.outline
        assert outline is not None
        count, chapters = len(outline.blocks), self.chapters()
        new_blocks: dict[int, list[Insertion]] = {}
        new_sections: dict[int, list[Insertion]] = {}
        for at, insertions in inserted.items():
            for new in insertions:
                fits = way.as_blocks and outline.holds(new.text, new.frame[1] if new.frame else "- ")
                if fits and self._belongs_in_the_outline(new, chapters):
                    new_blocks.setdefault(min(at, count), []).append(new)
                else:
                    new_sections.setdefault(max(at - count, 0), []).append(new)
        blocks = {at: text for at, text in replaced.items() if at < count}
        for at, text in blocks.items():
            if text and not (way.as_blocks and outline.holds(text, outline.blocks[at].marker)):
                blocks[at] = None
                new_sections.setdefault(0, []).append(Insertion(text, outline.blocks[at].heading))
        head = outline.edited(blocks, new_blocks, use_frames=way.use_frames, keep_markers=way.keep_markers)
        sections = {at - count: text for at, text in replaced.items() if at >= count}
        return self.with_outline(head)._with_sections(sections, new_sections)

    def _belongs_in_the_outline(self, new: Insertion, chapters: Sequence[Chapter]) -> bool:
        assert self.outline
        if new.frame or new.was_section:
            return bool(new.frame)
        if not new.heading:
            return len(self.sections) == 1
        # A new heading at the outline's end would also cover the entries right below it.
        is_in_the_way = not self.is_hermess and any(
            c.path == new.heading if c.line else c.texts for c in chapters
        )
        return self.outline.has_place_for(new.heading) or not is_in_the_way
