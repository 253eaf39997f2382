"""The panel's token, and the port and key that let open tabs come back after a restart."""

import hmac
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from vault.system.atomic import write_atomically
from vault.text.digest import digest_of


class Access:
    """The token is the key's signature of this start, so it is new each time.

    A tab that was once let in is given the key, and signs later starts itself. It never sends the key, so whatever
    takes the port while the panel is down learns nothing that works later.
    """

    def __init__(self) -> None:
        self.key = secrets.token_hex(32)
        self.start = secrets.token_hex(16)

    @property
    def token(self) -> str:
        """What a request must carry."""
        return hmac.new(self.key.encode(), self.start.encode(), "sha256").hexdigest()


class LastRun(msgspec.Struct, frozen=True):
    """Where a vault's panel last listened. It is kept outside the vault, which may be shared."""

    port: int = 0
    key: str = ""

    @classmethod
    def load(cls, folder: Path) -> "LastRun":
        """The last run for a vault, or a blank one."""
        try:
            return msgspec.json.decode(_path(folder).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()

    def save(self, folder: Path) -> None:
        """Keep it if possible. Without it, tabs only need the new address."""
        with suppress(OSError):
            write_atomically(_path(folder), msgspec.json.encode(self), durable=False)


def _path(folder: Path) -> Path:
    return (
        user_state_path("memvault", appauthor=False) / "panels" / f"{digest_of(bytes(folder.resolve()))}.json"
    )
