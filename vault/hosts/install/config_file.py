"""Editing another program's JSON or YAML settings in place: comments, order and layout stay."""

import copy
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from vault.errors import UnreadableFile
from vault.hosts.install.value_spans import (
    ValueSpan,
    as_plain_json,
    json_spans,
    load_yaml,
    without_comments,
    yaml_spans,
)
from vault.hosts.runtime.loose_json import value_at
from vault.system.atomic import write_atomically
from vault.text.saved import BOM, newline_of

KeyPath = Sequence[str | int]


class SettingsFile(ABC):
    """A file of settings. Edits are made in memory, until `save`.

    Each edit is read back and compared with what was meant, so an unforeseen layout is refused, never damaged.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            saved = path.read_bytes().decode() if path.exists() else ""
            self._bom = BOM if saved.startswith(BOM) else ""
            self._saved = self._text = saved.removeprefix(BOM)
            self.data = self._load(self._text)
        except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
            raise self._refusal(" ".join(_cause(error).split())) from None
        self._newline = newline_of(self._text)

    def get(self, *keys: str | int) -> Any:
        """The value under these keys, or `None`."""
        return value_at(self.data, *keys)

    @abstractmethod
    def source(self, keys: KeyPath) -> str:
        """An existing value, as it is typed."""

    @abstractmethod
    def retype(self, keys: KeyPath, source: str) -> None:
        """Put this text, which has been read by `source`, in the place of an existing value."""

    @abstractmethod
    def set(self, keys: KeyPath, value: Any) -> None:
        """Set a value, adding what is missing above it."""

    @abstractmethod
    def remove(self, keys: KeyPath) -> None:
        """Remove an existing value."""

    def save(self) -> None:
        """Write the file if it changed. One that is left with nothing in it is deleted."""
        if self._text == self._saved:
            return
        if self._text.strip() in ("", "{}") and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
        else:
            write_atomically(self.path, (self._bom + self._text + self._ending()).encode())
        self._saved = self._text

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    def _load(self, text: str) -> Any:
        return self._parse(text)

    def _ending(self) -> str:
        return ""

    def _copy(self) -> Any:
        return copy.deepcopy(self.data)

    def _with(self, keys: KeyPath, value: Any) -> Any:
        data = self._copy()
        parent, key = value_at(data, *keys[:-1]), keys[-1]
        if isinstance(parent, list) and key == len(parent):
            parent.append(value)
        else:
            parent[key] = value
        return data

    def _take(self, text: str, expected: Any) -> None:
        try:
            is_right = self._load(text) == expected
        except (ValueError, yaml.YAMLError):
            is_right = False
        if not is_right:
            raise self._refusal("its layout can't be edited without changing other settings")
        self._text, self.data = text, expected

    def _refusal(self, cause: str) -> UnreadableFile:
        return UnreadableFile(f"Can't use {self.path}: {cause}. It is left as it is.")


class ConfigFile(SettingsFile):
    """JSON or YAML, whose root is a mapping or a list. JSON may have `comments` where its program allows them."""

    def __init__(
        self, path: Path, root: type[dict[Any, Any]] | type[list[Any]] = dict, *, comments: bool = False
    ) -> None:
        self._root = root
        self._is_json = path.suffix not in (".yml", ".yaml")
        self._has_comments = comments and self._is_json
        super().__init__(path)
        if not isinstance(self.data, root):
            raise self._refusal(f"it should hold a {'list' if root is list else 'mapping'}")

    def source(self, keys: KeyPath) -> str:
        """An existing value, as it is typed."""
        span = self._span(keys)
        return self._text[span.start : span.end]

    def retype(self, keys: KeyPath, source: str) -> None:
        """Put this text, which has been read by `source`, in the place of an existing value."""
        span = self._span(keys)
        before = self._text[: span.start]
        before = before.rstrip(" ") if not source else before + " " * (span.start == span.end)
        self._take(before + source + self._text[span.end :], self._with(keys, self._parse(source)))

    def set(self, keys: KeyPath, value: Any) -> None:
        """Set a value, adding the mappings above it that are missing. A list's length as key appends to it."""
        *above, key = keys
        parent = self.get(*above)
        if parent is None:
            self.set(above, [value] if isinstance(key, int) else {key: value})
        elif not isinstance(parent, list if isinstance(key, int) else dict):
            raise self._refusal(f"`{'.'.join(map(str, above))}` is not what its program expects there")
        elif key not in (range(len(parent)) if isinstance(parent, list) else parent):
            self._take(self._added(above, key, value), self._with(keys, value))
        elif self.get(*keys) != value:
            self.retype(keys, _json(value))

    def append(self, keys: KeyPath, value: Any) -> None:
        """Add an item to a list, which need not exist."""
        items = self.get(*keys)
        self.set([*keys, len(items) if isinstance(items, list) else 0], value)

    def remove(self, keys: KeyPath) -> None:
        """Remove an existing value, and the mappings and lists that held nothing else."""
        *above, key = keys
        if above and len(self.get(*above)) == 1 and not self._has_comment_beside(keys):
            self.remove(above)
            return
        expected = self._copy()
        del value_at(expected, *above)[key]
        self._take(self._removed(self._span(above), self._span(keys)), expected)

    def _ending(self) -> str:
        # DSH does not start on a patch file that holds only comments.
        return f"{self._newline}[]{self._newline}" if self._root is list and self._is_blank() else ""

    def _parse(self, text: str) -> Any:
        return json.loads(self._plain(text).rstrip() or "null") if self._is_json else load_yaml(text)

    def _plain(self, text: str) -> str:
        return as_plain_json(text) if self._has_comments else text

    def _bare(self) -> str:
        """The text less JSON's comments."""
        return without_comments(self._text) if self._has_comments else self._text

    def _has_comment_beside(self, keys: KeyPath) -> bool:
        parent, item, bare = self._span(keys[:-1]), self._span(keys), self._bare()
        sides = (slice(parent.start, item.head), slice(item.end, parent.end))
        return any(self._text[side] != bare[side] for side in sides)

    def _load(self, text: str) -> Any:
        data = self._parse(text)
        return self._root() if data is None else data

    def _is_blank(self) -> bool:
        return self._parse(self._text) is None

    def _span(self, keys: KeyPath) -> ValueSpan:
        span = json_spans(self._plain(self._text)) if self._is_json else yaml_spans(self._text)
        for key in keys:
            if key not in span.items:
                raise self._refusal(f"`{key}` comes from an alias")
            span = span.items[key]
        return span

    def _added(self, above: KeyPath, key: str | int, value: Any) -> str:
        text, newline = self._text, self._newline
        alone = [value] if isinstance(key, int) else {key: value}
        if self._is_blank():
            lines = _json(alone, "  ") if self._is_json else _yaml(alone)
            return text + newline * (text[-1:] not in "\r\n") + f"{lines}\n".replace("\n", newline)
        parent = self._span(above)
        if not parent.items:
            return f"{text[: parent.end - 1]}{_json(alone)[1:-1]}{text[parent.end - 1 :]}"
        first, last = next(iter(parent.items.values())), next(reversed(parent.items.values()))
        margin = text[self._line_start(first.head) : first.head]
        if not parent.flow:
            at, lines = self._line_end(parent.end), f"\n{_yaml(alone)}"
            return text[:at] + lines.replace("\n", newline + " " * len(margin)) + text[at:]
        if margin.strip():
            return f"{text[: last.end]}, {_json(alone)[1:-1]}{text[last.end :]}"
        step = margin[: len(margin) // (len(above) + 1)] or "  "
        lines = _json(alone, step)[1:-2].replace(f"\n{step}", newline + margin)
        # A comment at the end of the last item's line stays with that item, and a last comma stays last.
        bare, line_end = self._bare(), self._line_end(last.end)
        rest = text[last.end : line_end]
        is_free = not bare[last.end : line_end].strip(" \t,") and rest.count("/*") <= rest.count("*/")
        at = line_end if is_free and rest.strip() else last.end
        if "," in bare[last.end : at]:
            return f"{text[:at]}{lines},{text[at:]}"
        return f"{text[: last.end]},{text[last.end : at]}{lines}{text[at:]}"

    def _removed(self, parent: ValueSpan, item: ValueSpan) -> str:
        text, bare, siblings = self._text, self._bare(), list(parent.items.values())
        position = siblings.index(item)
        if not parent.flow:
            start, end = self._line_start(item.head), self._line_end(item.end)
            above = text[:start].removesuffix("\n").removesuffix("\r")
            return above + text[end:] if start else text[end:].removeprefix("\r").removeprefix("\n")
        before, after = text[: item.head], text[item.end :]
        if bare[item.end :].lstrip().startswith(","):
            comma = bare.index(",", item.end)
            after = text[item.end : comma] + text[comma + 1 :]
        elif position:
            comma = bare.index(",", siblings[position - 1].end)
            before = text[:comma] + text[comma + 1 : item.head]
        if len(siblings) > 1:
            return before + after.lstrip(" ") if item.head == parent.start + 1 else before.rstrip() + after
        is_on_own_lines = after[0].isspace() and not text[parent.start + 1 : item.head].strip()
        is_emptied = is_on_own_lines and after.lstrip()[0] in "]}"
        return before.rstrip() + after.lstrip() if is_emptied else before + after

    def _line_start(self, position: int) -> int:
        return max(self._text.rfind(end, 0, position) for end in "\r\n") + 1

    def _line_end(self, position: int) -> int:
        return position + len(re.split("[\r\n]", self._text[position:], maxsplit=1)[0])


def _json(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _yaml(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=2**20).removesuffix("\n")


def _cause(error: Exception) -> str:
    # PyYAML's own message quotes the line, which in these files may hold a key.
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} at line {error.problem_mark.line + 1}"
    return "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
