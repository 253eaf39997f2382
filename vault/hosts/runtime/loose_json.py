"""Reading other programs' JSON, which may have any shape, be half written, or hold half an emoji."""

import json
from typing import Any, TypeVar

from msgspec import Raw, ValidationError
from msgspec import json as quick_json

T = TypeVar("T")
NO_DATA = Raw(b"null")


def value_at(data: Any, *keys: str | int) -> Any:
    """The value under these keys in data of any shape, or `None`."""
    for key in keys:
        if isinstance(data, list) and isinstance(key, int):
            data = data[key] if key < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def items_at(data: Any, *keys: str | int) -> list[Any]:
    """The list under these keys; empty if anything else is there."""
    found = value_at(data, *keys)
    return found if isinstance(found, list) else []


def text_of(content: Any) -> str:
    """The text of a message or a result: a string, a list of blocks, or an object that holds either."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of([content.get(key) for key in ("text", "content", "stdout", "stderr")])
    return content if isinstance(content, str) else ""


def parsed(line: bytes) -> Any:
    """A row's data; `None` for one that is half written."""
    try:
        return well_formed(json.loads(line.decode(errors="replace")))
    except (ValueError, RecursionError):
        return None


def data_of(value: Any) -> Any:
    """A value that may have been left undecoded."""
    return parsed(bytes(value)) if isinstance(value, Raw) else value


def decoded(decoder: "quick_json.Decoder[T]", data: bytes | Raw) -> T | None:
    """A row, or a part of one, in the shape that the decoder knows; `None` if it is damaged or has another."""
    try:
        return decoder.decode(data)
    except ValidationError:
        return None
    except (ValueError, RecursionError):
        try:  # the quick decoder refuses half an emoji
            return decoder.decode(quick_json.encode(parsed(bytes(data))))
        except (ValueError, RecursionError):
            return None


def well_formed(data: Any) -> Any:
    """JSON data with each half of an emoji replaced. JavaScript cuts strings there, and no file takes a half."""
    if isinstance(data, dict):
        return {well_formed(key): well_formed(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(well_formed, data))
    if isinstance(data, str):
        return data.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return data
