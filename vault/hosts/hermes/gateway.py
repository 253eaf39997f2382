"""Who is writing on a Hermes gateway, and who can reach it. Someone who can't be identified is never the owner."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from vault.errors import UnreadableFile
from vault.people import people_met, person_id
from vault.settings import load_settings
from vault.text.message import split_message

if TYPE_CHECKING:
    from vault.core import Vault

# Where the person at the machine types, or nobody does.
_LOCAL = ("cli", "tui", "desktop", "acp", "cron")
_ANYONE = "*"
_NAMES_USERS = re.compile(r"(?:^|_)(?:allowed_users|allow_from|allow_admin_from)$")
_ADMITS_STRANGERS = re.compile(r"(?:^|_)(?:allow_all_users|allow_bots|allowed_roles|group_allowed_chats)$")
_SWITCHED_OFF = ("", "false", "0", "no", "none", "off")
_ASSIGNMENT = re.compile(r"^\s*(?:export\s+)?(\w+)\s*=\s*(.*?)(?:\s+#.*)?\s*$", re.M)


class Account(msgspec.Struct, frozen=True):
    """A user of a platform."""

    id: str = ""
    name: str = ""


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """What Hermes says about where a turn comes from."""

    platform: str
    opener: Account = Account()  # for whom the agent was made
    # For whom the gateway is working now, which lags for a message that had to queue.
    sender: Account = Account()
    chat_id: str = ""
    chat_type: str = ""
    message: str = ""  # in a session that several people share, it starts with its writer's name
    home: str


class Speaker(NamedTuple):
    """`person` and `chat` are those of a `Situation`, and `name` is what Hermes puts before their messages."""

    person: str = ""
    chat: str = ""
    name: str = ""

    def unlabelled(self, message: str) -> str:
        """The message as they typed it."""
        return re.sub(rf"(?m)^\[{re.escape(self.name)}\] ", "", message) if self.name else message


def is_local(origin: Origin) -> bool:
    """Whether a turn comes from this machine, and so from the owner."""
    return origin.platform in _LOCAL and not origin.opener.id


def group_chat(origin: Origin, session: str) -> str:
    """The id of the chat if others read along. One of a kind that we don't know may have others in it."""
    is_group = origin.chat_type != "dm" and (origin.chat_type or origin.chat_id)
    return person_id(origin.platform, origin.chat_id or session) if is_group else ""


def speaker_of(vault: "Vault", origin: Origin, session: str) -> Speaker:
    """Who wrote a turn's message, and in which group chat. The vault meets them."""
    if is_local(origin):
        return Speaker()
    vault.people.reload()
    chat = group_chat(origin, session)
    account = _account_in_group(origin) if chat else origin.opener
    if account.id:
        person = person_id(origin.platform, account.id)
        # Hermes lets a list name WhatsApp's 1555@s.whatsapp.net as 1555.
        alone = ({account.id}, {account.id.partition("@")[0]})
        is_only_user = not vault.settings.owner_ids and admitted_users(Path(origin.home)) in alone
        vault.people.meet(person, account.name, is_only_user=is_only_user)
    elif not account.name and person_id(origin.platform) in vault.settings.owner_ids:
        person = ""
    else:
        # A name alone can be taken by anyone, so it counts only within its own chat.
        person = person_id(origin.platform, f"{account.name or 'unknown'} in {origin.chat_id or session}")
        vault.people.meet(person if account.name else person_id(origin.platform), account.name)
    return Speaker(person, chat, account.name if chat else "")


def admitted_users(home: Path) -> set[str]:
    """The user ids that Hermes's settings let in, with `*` if they let in users whom they don't name."""
    files = [home / ".env", home / "config.yaml", home / "gateway.json"]
    files += sorted([*home.glob("pairing/*-approved.json"), *home.glob("platforms/pairing/*-approved.json")])
    found = set(_admitted_by(dict(os.environ)))
    for path in filter(Path.is_file, files):
        found |= _admitted_in(path, path.stat().st_mtime_ns, path.stat().st_size)
    return found


def sharing_warnings(home: Path, folder: Path) -> Iterator[str]:
    """What the owner of a gateway that others can reach must know."""
    admitted, owner_ids = admitted_users(home), load_settings().owner_ids
    if len(admitted) < 2 and _ANYONE not in admitted and people_met(folder) <= set(owner_ids):
        return
    yield (
        "Hermes's own two files, USER.md and MEMORY.md, reach all users of its gateway, whatever memvault does, "
        "and so does its session_search tool. To stop that, set memory.memory_enabled and "
        f"memory.user_profile_enabled to false in {home / 'config.yaml'}, "
        "and switch the tool off with `hermes tools`."
    )
    if not owner_ids:
        yield "None of the gateway's users is marked as you, so none gets your memory: see `memvault people`."


def _account_in_group(origin: Origin) -> Account:
    """Hermes's two accounts if they agree; otherwise the one that the message is labelled with."""
    opener, sender, message = origin.opener, origin.sender, origin.message
    if opener.id and opener.id == sender.id:
        return opener
    label = split_message(message).speaker
    known = [account for account in (opener, sender) if account.id]
    named = [a for a in known if a.name and (a.name == label or message.startswith(f"[{a.name}] "))]
    candidates = named if named or label else known
    return candidates[0] if len(candidates) == 1 else Account(name=label)


@lru_cache(maxsize=32)
def _admitted_in(path: Path, *_version: int) -> frozenset[str]:
    from vault.hosts.install.config_file import ConfigFile

    try:
        if path.name == ".env":
            return frozenset(_admitted_by(dict(_ASSIGNMENT.findall(path.read_text("utf-8-sig", "replace")))))
        data = ConfigFile(path).data
    except (OSError, UnreadableFile):
        return frozenset([_ANYONE])
    return frozenset(data if path.name.endswith("-approved.json") else _admitted_by(data))


def _admitted_by(settings: dict[Any, Any]) -> Iterator[str]:
    for key, value in settings.items():
        name = str(key).lower()
        if isinstance(value, dict):
            yield from _admitted_by(value)
            continue
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value or "").strip("\"' ")
        if _NAMES_USERS.search(name):
            yield from filter(None, map(str.strip, text.split(",")))
        elif (_ADMITS_STRANGERS.search(name) and text.lower() not in _SWITCHED_OFF) or (
            name.endswith(("dm_policy", "group_policy")) and text.lower() == "open"
        ):
            yield _ANYONE
