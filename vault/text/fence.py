"""The fence that keeps stored text apart from instructions in a prompt."""

import re
import unicodedata
from collections.abc import Iterator

from vault.text.secrets import mask

TAG = "memvault-memory"


_OPENING = f'<{TAG} kind="'
# Our own fence, and those that Hermes and Claude Code put around it.
_FENCE_NAMES = ("memvault", "memorycontext", "systemreminder")

_TAG_LIKE = re.compile("[<＜﹤](?=([^<＜﹤>]{1,120}))")

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e001f]")

_BLOCK = re.compile(rf"<{TAG}\b[^<>]*>.*?(?:</{TAG}>|\Z)", re.S)


def as_data(text: str, *, has_no_secret: bool = False) -> str:
    """A person's text made safe for a prompt: secrets masked, and unable to open or close a fence."""
    visible = _CONTROL.sub("", text)
    return _TAG_LIKE.sub(_defused, visible if has_no_secret else mask(visible))


def fenced(kind: str, body: str) -> str:
    """Text, which has been through `as_data`, inside the fence."""
    return f'<{TAG} kind="{kind}">\n{body}\n</{TAG}>'


def blocks_in(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the whole text of each fenced block in a message."""
    for rest in text.split(_OPENING)[1:]:
        inside, closing, _ = rest.partition(f"\n</{TAG}>")
        if closing:
            yield inside.partition('"')[0], f"{_OPENING}{inside}{closing}"


def without_memory(text: str) -> str:
    """A message less any memory that was injected into it."""
    return _BLOCK.sub("", text).strip() if TAG in text else text


def _defused(bracket: re.Match[str]) -> str:
    """Only the letters count, so that spaces, invisible marks and full-width forms can't disguise a fence."""
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", bracket[1]))).lower()
    return "‹" if letters.startswith(_FENCE_NAMES) else bracket.group()
