"""Finding the JSON in a model's reply."""

import json
import re
from typing import Any

_JSON_STARTS_TRIED = 50


def first_json_object(text: str) -> dict[str, Any] | None:
    """The first whole JSON object in a reply, whatever thinking, chat or fences surround it."""
    text = text.rpartition("</think>")[2]
    for _, opening in zip(range(_JSON_STARTS_TRIED), re.finditer(r"\{", text), strict=False):
        try:
            found: dict[str, Any] = json.JSONDecoder().raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        return found
    return None
