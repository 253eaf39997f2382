"""Text as editors save it: its encoding, its byte-order mark and its line ends."""

import codecs
import re

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\r|\n")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def decode(data: bytes) -> tuple[str, str]:
    """A file's text, with its BOM if it has one, and the codec that gives the same bytes back."""
    codec = _CODECS.get(data[:2], "utf-8")
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"it is not valid {codec.upper()} (see byte {error.start}); save it again as UTF-8"
        ) from None
    if "\0" in text:
        raise ValueError("it holds NUL bytes, as when UTF-16 is mixed in; save it again as UTF-8")
    return text, codec


def text_in(data: bytes) -> str:
    """A file's text less its BOM, for a reader that will not write it back."""
    return decode(data)[0].removeprefix(BOM)


def storable(text: str) -> str:
    """`text` with U+FFFD for what no file or database can hold: NULs, and halves of emoji."""
    return text if text.isascii() and "\0" not in text else _NOT_TEXT.sub("\ufffd", text)


def newline_of(text: str) -> str:
    """The line end that a file starts out with."""
    found = NEWLINE.search(text)
    return found.group() if found else "\n"


def unix_lines(text: str) -> str:
    """`text` with every kind of line end as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
