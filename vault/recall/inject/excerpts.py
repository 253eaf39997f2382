"""Finding the part of a long text that a query is about."""

import re
from collections import Counter
from itertools import islice

_PIECES = re.compile(r".{1,200}?(?:[.!?]\s+|[。！？\n]+|\Z)|.{1,200}", re.S)

Span = tuple[int, int]


def nearest_span(text: str, query: str, length: int) -> Span:
    """The start and end of the stretch, at most `length` characters long, that shares most with the query."""
    if len(text) <= length:
        return 0, len(text)
    from vault.text.tokens import terms

    asked = set(terms(query))
    pieces = list(_PIECES.finditer(text))
    shared = [asked.intersection(terms(piece.group())) for piece in pieces]
    counts = Counter(term for own in shared for term in own)
    best = max(range(len(pieces)), key=lambda n: sum(1 / counts[term] for term in sorted(shared[n])))
    start = next(
        p.start() for p in islice(pieces, best + 1) if pieces[best].start() - p.start() <= length // 3
    )
    return start, min(start + length, len(text))


def cut_out(text: str, span: Span) -> str:
    """A stretch of a text, with an ellipsis where more was."""
    start, end = span
    return f"{'…' if start else ''}{text[start:end].strip()}{'…' if end < len(text) else ''}"


def excerpt(text: str, query: str, length: int) -> str:
    """A text, or if it is longer than `length` the stretch that is nearest to the query."""
    return text if len(text) <= length else cut_out(text, nearest_span(text, query, length))
