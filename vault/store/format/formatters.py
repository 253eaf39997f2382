"""Finding the separators again after a Markdown formatter has run them into the text.

To Prettier and mdformat, a `§` is part of the block above it. After a table it becomes `| § |`, after a quote
`> §`, and rewrapping puts it in the middle of a line.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from vault.store.format.document import Document

# These patterns are seldom needed, so they are not compiled at start-up.
_SIGN = r"(?m)^[ \t]*+(?P<row>\|[ \t]*+§[ \t|]*+$)|^[ \t]*+(?P<quote>>[> \t]*+§[ \t]*+$)|§"
# What a formatter may add or take away: spacing, the marks of quotes, tables and bullets, and escapes.
_LAYOUT = r"(?m)^[ \t>]*+(?:[-+](?=[ \t])|[ \t|:-]++$)|[\s>|\\*_]"
_SPACING = r"(?m)^[ \t>]++|[\s\\]"
_MARKUP = r"[*_+-]++"
_ONE_CELL = r"(?m)^[ \t]*+\|[ \t]*+([^|\n]*?)[ \t]*+\|[ \t|]*+$"
_QUOTED = r"(?m)^[ \t]*+>[ \t]?"
_BEFORE_A_NUMBER = re.compile(r"\s*+\d")
_HEADINGS = r"(?:#{1,6} .*\n++)++"
_FLATTENED = r"_{70}(?P<end>\r?\n)\s++## (?P<settings>\w+: [^\r\n]*+)"
_SURE_WITHOUT_HISTORY = 3  # so many signs between words of one entry, none before a number as in "§ 12"


def is_reformatted(old: str, new: str) -> bool:
    """Whether two texts differ at most as a formatter makes them: in wrapping, escapes and the choice of marks."""
    return old == new or _without_formatting(old) == _without_formatting(new)


def _without_formatting(text: str) -> str:
    return re.sub(_MARKUP, "-", re.sub(_SPACING, "", text))


def with_front_matter(text: str) -> str:
    """A project file's text, with its front matter back if mdformat has made a rule and a heading of that."""
    if not (found := re.match(_FLATTENED, text)):
        return text
    lines = re.split(r" (?=\w+: )", re.sub(r"\\([^\w\s]|_)", r"\1", found["settings"]))
    return found["end"].join(["---", *lines, "---", text[found.end() :].lstrip("\r\n")])


def with_separators(document: Document, previous: Sequence[str], is_known: Callable[[str], bool]) -> str:
    """The text of a file that is split at lone `§` lines, with the lost separators put back, if it has any.

    An entry that reads like a `previous` one, layout apart, gets that one's exact text.
    """
    damaged = [at for at, text in enumerate(document.texts) if "§" in text and not is_known(text)]
    if not damaged:
        return document.source()
    entries, sections = _Entries(previous, is_known), list(document.sections)
    for at in damaged:
        if len(texts := list(entries.split(document.texts[at]))) > 1:
            sections[at] = "\n\n§\n\n".join(texts).replace("\n", document.newline)
    return replace(document, sections=sections).source()


class _Entries:
    """Splits run-together text into entries, going by those that the file had."""

    def __init__(self, previous: Sequence[str], is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._by_words: defaultdict[str, list[str]] = defaultdict(list)
        for text in reversed(previous):
            self._by_words[re.sub(_LAYOUT, "", text)].append(text)
        self._sign_counts = sorted({text.count("§") for text in previous} | {0}, reverse=True)

    def split(self, text: str) -> Iterator[str]:
        """The entries in one stretch between real separators."""
        signs = list(re.finditer(_SIGN, text))
        runs = list(self._runs(text, signs))
        between = [
            (signs[end - 1], a is not None, b is not None) for (_, end, a), (_, _, b) in pairwise(runs)
        ]
        is_rewrapped = any(above and below for _, above, below in between)
        is_rewrapped |= sum(_is_bare(text, sign) for sign, _, _ in between) >= _SURE_WITHOUT_HISTORY
        first = 0
        for (start, end, known), after in zip(runs, [*between, None], strict=True):
            if after is None or _separates(text, *after, is_rewrapped=is_rewrapped):
                yield known if known is not None and start == first else _piece(text, signs, first, end)
                first = end

    def _runs(self, text: str, signs: Sequence[re.Match[str]]) -> Iterator[tuple[int, int, str | None]]:
        """Ranges of the pieces between signs, each with the entry that it is, if known. An entry may hold signs."""
        start = 0
        while start <= len(signs):
            ends = (start + count + 1 for count in self._sign_counts if start + count <= len(signs))
            found = ((end, self._known(_piece(text, signs, start, end))) for end in ends)
            end, known = next((run for run in found if run[1] is not None), (start + 1, None))
            yield start, end, known
            start = end

    def _known(self, piece: str) -> str | None:
        if alike := self._by_words.get(re.sub(_LAYOUT, "", piece)):
            return alike.pop() if len(alike) > 1 else alike[0]
        if (headed := re.match(_HEADINGS, piece)) and (entry := self._known(piece[headed.end() :])):
            return headed[0] + entry
        return next(filter(self._is_known, (piece, " ".join(piece.split()))), None)


def _separates(text: str, sign: re.Match[str], above: bool, below: bool, *, is_rewrapped: bool) -> bool:
    """Whether a sign was a separator, given whether the texts `above` and `below` it are known entries."""
    if sign["row"] or sign["quote"] or (above and below):
        return True
    is_spaced = text[sign.start() - 1 : sign.start()].isspace()
    return (below and is_spaced) or (_is_bare(text, sign) and (above or is_rewrapped))


def _is_bare(text: str, sign: re.Match[str]) -> bool:
    around = text[sign.start() - 1 : sign.start()] + text[sign.end() : sign.end() + 1]
    return len(around) == 2 and around.isspace() and not _BEFORE_A_NUMBER.match(text, sign.end())


def _piece(text: str, signs: Sequence[re.Match[str]], start: int, end: int) -> str:
    """The text from one sign to a later one, taken out of the table or quote that swallowed it."""
    piece = text[
        signs[start - 1].end() if start else 0 : signs[end - 1].start() if end <= len(signs) else None
    ]
    if not start:
        return piece.strip().removesuffix("\n>")
    sign = signs[start - 1]
    swallowed, gap, rest = piece.partition("\n\n")
    if sign["row"]:
        swallowed = re.sub(_ONE_CELL, r"\1", swallowed)
    elif sign["quote"] or swallowed.count("\n") == len(re.findall(_QUOTED, swallowed)):
        swallowed = re.sub(_QUOTED, "", swallowed)
    return (swallowed + gap + rest).strip()
