"""The settings file: reading what can be read of it, and changing one key."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vault.errors import InvalidInput, WriteFailed
from vault.settings.names import PREFIX, key_for
from vault.settings.schema import checked, is_list

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_LOCK_SECONDS = 10
_TABLE = r"(?m)^(?=[ \t]*\[+[ \t]*\w)"
_KEY = r"""(?m)^(?=[ \t]*(?:[^\W\d]|["'][\w-]+["'][ \t]*=))"""
_NAME = r"""(?m)^[\s\["']*(?:export )?([\w-]{1,40})["']?[ \t]*(?:[=:\]]|\s\S)"""
# Notepad and PowerShell write these.
_ENCODINGS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class Unparsed(NamedTuple):
    """A key with its value, or a table, that is not valid TOML, and the names that stand in it."""

    line: int
    text: str
    names: list[str]


def settings_path() -> Path:
    """The settings file, which need not exist."""
    if named := os.environ.get(f"{PREFIX}CONFIG"):
        return Path(named).expanduser()
    from platformdirs import user_config_path

    return user_config_path("memvault", appauthor=False) / "settings.toml"


def read_file() -> tuple[list[tuple[str, Any]], list[Unparsed]]:
    """The names and values that the file gives, and the parts of it that can't be parsed."""
    return _parse(_read_text()[0])


def save_setting(key: str, value: object, *, mending: bool = False) -> None:
    """Set one key in the file, keeping the user's other keys and comments.

    A list that can't be read is replaced only when `mending`, as the caller has not seen what it holds.
    """
    import tomlkit

    if not mending and is_list(key):
        _refuse_unread_list(key)
    if isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        # Under a `[[table]]` heading, a line that the user later adds at the end would join the table.
        rows = tomlkit.array()
        rows.extend(value)
        value = rows.multiline(True)
    with _editing(key) as (document, spellings):
        for repeated in spellings[1:]:
            del document[repeated]
        document[spellings[0] if spellings else key] = value


def reset_setting(key: str) -> bool:
    """Take a key out of the file, be it a setting or a mistyped name. Returns whether it was there."""
    if not settings_path().exists():
        return False
    with _editing(key) as (document, spellings):
        for name in spellings:
            del document[name]
    return bool(spellings)


def _refuse_unread_list(key: str) -> None:
    values, unparsed = read_file()
    with suppress(ValueError):
        for name, value in values:
            if key_for(name) == key:
                checked(key, value)
        if not any(key in map(key_for, part.names) for part in unparsed):
            return
    raise InvalidInput(f"Nothing was changed: first mend `{key}` in {settings_path()}, which can't be read.")


@contextmanager
def _editing(key: str) -> Iterator[tuple["TOMLDocument", list[str]]]:
    """Gives the file as a document with the names under which it holds `key`, and saves it afterwards."""
    import tomlkit

    from vault.system.atomic import make_private_folder, write_atomically
    from vault.system.locks import locked

    path = settings_path()
    try:
        make_private_folder(path.parent)
        with locked(path.with_name(f".{path.name}.lock"), _LOCK_SECONDS):
            text, encoding = _read_text()
            document = _document(text, key)
            yield document, [name for name in document if key_for(name) == key]
            edited = tomlkit.dumps(document)
            if "\r\n" in text:
                edited = edited.replace("\r\n", "\n").replace("\n", "\r\n")
            if edited != text:
                write_atomically(path, edited.encode(encoding, "surrogateescape"))
    except OSError as error:
        raise WriteFailed(f"Can't write {path}: {error.strerror}") from None


def _document(text: str, key: str) -> "TOMLDocument":
    """The text, parsed for editing. Of its broken lines, only the one that is about to be replaced may go."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    for part in _parse(text)[1]:
        if [key_for(name) for name in part.names] != [key]:
            raise InvalidInput(f"Nothing was changed: first mend line {part.line} of {settings_path()}.")
        comments = re.findall(r"(?m)^[ \t]*(?:#.*\n?|\r?\n)", part.text)
        text = text.replace(part.text, "".join([f'{key} = ""\n', *comments]), 1)
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InvalidInput(f"Nothing was changed: first mend {settings_path()} ({error}).") from None


def _read_text() -> tuple[str, str]:
    """The file's text and encoding. Bytes that are not UTF-8, as in an old editor's comment, pass through."""
    path = settings_path()
    try:
        data = path.read_bytes()
        encoding = next((name for mark, name in _ENCODINGS.items() if data.startswith(mark)), "utf-8")
        return data.decode(encoding, "surrogateescape"), encoding
    except (FileNotFoundError, NotADirectoryError):
        return "", "utf-8"
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not text"
        raise InvalidInput(f"Can't read the settings in {path}: {cause}.") from None


def _parse(text: str) -> tuple[list[tuple[str, Any]], list[Unparsed]]:
    if not text:
        return [], []
    import tomllib

    with suppress(ValueError, RecursionError):
        return list(tomllib.loads(text).items()), []
    # One broken line must not take the others with it, so each key and each table is parsed by itself.
    top, *tables = re.split(_TABLE, text)
    values: list[tuple[str, Any]] = []
    unparsed, line = [], 1
    for part in [*re.split(_KEY, top), *tables]:
        try:
            values += tomllib.loads(part).items()
        except (ValueError, RecursionError):
            unparsed.append(Unparsed(line, part, re.findall(_NAME, part)))
        line += part.count("\n")
    return values, unparsed
