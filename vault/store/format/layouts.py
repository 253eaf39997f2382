"""Deciding whether the top of a file is one entry or an outline of headings and bullets, and how far that goes."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vault.store.format.blocks import BULLET, SEPARATOR_LINE, looks_like_outline, read_blocks
from vault.store.format.document import Document, Layout
from vault.store.format.outline import Outline

_ENDS_IN_A_LIST = re.compile(r"(?:[ \t]|[-*+][ \t]|\d{1,9}[.)][ \t])")
_ALIKE = 70
_COMPARED_CHARS = 2_000


class Past(NamedTuple):
    """What is known of the time before a file changed."""

    is_known: Callable[[str], bool]  # whether a text was an entry
    blocks: Collection[str] = ()  # the texts that were blocks of this file's outline
    outline: Outline | None = None  # that outline, if it is still at hand
    below: Sequence[str] = ()  # the texts of its other entries, in order
    loose: Collection[int] = ()  # as `Document.loose` gives them
    is_described: Callable[[str], bool] | None = None  # whether a sidecar that came has a text's record


def most_alike(text: str, others: Sequence[str], least: int = _ALIKE) -> str:
    """The one of `others` that a text is most likely a small edit of, if any."""
    if not others:
        return ""
    from rapidfuzz import fuzz, process

    found = process.extractOne(
        text, others, scorer=fuzz.ratio, processor=lambda each: each[:_COMPARED_CHARS], score_cutoff=least
    )
    return found[0] if found else ""


def with_layout(document: Document, layout: Layout, past: Past | None, sections: int | None) -> Document:
    """A document that is split at every separator, with its outline read if it has one.

    `sections` is how many entries are below the outline, if the file is as it was recorded.
    """
    is_known = past.is_known if past else None
    head, has_separators = document.texts[0], len(document.sections) > 1
    looks_so = looks_like_outline(head)
    whole = replace(document, layout="whole" if looks_so else "")
    if layout == "whole" and (not past or has_separators or most_alike(head, past.below[:1])):
        return whole
    if sections is not None:
        parts = max(len(document.sections) - sections, 1) if layout == "outline" else 1
    elif layout == "outline":
        parts = _parts_with_old_blocks(document, past)
    else:
        parts = _parts_of_one_list(document, past) if looks_so and not layout else 1
    if layout != "outline" and not (
        looks_so and (parts > 1 or _is_newly_an_outline(head, layout, has_separators))
    ):
        return whole
    if is_known and is_known(head) and (layout != "outline" or (has_separators and "\n" in head)):
        return whole
    outlined = _outlined(document, parts, past)
    if parts > 1 and any(map(SEPARATOR_LINE.search, outlined.texts)):  # as in the middle of a code fence
        outlined = _outlined(document, parts := 1, past)
    texts = outlined.texts[: len(outlined.texts) - len(document.texts) + parts]
    # What was an outline and no longer looks like one has been replaced, unless its blocks are still there.
    if is_known and not looks_so and texts not in ([], [head]) and not any(map(is_known, texts)):
        return whole
    return outlined


def _outlined(document: Document, parts: int, past: Past | None) -> Document:
    gaps, sections = document.gaps, document.sections
    head = "".join(gap + section for gap, section in zip(gaps[:parts], sections[:parts], strict=True))
    below = replace(document, gaps=["", *gaps[parts:]], sections=["", *sections[parts:]])
    return replace(below, outline=past.outline if past else None).with_outline(head)


def _is_newly_an_outline(head: str, layout: Layout, has_separators: bool) -> bool:
    """Between separators, or where it was one entry, a heading and a few bullets are more likely still one."""
    return not (layout or has_separators) or looks_like_outline(head, beyond_doubt=True)


def _parts_of_one_list(document: Document, past: Past | None) -> int:
    """How many parts of a new file belong together, as a `§` between two bullets under a heading ends no list."""
    texts, parts = document.texts, 1
    while (
        parts < len(texts)
        and texts[0].startswith("#")
        and _ENDS_IN_A_LIST.match(texts[parts - 1].rpartition("\n")[2])
        and BULLET.match(texts[parts])
        and not (past and past.is_known(texts[parts]))
    ):
        parts += 1
    return parts


def _parts_with_old_blocks(document: Document, past: Past | None) -> int:
    """How many parts an outline now spans. What is only added below it, as by Hermes, is no part of it."""
    if past is None:
        return _parts_of_one_list(document, past)
    parts, below = 1, set(past.below).difference(past.blocks)
    for number, text in enumerate(document.texts[1:], 2):
        if (past.is_known(text) and text not in past.blocks) or _holds_any(text, below):
            break
        if any(
            past.is_known(block.text) and (not past.blocks or block.text in past.blocks)
            for block in read_blocks(text)[0]
        ):
            parts = number
    return parts


def _holds_any(text: str, entries: Collection[str]) -> bool:
    """Whether a part opens with a heading and holds one of these entries."""
    lines = text.split("\n")
    return text.startswith("#") and any(each in entries for each in (*lines, "\n".join(lines[1:]).strip()))
