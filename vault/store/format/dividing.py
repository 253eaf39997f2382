"""Finding the headings between `§` lines, and the entries that a person typed or moved without a `§`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from vault.store.format.blocks import EDGES, LINES, is_statement
from vault.store.format.chapters import HEADING_LINE, MARKER
from vault.store.format.document import Document
from vault.store.format.labels import topic_of
from vault.store.format.layouts import Past, most_alike
from vault.text.saved import unix_lines

_FENCE = re.compile(r"[ \t]*(```|~~~)")
_MAY_OPEN_A_PART = frozenset("#-*+0123456789")
_ALIKE_LINES = 80
_MOST_MISSING = 200  # past this many, a save is no small edit, and lines are not compared with each
_LONGEST_UNSEEN_LINES = 60  # of an entry that only a sidecar knows, and that shares its section
_UNSEEN = Past(lambda _: False)


class _Stretch(msgspec.Struct):
    """A heading or an entry, as a range of a section's lines."""

    first: int
    last: int
    is_heading: bool = False
    is_known: bool = False
    marker: int = 0  # the length of a bullet that is no part of it
    position: int | None = None  # that it had among the file's entries


class _Section:
    def __init__(self, saved: str) -> None:
        self.saved = saved
        kept = LINES.findall(saved)
        self.lines: list[str] = [line.rstrip("\r\n") for line in kept]
        self._offsets = [0, *accumulate(map(len, kept))]

    def marker(self, line: int) -> int:
        found = MARKER.match(self.lines[line])
        return found.end() if found and self.lines[line][found.end() :].strip(EDGES) else 0

    def text(self, first: int, last: int, marker: int = 0) -> str:
        return "\n".join(self.lines[first:last])[marker:].strip(EDGES)

    def heading(self, line: int) -> str:
        found = HEADING_LINE.fullmatch(self.lines[line])
        return found[2] if found else ""

    def span(self, part: _Stretch) -> "_Cut":
        start = self._offsets[part.first] + part.marker
        text = self.saved[start : self._offsets[part.last]].rstrip(EDGES)
        return _Cut(start + len(text) - len(text.lstrip(EDGES)), start + len(text), part.is_heading)


class _Cut(NamedTuple):
    start: int
    end: int
    is_heading: bool


def divided(document: Document, past: Past = _UNSEEN) -> Document:
    """A document that was split at its separators, with each section divided further where it needs to be."""
    below = document.texts[len(document.frames()) :]
    reading = _Division(below, past, only_known=document.is_hermess)
    spans = {}
    for at, text in enumerate(below):
        if ("\n" in text or text[0] in _MAY_OPEN_A_PART) and not reading.is_whole(text):
            section = _Section(document.sections[at + document.first_below])
            spans[at] = list(map(section.span, reading.parts(section)))
    return _with_spans(document, spans)


def divided_into(document: Document, texts: Sequence[str]) -> Document:
    """The same for a file that is known to hold these entries below any outline; undivided if it does not."""
    below = document.texts[len(document.frames()) :]
    spans, done = {}, 0
    for at, text in enumerate(below if below != texts else ()):
        if done < len(texts) and text == texts[done]:
            done += 1
            continue
        section, parts, line = _Section(document.sections[at + document.first_below]), [], 0
        while line < len(section.lines):
            if not section.text(line, line + 1):
                line += 1
                continue
            if part := _holding(section, line, texts[done]) if done < len(texts) else None:
                done += 1
            elif section.heading(line):
                part = _Stretch(line, line + 1, is_heading=True)
            else:
                return document
            parts.append(part)
            line = part.last
        spans[at] = list(map(section.span, parts))
    return _with_spans(document, spans)


def _holding(section: _Section, line: int, text: str) -> _Stretch | None:
    """The part that opens on a line, if it is exactly this text, perhaps after a bullet."""
    last = line + text.count("\n") + 1
    for marker in (0, section.marker(line)) if last <= len(section.lines) else ():
        if section.text(line, last, marker) == text:
            return _Stretch(line, last, is_known=True, marker=marker)
    return None


def _with_spans(document: Document, spans: dict[int, list[_Cut]]) -> Document:
    gaps: list[str] = []
    sections: list[str] = []
    texts, old_texts = document.texts[: len(document.frames())], document.texts[len(document.frames()) :]
    heading_lines, base, done = [], document.first_below, 0
    for at, found in spans.items():
        saved, gap, end = document.sections[at + base], document.gaps[at + base], 0
        if not gap:  # the file's first section has no gap that could hold a bullet
            found[0] = found[0]._replace(start=0)
        if found == [_Cut(0, len(saved), False)]:
            continue
        gaps += document.gaps[done + base : at + base]
        sections += document.sections[done + base : at + base]
        texts += old_texts[done:at]
        for span in found:
            if span.is_heading:
                heading_lines.append(len(sections))
            else:
                texts.append(unix_lines(saved[span.start : span.end]))
            gaps.append(gap + saved[end : span.start])
            sections.append(saved[span.start : span.end])
            gap, end = "", span.end
        done = at + 1
    if not done:
        return document
    return replace(
        document,
        gaps=[*document.gaps[:base], *gaps, *document.gaps[done + base :]],
        sections=[*document.sections[:base], *sections, *document.sections[done + base :]],
        texts=texts + old_texts[done:],
        heading_lines=heading_lines,
        is_divided=True,
        layout=document.layout or "whole",
    )


class _Division:
    """Divides the sections of one changed file, going by the entries that it had."""

    def __init__(self, texts: Sequence[str], past: Past, *, only_known: bool) -> None:
        self._texts, self._past, self._only_known = texts, past, only_known

    def is_whole(self, text: str) -> bool:
        """Whether a section is a known entry."""
        return text in self._previous or self._past.is_known(text)

    def parts(self, section: _Section) -> list[_Stretch]:
        """A section's headings and entries."""
        whole = _Stretch(0, len(section.lines))
        known = {part.first: part for part in self._known_parts(section)}
        if self._only_known:
            parts = list(self._scan(section, known))
            has_nothing_new = all(part.is_known or part.is_heading for part in parts)
            # Headings alone are what a machine that syncs leaves when their last entry has gone.
            return parts if has_nothing_new and (known or self._is_laid_out(section, whole.last)) else [whole]
        body = next((n for n in range(whole.last) if section.lines[n] and not section.heading(n)), whole.last)
        if not known and (old := most_alike(section.text(0, whole.last), self._missing[1])):
            if old.startswith("#") or not 0 < body < whole.last:
                return [whole]
            known = {body: _Stretch(body, whole.last, is_known=True)}
        known |= {part.first: part for part in self._reworded_lines(section, known)}
        if known or self._is_laid_out(section, body):
            return list(self._scan(section, known))
        return [whole]

    def _is_laid_out(self, section: _Section, body: int) -> bool:
        """Whether a section that is all new has real headings, and is not one entry that has a title or comment."""
        lines = section.lines
        headings = [label for n in range(len(lines)) if (label := section.heading(n))]
        if not headings or any(map(_FENCE.match, lines[: body + 1])):
            return False
        if any(map(topic_of, headings)) or (section.heading(len(lines) - 1) and body < len(lines)):
            return True
        if body == len(lines):
            return not is_statement(headings[-1])
        rest = [n for n in range(body, len(lines)) if lines[n].strip() and not section.heading(n)]
        is_simple = len(rest) <= len(headings) or all(map(section.marker, rest))
        return bool(body) and is_simple and (lines[0].startswith("##") or self._has_several_titles)

    def _scan(self, section: _Section, known: dict[int, _Stretch]) -> Iterator[_Stretch]:
        """Go down the lines, of which each either opens a part or goes on with the one above."""
        parts: list[_Stretch] = []
        line, fence = 0, ""
        while line < len(section.lines):
            part = known.get(line) or _Stretch(
                line, line + 1, is_heading=not fence and bool(section.heading(line))
            )
            if section.text(line, line + 1):
                if parts and ((fence and not part.is_known) or self._goes_on(section, parts[-1], part)):
                    parts[-1] = _Stretch(parts[-1].first, part.last, position=part.position)
                else:
                    parts.append(part)
            if part.is_known:
                fence = ""
            elif (found := _FENCE.match(section.lines[line])) and fence in ("", found[1]):
                fence = "" if fence else found[1]
            line = part.last
        for part in parts:
            if not (part.is_known or part.is_heading) and part.last - part.first == 1:
                part.marker = section.marker(part.first)
            yield part

    def _goes_on(self, section: _Section, above: _Stretch, part: _Stretch) -> bool:
        """Whether a part is only the continuation of the entry above it."""
        if above.is_heading or part.is_heading:
            return False
        line, is_bullet = section.lines[part.first], bool(section.marker(part.first))
        is_set_off = part.first > above.last
        if part.is_known and (above.is_known or above.position is not None):
            return self._were_joined(above, part)
        if part.is_known:
            return not (
                is_set_off or is_bullet or section.marker(above.first) or self._is_entry(section, above)
            )
        if self._is_entry(section, part):
            return False
        if line[0].isspace() or section.lines[above.last - 1].rstrip().endswith((":", "：")):
            return True
        if is_set_off:
            return line.startswith(("```", "~~~", "|", ">"))
        return not is_bullet or any(map(section.marker, range(above.first + 1, above.last)))

    def _were_joined(self, above: _Stretch, part: _Stretch) -> bool:
        """Whether a person has just deleted the separator between two entries."""
        at = part.position
        return at is not None and above.position == at - 1 and at not in self._past.loose and not part.marker

    def _is_entry(self, section: _Section, part: _Stretch) -> bool:
        """Whether a line that is new here is an entry of another file."""
        return not section.marker(part.first) and self._past.is_known(section.text(part.first, part.last))

    def _known_parts(self, section: _Section) -> Iterator[_Stretch]:
        line = 0
        while line < len(section.lines):
            part = self._known_at(section, line) if section.text(line, line + 1) else None
            if part:
                yield part
            line = part.last if part else line + 1

    def _known_at(self, section: _Section, line: int) -> _Stretch | None:
        markers = dict.fromkeys((0, section.marker(line)))
        if described := self._past.is_described:
            ends = range(min(line + _LONGEST_UNSEEN_LINES, len(section.lines)), line, -1)
            for last, marker in [*((end, 0) for end in ends), *((line + 1, m) for m in markers if m)]:
                if section.text(last - 1, last) and described(section.text(line, last, marker)):
                    return _Stretch(line, last, is_known=True, marker=marker)
        for marker in markers:
            for text in self._by_first_line.get(section.text(line, line + 1, marker), ()):
                if part := _holding(section, line, text):
                    part.position = self._previous[text]
                    return part
        return None

    def _reworded_lines(self, section: _Section, known: dict[int, _Stretch]) -> Iterator[_Stretch]:
        """The lines that are much like an entry which is no longer in the file."""
        taken = {line for part in known.values() for line in range(part.first, part.last)}
        for line in range(len(section.lines)) if self._missing[0] else ():
            marker = section.marker(line)
            is_free = (
                line not in taken and not section.heading(line) and not section.lines[line][:1].isspace()
            )
            if is_free and (
                old := most_alike(section.text(line, line + 1, marker), self._missing[0], _ALIKE_LINES)
            ):
                marker = 0 if MARKER.match(old) else marker
                yield _Stretch(line, line + 1, is_known=True, marker=marker, position=self._previous[old])

    @cached_property
    def _previous(self) -> dict[str, int]:
        return dict(zip(self._past.below, range(len(self._past.below)), strict=True))

    @cached_property
    def _by_first_line(self) -> dict[str, list[str]]:
        """The previous entries that are no longer a section by themselves, the longest first."""
        found: dict[str, list[str]] = {}
        for text in sorted(self._displaced, key=len, reverse=True):
            found.setdefault(text.partition("\n")[0].strip(EDGES), []).append(text)
        return found

    @cached_property
    def _displaced(self) -> list[str]:
        loose = (self._past.below[at] for at in self._past.loose if at < len(self._past.below))
        return list(self._previous.keys() - set(self._texts) | set(loose))

    @cached_property
    def _missing(self) -> tuple[list[str], list[str]]:
        """The previous entries that the file no longer holds: those of one line, and the others."""
        shared = [text for text in self._texts if "\n" in text or text[0] in _MAY_OPEN_A_PART]
        lines = {line.strip(EDGES) for text in shared for line in text.split("\n")}
        lines |= {line[found.end() :] for line in lines if (found := MARKER.match(line))}
        gone = sorted(t for t in self._displaced if any(ln.strip(EDGES) not in lines for ln in t.split("\n")))
        gone = gone if len(gone) <= _MOST_MISSING else []
        return [text for text in gone if "\n" not in text], [text for text in gone if "\n" in text]

    @cached_property
    def _has_several_titles(self) -> bool:
        return sum(text.startswith("# ") for text in self._texts) > 1
