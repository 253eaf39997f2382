"""Two texts compared word by word."""

import re
from typing import Literal

from rapidfuzz.distance import Indel

Piece = tuple[Literal["same", "removed", "added"], str]

# Chinese and Japanese have no spaces, so there each character is a word.
_WORDS = re.compile(r"[^\W\u2e80-\u9fff]+|\s+|.", re.S)
_LONGEST_COMPARED = 20_000  # the comparison is quadratic
_LEAST_IN_COMMON = 0.4  # below it, the few shared words are chance and only get in the way


def word_diff(old: str, new: str) -> list[Piece]:
    """Pieces in reading order. All but the added ones spell `old`, and all but the removed ones `new`."""
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [("same", old)] if old == new else _replaced(old, new)
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    pieces: list[Piece] = []
    removed = added = ""
    for step in Indel.opcodes(before, after):
        was, now = (
            "".join(before[step.src_start : step.src_end]),
            "".join(after[step.dest_start : step.dest_end]),
        )
        # A lone space between two changed words would cut one change into many.
        if step.tag == "equal" and not (was.isspace() and (removed or added)):
            pieces += [*_replaced(removed, added), ("same", was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    pieces += _replaced(removed, added)
    shared = sum(len(text) for kind, text in pieces if kind == "same")
    return pieces if shared >= _LEAST_IN_COMMON * min(len(old), len(new)) else _replaced(old, new)


def _replaced(old: str, new: str) -> list[Piece]:
    both: list[Piece] = [("removed", old), ("added", new)]
    return [piece for piece in both if piece[1]]
