"""Where each value stands in a JSON or YAML text, so that one can be changed and the rest left as typed."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

_BETWEEN = re.compile(r"[\s,:]*")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_DECODER = json.JSONDecoder()


@dataclass
class ValueSpan:
    """A value. `head` is where its key or dash starts, and `flow` means that it is in brackets."""

    start: int
    end: int
    head: int = 0
    flow: bool = True
    items: dict[Any, "ValueSpan"] = field(default_factory=dict)


class _Loader(yaml.SafeLoader):
    """Reads an application's own tags, such as DSH's `!!js`, as the text that they hold."""


_Loader.add_constructor(None, lambda _loader, node: str(node.value))


def load_yaml(text: str) -> Any:
    """The data in a YAML text."""
    return yaml.load(text, _Loader)


def yaml_spans(text: str) -> ValueSpan:
    """The root of a YAML text that holds a value."""
    root = yaml.compose(text, _Loader)
    assert root
    return _from_node(root, text, 0)


def without_comments(text: str) -> str:
    """JSON with spaces in the place of its comments, so that everything else stays where it is."""
    return _COMMENT.sub(_blank, text)


def as_plain_json(text: str) -> str:
    """The same, also less the commas that end a list or a mapping."""
    return _LAST_COMMA.sub(_blank, without_comments(text))


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0]


def json_spans(text: str, start: int = 0) -> ValueSpan:
    """The first value from `start` on, in a text that is known to be JSON."""
    start = _skip(text, start)
    if text[start] not in "[{":
        return ValueSpan(start, _DECODER.raw_decode(text, start)[1], start)
    items: dict[Any, ValueSpan] = {}
    head = _skip(text, start + 1)
    while text[head] not in "]}":
        key, value_start = _DECODER.raw_decode(text, head) if text[start] == "{" else (len(items), head)
        items[key] = item = json_spans(text, value_start)
        item.head, head = head, _skip(text, item.end)
    return ValueSpan(start, head + 1, start, items=items)


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    assert found
    return found.end()


def _from_node(node: yaml.Node, text: str, head: int) -> ValueSpan:
    span = ValueSpan(node.start_mark.index, node.end_mark.index, head)
    if isinstance(node, yaml.ScalarNode):
        span.end = span.start + len(text[span.start : span.end].rstrip())
        return span
    span.flow = bool(getattr(node, "flow_style", False))
    for position, child in enumerate(node.value):
        key, value = child if isinstance(node, yaml.MappingNode) else (None, child)
        start = (key or value).start_mark.index
        item_head = start if key or span.flow else text.rfind("-", 0, start)
        # An alias is the node that it names, which stands earlier and may even hold it.
        is_alias = value.start_mark.index < max(start, span.start + 1 - bool(key))
        item = ValueSpan(start, start, start) if is_alias else _from_node(value, text, item_head)
        span.items[key.value if key else position] = item
    if not span.flow:  # the parser takes the comments that follow for part of it
        span.end = max(item.end for item in span.items.values())
    return span
