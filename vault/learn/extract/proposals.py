"""Reading what a model proposes to store, change or forget."""

from typing import Any, Literal

import msgspec

from vault.learn.reply_fields import PLACEHOLDER, Description, id_of, labels_of, line_of, text_of
from vault.llm.model import Reply
from vault.llm.replies import listed_under, unusable

_MAX_READ = 100
_MAX_CONTEXT_CHARS = 200
_ACTIONS: dict[str, Literal["add", "update", "forget"]] = {
    "add": "add",
    "update": "update",
    "forget": "forget",
    "delete": "forget",
    "remove": "forget",
}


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
    description: Description = Description()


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
    off_the_record: list[str]  # the words by which the user asked that a turn not be saved


def read_proposals(reply: Reply) -> Proposals:
    """Whatever is well-formed in a reply. Raises `ModelError` if it neither proposes nor declines."""
    listed = listed_under("operations", reply.text)
    skills = [item for item in listed_under("skills", reply.text) or () if item.get("content") != PLACEHOLDER]
    operations = [operation for item in (listed or [])[:_MAX_READ] if (operation := _operation(item))]
    unsaved = (text_of(item.get("quote")) for item in listed or () if item.get("op") == "off_record")
    off_the_record = [quote for quote in unsaved if quote not in ("", PLACEHOLDER)]
    if not (operations or skills or off_the_record) and (listed != [] or reply.truncated):
        raise unusable(reply)
    related = [
        Relabelling(id_of(item.get("id")), labels_of(item.get("tags")), _context(item))
        for item in listed_under("related", reply.text) or ()
    ]
    keys = ("name", "description", "whenToUse", "content")
    shaped = [{key: text for key in keys if (text := text_of(item.get(key)))} for item in skills]
    return Proposals(operations, related, shaped, off_the_record)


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
        keywords=labels_of(item.get("keywords")),
        tags=labels_of(item.get("tags")),
        links=tuple(map(id_of, links)) if isinstance(links, list) else (),
        description=Description.read(item),
    )


def _importance(value: Any) -> int | None:
    try:
        return min(max(round(float(value)), 1), 10)
    except (TypeError, ValueError, OverflowError):
        return None


def _context(item: dict[str, Any]) -> str:
    return line_of(item.get("context"), _MAX_CONTEXT_CHARS)
