"""Text files that may be compressed with Zstandard, as DSH's logs and Codex's older ones are."""

import sys
from pathlib import Path
from typing import TextIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZstdError", "open_maybe_compressed", "zstd"]

ZstdError = zstd.ZstdError
_MAGIC = b"\x28\xb5\x2f\xfd"


def open_maybe_compressed(path: Path) -> TextIO:
    """Open a UTF-8 file to read. Reading raises `EOFError` at a frame cut short, and `ZstdError` at damage."""
    with path.open("rb") as file:
        is_compressed = file.read(len(_MAGIC)) == _MAGIC
    return zstd.open(path, "rt", encoding="utf-8-sig") if is_compressed else path.open(encoding="utf-8-sig")
