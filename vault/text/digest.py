"""Short fingerprints of files and texts."""

import hashlib
import re
import unicodedata


def digest_of(data: bytes) -> str:
    """A short fingerprint of a file or a text."""
    return hashlib.sha256(data).hexdigest()[:16]


def text_digest(text: str) -> str:
    """A fingerprint that is the same for composed and decomposed accents."""
    return digest_of(unicodedata.normalize("NFC", text).encode())


def plain_form(text: str) -> str:
    """The same for texts that differ only in case, spacing and a final full stop."""
    return " ".join(text.casefold().split()).rstrip(".。")


def words_digest(text: str) -> str:
    """A fingerprint that case, spacing and a final full stop leave alone."""
    return text_digest(plain_form(text))[:8]


def words_in(text: str) -> list[str]:
    """A text's words as they are written. Each Chinese or Japanese character counts as one."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text)
