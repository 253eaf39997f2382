"""Reading what a model proposes, whether its reply is fenced, chatty, cut short or loosely typed."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from vault.entries.validation import tidy_tags
from vault.errors import ModelError
from vault.llm.model import Reply

PLACEHOLDER = "..."  # a weak model copies the form that it was shown, which is no answer
_MAX_READ = 100
_MAX_LABELS = 8
_MAX_LABEL_CHARS = 60
_MAX_CONTEXT_CHARS = 200
_ACTIONS: dict[str, Literal["add", "update", "forget"]] = {
    "add": "add",
    "update": "update",
    "forget": "forget",
    "delete": "forget",
    "remove": "forget",
}
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")


class Operation(msgspec.Struct, frozen=True, kw_only=True):
    """One proposed change. `importance` is `None` if the model gave none."""

    action: Literal["add", "update", "forget"]
    id: str = ""
    text: str = ""
    quote: str = ""
    target: str = ""
    importance: int | None = None
    context: str = ""
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


class Relabelling(msgspec.Struct, frozen=True):
    """New tags and context for an entry that a new fact sheds light on."""

    id: str
    tags: tuple[str, ...]
    context: str


class Proposals(msgspec.Struct, frozen=True):
    """Everything in one reply. Skills are in the shape of `skills.json`."""

    operations: list[Operation]
    related: list[Relabelling]
    skills: list[dict[str, str]]


def read_proposals(reply: Reply) -> Proposals:
    """Whatever is well-formed in a reply. Raises `ModelError` if it neither proposes nor declines."""
    listed = listed_under("operations", reply.text)
    skills = [item for item in listed_under("skills", reply.text) or () if item.get("content") != PLACEHOLDER]
    operations = [operation for item in (listed or [])[:_MAX_READ] if (operation := _operation(item))]
    if not (operations or skills) and (listed != [] or reply.truncated):
        raise unusable(reply)
    related = [
        Relabelling(id_of(item.get("id")), _labels(item.get("tags")), _context(item))
        for item in listed_under("related", reply.text) or ()
    ]
    keys = ("name", "description", "whenToUse", "content")
    shaped = [{key: text for key in keys if (text := text_of(item.get(key)))} for item in skills]
    return Proposals(operations, related, shaped)


def unusable(reply: Reply) -> ModelError:
    """The error for a reply from which nothing can be taken."""
    return ModelError(f"the model's reply was {'cut short' if reply.truncated else 'not the JSON asked for'}")


def listed_under(key: str, reply: str) -> list[dict[str, Any]] | None:
    """The whole objects in the array under `key`, up to where it breaks off; `None` if there is no such array."""
    reply = reply.rpartition("</think>")[2]
    if "<think>" in reply[:100]:
        return None
    found: list[dict[str, Any]] | None = None
    # A chatty reply may show the empty form before it gives its answer.
    for _, opening in zip(range(10), re.finditer(rf'(?<!\\)"{key}"\s*:\s*\[\s*(\]?)', reply), strict=False):
        if opening[1]:
            found = []
        elif items := list(_objects_from(reply, opening.end())):
            return items
        else:
            found = None
    return found


def text_of(value: object) -> str:
    """A string, or lines given as a list, without characters that no file should hold; otherwise empty."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    return _NOT_TEXT.sub("", value).strip() if isinstance(value, str) else ""


def id_of(value: object) -> str:
    """An id, even if it came in brackets or as a number."""
    return str(value) if isinstance(value, int) else text_of(value).strip("[]")


def _objects_from(reply: str, position: int) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    while True:
        try:
            item, position = decoder.raw_decode(reply, position)
        except (ValueError, RecursionError):
            return
        if isinstance(item, dict):
            yield item
        gap = _BETWEEN_ITEMS.match(reply, position)
        position = gap.end() if gap else position


def _operation(item: dict[str, Any]) -> Operation | None:
    action = _ACTIONS.get(text_of(item.get("op") or item.get("action")).lower())
    if action is None or PLACEHOLDER in (item.get("text"), item.get("quote")):
        return None
    links = item.get("links")
    return Operation(
        action=action,
        id=id_of(item.get("id")),
        text=text_of(item.get("text") or item.get("content")),
        quote=text_of(item.get("quote")),
        target=text_of(item.get("target")).lower(),
        importance=_importance(item.get("importance")),
        context=_context(item),
        keywords=_labels(item.get("keywords")),
        tags=_labels(item.get("tags")),
        links=tuple(map(id_of, links)) if isinstance(links, list) else (),
    )


def _importance(value: Any) -> int | None:
    try:
        return min(max(round(float(value)), 1), 10)
    except (TypeError, ValueError, OverflowError):
        return None


def _context(item: dict[str, Any]) -> str:
    return " ".join(text_of(item.get("context")).split())[:_MAX_CONTEXT_CHARS]


def _labels(value: object) -> tuple[str, ...]:
    texts = map(text_of, value if isinstance(value, list) else [value])
    labels = tidy_tags(" ".join(text.split()) for text in texts)
    return tuple(label for label in labels if len(label) <= _MAX_LABEL_CHARS)[:_MAX_LABELS]
