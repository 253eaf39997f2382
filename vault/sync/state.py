"""What this machine remembers between syncs, and what a sync and its status tell the user."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from vault.entries.change import Edit
from vault.store.disk.swap import content
from vault.system.atomic import write_atomically

_FILE_NAME = "memvault-sync.json"


class SyncState(msgspec.Struct, kw_only=True):
    """One vault's syncing. It lies in the git folder, and sync is set up once it is there."""

    remote: str  # git's name for it, such as "origin"
    branch: str
    address: str = ""  # its URL, without credentials
    follows_default: bool = False  # the branch is the remote's default, whatever that is renamed to
    around: str = ""  # a bare repository for the home folder, whose filters apply to the vault
    filter: str = ""  # that has encrypted what was sent, and so must go on doing so
    # The last commit that the vault's history has noted. `None` if a release that noted none wrote this.
    noted: str | None = None
    has_people: bool = False  # the last merge took in other people's files
    merged_change: int = 0  # the newest change in the log when that merge was done
    merging: list[str] = []  # the commits whose merge was begun since, and cut short
    sent: tuple[int, int] = (0, 0)  # the newest change, and the count of purges, that the remote has
    sent_files: str = ""  # a digest of the files as they were when the remote had all of them
    seen: tuple[int, int] = (0, 0)  # likewise at the last try
    tried: float = 0
    synced: float = 0
    failures: int = 0  # in a row
    offline: bool = False
    offline_since: float = 0
    problem: str = ""  # why the last try did not get through


class Counts(msgspec.Struct, frozen=True):
    """How many entries a sync carried one way."""

    added: int = 0
    changed: int = 0
    deleted: int = 0

    def plus(self, edits: Iterable[Edit]) -> "Counts":
        """These counts, and those of some edits."""
        actions = Counter(edit.action for edit in edits)
        changed = actions["update"] + actions["move"]
        return Counts(self.added + actions["add"], self.changed + changed, self.deleted + actions["forget"])


class SyncReport(msgspec.Struct, kw_only=True):
    """What one sync did."""

    remote: str = ""
    came: Counts = Counts()
    went: Counts = Counts()
    files_came: list[str] = []  # these two also name files in which only a heading or the order changed
    files_went: list[str] = []
    machines: list[str] = []  # that made what came
    change: int = 0  # its number in the log
    reviews: int = 0  # how many it opened
    conflicts: int = 0  # how many entries both machines had changed; each has a review
    purged: int = 0  # how many entries it erased here, because another machine had
    offline: str = ""  # why the remote could not be reached
    withheld: list[str] = []  # each secret that kept anything from being sent, with the way out
    waiting: int = 0  # how many entries' changes stay here until a review is answered
    notes: list[str] = []


class SyncStatus(msgspec.Struct, frozen=True, kw_only=True):
    """How a vault stands with its remote, as of the last try."""

    remote: str
    synced: float  # when it last got through; 0 for never
    tried: float
    unsent: int  # changes made here since
    offline: bool
    problem: str


def load_state(git_folder: Path) -> SyncState | None:
    """The state, or `None` if sync is not set up."""
    try:
        return msgspec.json.decode(content(git_folder / _FILE_NAME) or b"", type=SyncState)
    except (OSError, msgspec.MsgspecError):
        return None


def save_state(git_folder: Path, state: SyncState) -> None:
    """Keep the state."""
    write_atomically(git_folder / _FILE_NAME, msgspec.json.encode(state))


def delete_state(git_folder: Path) -> None:
    """Forget the state, which switches syncing off."""
    (git_folder / _FILE_NAME).unlink(missing_ok=True)
