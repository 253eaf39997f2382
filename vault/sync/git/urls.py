"""The URL of a remote: checking one that was typed, and showing one without its credentials."""

import re
from pathlib import Path

from vault.errors import InvalidInput
from vault.projects.remotes import is_local

# Up to the last `@`, as a password may hold any character; some hosts take a token in the query.
_USER_AND_PASSWORD = re.compile(r"(?<=://)\S*@|(?<!\S)[^\s/:@]+:[^\s/]\S*@(?=[^\s/]+[:/])")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s']*")


def without_credentials(text: str) -> str:
    """A URL, or a message that quotes some, less their users, passwords and queries."""
    return _QUERY.sub(r"\1", _USER_AND_PASSWORD.sub("", text))


def checked_url(typed: str) -> str:
    """The URL to give to git, with a folder's path made absolute. Refuses what git would take for a command."""
    url = typed.strip()
    is_odd = not url or url.startswith("-") or not url.isprintable() or re.match(r"(?:ext|fd)::", url, re.I)
    if is_odd or ("://" in url and " " in url and not is_local(url)):
        raise InvalidInput(
            "That is no git URL. Give one such as git@github.com:you/memory.git, or a folder's path."
        )
    if url.startswith("file://") or not is_local(url):
        return url
    return str(Path(url).expanduser().resolve())
