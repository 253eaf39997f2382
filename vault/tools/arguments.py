"""What each tool takes. One declaration gives both the schema that a model reads and the check on its call."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from vault.entries.details import with_details
from vault.errors import InvalidInput

_Text = Annotated[str, Meta(min_length=1)]
_Limit = Annotated[int, Meta(ge=1)]
_Offset = Annotated[int, Meta(ge=0)]
_Target = Literal["user", "memory", "project"]

# Names that models guess, many of them from other memory plugins.
_SYNONYMS = {
    "query": ("q", "text", "search", "keyword", "keywords", "question", "content"),
    "content": ("text", "value", "memory", "fact", "note", "entry", "new_content", "new_text"),
    "id": ("entry_id", "memory_id", "key"),
    "target": ("file", "scope"),
    "limit": ("k", "n", "top_k", "max_results", "count"),
    "tags": ("tag", "category"),
    "tag": ("tags", "category"),
    "pinned": ("pin",),
    "quote": ("user_request", "user_quote", "request"),
    "session": ("session_id",),
    "dry_run": ("preview",),
}
_WORDS: dict[str, dict[str, object]] = {
    "importance": {"low": 3, "medium": 5, "normal": 5, "high": 8, "critical": 10},
    "target": {"profile": "user", "notes": "memory", "global": "memory", "workspace": "project"},
}


class Arguments(msgspec.Struct, kw_only=True):
    """No arguments; the base of the rest."""


class MemorySearch(Arguments, kw_only=True):
    query: _Text
    limit: _Limit = 6
    target: _Target | UnsetType = UNSET
    tag: str = ""
    mode: Literal["hybrid", "keyword", "semantic"] = "hybrid"
    archived: bool = False


class MemoryList(Arguments, kw_only=True):
    target: _Target | UnsetType = UNSET
    tag: str = ""
    limit: _Limit = 20
    offset: _Offset = 0


class MemoryGet(Arguments, kw_only=True):
    id: _Text
    offset: _Offset = 0


DETAILS = ("importance", "tags", "title", "pinned", "until")  # those of an entry's that a model may give


@with_details(*DETAILS, absent=UNSET)
class AddOrUpdate(Arguments, kw_only=True):
    target: _Target | UnsetType = UNSET
    quote: str = ""


class MemoryAdd(AddOrUpdate, kw_only=True):
    content: _Text
    key: str = ""
    subject: str = ""


class MemoryUpdate(AddOrUpdate, kw_only=True):
    id: _Text
    content: _Text | UnsetType = UNSET


class MemoryForget(Arguments, kw_only=True):
    id: _Text
    quote: str = ""


class MemorySessions(Arguments, kw_only=True):
    query: str = ""
    session: str = ""
    limit: _Limit = 6


class MemoryConsolidate(Arguments, kw_only=True):
    dry_run: bool = False


A = TypeVar("A", bound=Arguments)


def schema(shape: type[Arguments]) -> dict[str, Any]:
    """Plain JSON Schema, with no references, which some providers refuse. Bounds are left to `parse`."""
    described = msgspec.json.schema_components([shape])[1][shape.__name__]
    properties = {
        name: {"type": "string"}
        | {key: item for key, item in field.items() if key in ("type", "enum", "items")}
        for name, field in described["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": described.get("required", [])}


def parse(shape: type[A], given: object) -> A:
    """A model's arguments, checked. An unknown name is refused, since ignoring it would do something else."""
    names = shape.__struct_fields__
    usage = f"It takes {', '.join(names)}." if names else "It takes no arguments."
    if not isinstance(given, dict | None):
        raise InvalidInput(f"The arguments must be a JSON object. {usage}")
    values: dict[str, object] = {}
    for typed, value in (given or {}).items():
        word = snake_case(typed)
        name = word if word in names else next((n for n in names if word in _SYNONYMS.get(n, ())), None)
        if value is None or (value == "" and name != "title"):  # how models leave an argument out
            continue
        if name is None:
            raise InvalidInput(f"There is no argument {word[:40]!r}. {usage}")
        if name == word or name not in values:
            values[name] = _as_meant(name, value)
    try:
        json.dumps(values, ensure_ascii=False).encode()
        return msgspec.convert(values, shape, strict=False)
    except UnicodeError:
        raise InvalidInput("An argument holds half of a character.") from None
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{str(error)[:200]}. {usage}") from None


def snake_case(name: object) -> str:
    """A name in the form that we use, from `topK` or `top-k`."""
    return re.sub("(?<=[a-z])(?=[A-Z])|-", "_", str(name)).lower()


def _as_meant(name: str, value: object) -> object:
    if name in ("query", "tag") and isinstance(value, list):
        return " ".join(map(str, value))
    if name == "id" and type(value) in (int, str):  # an id may be all digits
        return str(value).strip().removeprefix("[").removesuffix("]")
    if not isinstance(value, str):
        return value
    if name == "tags":
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(value, type=list[str])
        return [value]
    word = value.strip().lower().removesuffix(".md")
    return _WORDS[name].get(word, word) if name in _WORDS else value
