"""Text files that may be compressed with Zstandard, as DSH's logs and Codex's older ones are."""

import io
import sys
from pathlib import Path
from typing import IO, TextIO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZstdError", "open_bytes", "open_maybe_compressed", "zstd"]

ZstdError = zstd.ZstdError
_MAGIC = b"\x28\xb5\x2f\xfd"
_BUFFER_BYTES = 2**18


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file to read. Reading raises `EOFError` at a frame cut short, and `ZstdError` at damage."""
    with path.open("rb") as file:
        is_compressed = file.read(len(_MAGIC)) == _MAGIC
    return cast("IO[bytes]", zstd.open(path)) if is_compressed else path.open("rb", _BUFFER_BYTES)


def open_maybe_compressed(path: Path) -> TextIO:
    """`open_bytes` for UTF-8 text."""
    return io.TextIOWrapper(open_bytes(path), "utf-8-sig")
