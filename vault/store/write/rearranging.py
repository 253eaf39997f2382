"""Taking back, to the byte, a change that only rearranged a file."""

import re

from msgspec.structs import replace

from vault.entries.change import Arrangement
from vault.store.format import markdown
from vault.store.format.blocks import LINES
from vault.store.format.chapters import MARKER
from vault.store.format.dividing import divided_into
from vault.store.format.document import Document
from vault.store.write.draft import Draft

_LINE = re.compile(rf"(\ufeff?\s*+(?:{MARKER.pattern})*+)(.*\S|)(\s*)", re.S)


def arrangement_of(old: Document, ids: list[str], new: Document, digest: str) -> Arrangement:
    """How to make `old` again out of `new`. It points to the words of lines, and so holds none of an entry's."""
    numbers = {words: number for number, (_, words, _) in enumerate(_lines(new))}
    pieces = (
        piece
        for lead, words, end in _lines(old)
        for piece in (lead, words and numbers.get(words, words), end)
    )
    return Arrangement(digest, tuple(p for p in pieces if p != ""), tuple(ids), old.layout, old.parts_below())


def arrange(draft: Draft, name: str, arrangement: Arrangement) -> None:
    """Put a file into the draft as it was, if its bytes are still those that the change left."""
    recorded = draft.recorder.state.file(name)
    if recorded.digest != arrangement.digest or sorted(recorded.ids) != sorted(arrangement.ids):
        return
    now = draft.read_file(name).document
    lines = _lines(now)
    source = "".join(lines[piece][1] if isinstance(piece, int) else piece for piece in arrangement.pieces)
    entries = list(filter(None, map(draft.get, arrangement.ids)))
    texts = [entry.text for entry in entries]
    document = markdown.parse(source, now.codec, layout=arrangement.layout, sections=arrangement.parts_below)
    document = divided_into(replace(document, is_hermess=now.is_hermess), texts[len(document.frames()) :])
    if document.texts == texts:
        placed = [
            replace(e, heading=heading) for e, heading in zip(entries, document.headings(), strict=True)
        ]
        draft.put_file(name, source.encode(now.codec), document, placed)
        draft.rearranged.add(name)


def _lines(document: Document) -> list[tuple[str, str, str]]:
    """Each line as what leads up to its words, those words, and its end."""
    found = filter(None, map(_LINE.fullmatch, LINES.findall(document.source())))
    return [(line[1], line[2], line[3]) for line in found]
