"""The users of a gateway, and which of them are the vault's owner."""

import re
import threading
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from vault.entries.location import ARCHIVE, USER
from vault.errors import InvalidInput, WriteFailed
from vault.settings import load_settings, save_setting
from vault.system.atomic import write_atomically
from vault.text.digest import text_digest

if TYPE_CHECKING:
    from vault.core import Vault

_PLAIN_USER = re.compile(r"[a-z0-9]{1,32}")
_ID = re.compile(r"[a-z0-9_]+(?:-[a-z0-9-]+)?")
_NAME_CHARS = 80
_FILE = ".memvault/people.json"


class Person(msgspec.Struct, frozen=True):
    """A gateway's user. What the owner says under one of their ids is counted as the owner's, not here."""

    id: str
    name: str = ""
    is_owner: bool = False
    entries: int = 0
    turns: int = 0
    last_seen: float = 0


class _Met(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str = ""
    is_not_owner: bool = False  # the owner has said so, which outweighs a gateway's settings


def person_id(platform: str, user: str = "") -> str:
    """The id of a platform's user, such as `telegram-101`. It is safe as a file name, and no two users share one.

    Without `user` it stands for all whom that platform does not identify.
    """
    prefix = re.sub(r"[^a-z0-9_]", "_", platform.lower())[:16] or "unknown"
    if not user or _PLAIN_USER.fullmatch(user):
        return f"{prefix}-{user}" if user else prefix
    # Some disks ignore case, and an address holds signs that no file name may, so a digest tells them apart.
    readable = re.sub(r"[^a-z0-9]+", "-", user.lower())[:24].strip("-") or "x"
    return f"{prefix}-{readable}-{text_digest(user)}"


def people_met(folder: Path) -> set[str]:
    """The ids of all who have written to a vault through a gateway, without opening it."""
    return set(_read(folder / _FILE))


class People:
    """Knows whom this machine's gateway has met. Which of them are the owner is the `owner_ids` setting."""

    def __init__(self, vault: "Vault") -> None:
        self._vault = vault
        self._path = vault.folder / _FILE
        self._writing = threading.RLock()

    def list(self) -> list[Person]:
        """Everyone who has written, has entries or is named as the owner; the owner's ids first."""
        vault, met = self._vault, _read(self._path)
        entries = Counter(entry.location.person for entry in vault.entries(archived=True))
        turns = vault.sessions.all()
        said = Counter(turn.person for turn in turns)
        last_seen = {turn.person: turn.time for turn in sorted(turns, key=lambda turn: turn.time)}
        owner_ids = vault.settings.owner_ids
        return [
            Person(
                one,
                met.get(one, _Met()).name,
                one in owner_ids,
                entries[one],
                said[one],
                last_seen.get(one, 0),
            )
            for one in sorted(
                {*met, *entries, *said, *owner_ids} - {""}, key=lambda one: (one not in owner_ids, one)
            )
        ]

    def set_owner(self, name: str, is_owner: bool = True) -> str:
        """Say that an id is the owner's, or is not, and give it back. `telegram:101` names `telegram-101` too.

        What was learned under an id of the owner's moves to their profile, as one change that can be undone.
        """
        platform, colon, user = name.strip().partition(":")
        person = person_id(platform, user) if colon else name.strip()
        # A transcript that names its speakers gives them their names for ids.
        if not _ID.fullmatch(person) and person not in {known.id for known in self.list()}:
            raise InvalidInput(
                f"{name[:60]!r} is no id: give one from `memvault people`, or PLATFORM:USER_ID."
            )
        with self._writing:
            others = [one for one in load_settings().owner_ids if one != person]
            save_setting("owner_ids", [*others, person] if is_owner else others)
            self.reload()
            if (person in self._vault.settings.owner_ids) != is_owner:
                raise InvalidInput("MEMVAULT_OWNER_IDS overrides the settings file: change or unset it.")
            if known := _read(self._path).get(person):
                self._note(person, replace(known, is_not_owner=not is_owner))
        if is_owner:
            self._take_over(person)
        return person

    def meet(self, person: str, name: str = "", *, is_only_user: bool = False) -> None:
        """Note who has written. The only user of a gateway is its owner, unless the owner has said otherwise."""
        with self._writing:
            known = _read(self._path).get(person, _Met())
            self._note(person, replace(known, name=" ".join(name.split())[:_NAME_CHARS] or known.name))
            if is_only_user and not (known.is_not_owner or self._vault.settings.owner_ids):
                self.set_owner(person)

    def reload(self) -> None:
        """Take the owner's ids from the settings again, so that a running host follows `memvault people`."""
        self._vault.settings = replace(self._vault.settings, owner_ids=load_settings().owner_ids)

    def _take_over(self, person: str) -> None:
        """Entries that stayed in a gateway user's file would not be synced."""
        if not any(entry.location.person == person for entry in self._vault.entries(archived=True)):
            return
        with self._vault.change(note=f"{person} is the owner", on_request=True) as draft:
            for entry in self._vault.store.entries():
                if entry.location.person == person:
                    draft.update(entry.id, file=USER)
                    if entry.location.archived:
                        draft.update(entry.id, file=ARCHIVE, faded=entry.faded)

    def _note(self, person: str, record: _Met) -> None:
        if (met := _read(self._path)).get(person) == record:
            return
        try:
            write_atomically(self._path, msgspec.json.encode(met | {person: record}))
        except OSError as error:
            raise WriteFailed(f"Can't write {self._path}: {error.strerror}.") from None


def _read(path: Path) -> dict[str, _Met]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Met])
    except (OSError, msgspec.DecodeError):  # the names come back as people write
        return {}
