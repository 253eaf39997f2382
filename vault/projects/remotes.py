"""One name for a git remote, however its URL is spelt."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vault.entries.project import Project

_SCHEME = re.compile(r"(?:[\w+.-]+::)?(?P<scheme>[\w+.-]+)://")
_LOCAL = re.compile(r"file://|[/.~\\]|[A-Za-z]:[/\\]")
_HOST_AND_PATH = re.compile(r"(?P<host>\[[^\]]*\]|[^:/]*)(?P<rest>.*)", re.S)
# Hosts that serve the same repositories under another name, or under another path for each protocol.
_SAME_PLACE = (
    (r"^(?:www|ssh|altssh)\.(?=[^/]+\.)", ""),
    (r"^vs-ssh\.visualstudio\.com/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:DefaultCollection/)?", r"dev.azure.com/\1/"),
    (r"^dev\.azure\.com/v3/", "dev.azure.com/"),
    (r"/_git/", "/"),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),
)
_DRIVE = re.compile(r"/?(?=[A-Za-z]:[/\\])")
# Over ssh a relative path starts at the user's home, unless the user is the one account of a hosting service.
_IN_A_HOME = re.compile(
    r"(?P<user>[\w.-]+)@[^:/@]+:(?![/~])|(?:[\w+]*ssh[\w+]*)://(?P<named>[\w.-]+)@[^/@]+/~/"
)
_SERVICE_ACCOUNT = re.compile(
    r"_?(?:git|gitea|gitlab|gitolite\d*|forgejo|gogs|org-\d+)@|.*\.visualstudio\.com:"
)
_SSH_SETTING = re.compile(r"^[ \t]*(host|hostname|match)[ \t=]+(.*?)[ \t]*$", re.I | re.M)


def is_local(url: str) -> bool:
    """Whether a remote is a folder on this machine. As for git, a colon before any slash makes it a host."""
    return bool(_LOCAL.match(url)) or ":" not in url.partition("/")[0]


def local_path(url: str) -> str:
    """The folder that a local remote names, also if that is written as `file:///C:/my%20code`."""
    if not url.startswith("file://"):
        return url
    from urllib.parse import unquote

    path = unquote(url.removeprefix("file://").removeprefix("localhost"))
    return path[drive.end() :] if (drive := _DRIVE.match(path)) else path


def without_credentials(written: str) -> str:
    """A remote's name as it was typed, unless it is a URL that may hold a password or a token."""
    return comparable_remote(written) if "@" in written or "?" in written else written


def remote_name(url: str) -> str:
    """A remote as `github.com/acme/shop`: without scheme, credentials, port or `.git`. Empty if it is no URL."""
    if "::" in url and not _SCHEME.match(url) and "[" not in url:
        return ""  # a helper's command line, which may hold anything
    scheme = _SCHEME.match(url)
    host, path = _host_and_path(url)
    if host and (not scheme or "ssh" in scheme["scheme"]):
        host = _behind_ssh_alias(host)
    return _joined(host, path)


def is_same_remote(one: str, other: str) -> bool:
    """Whether two remotes, each a name or a URL, are one. Two that are missing are not."""
    return bool(one and other) and comparable_remote(one) == comparable_remote(other)


def are_one_project(one: Project, other: Project) -> bool:
    """Whether two descriptions are surely of one project. In doubt they are two, so that no note strays."""
    if one.is_repository and other.is_repository:
        if one.repository or other.repository:
            return is_same_remote(one.repository, other.repository)
        if one.first_commit != other.first_commit:
            return False
    return one.workspace == other.workspace != ""


@lru_cache(maxsize=4096)
def comparable_remote(written: str) -> str:
    """A remote's name, or a URL that was typed in its place, in a form that is equal for all its spellings."""
    if _LOCAL.match(written):
        path = local_path(written)
        path = path.replace("\\", "/").casefold() if _DRIVE.match(path) else path
        return path.rstrip("/").removesuffix(".git")
    return _joined(*_host_and_path(written)).casefold()


def without_home(written: str) -> str:
    """`comparable_remote`, less the user in whose home it lies, which a URL may leave to ssh's settings."""
    return re.sub(r"^([^/]+)/~[^/]+/", r"\1/", comparable_remote(written))


def _host_and_path(url: str) -> tuple[str, str]:
    scheme = _SCHEME.match(url)
    # From the last `@`, as a password may hold any character.
    address = url[scheme.end() if scheme else 0 :].rpartition("@")[2]
    parts = _HOST_AND_PATH.fullmatch(re.split(r"[?#]", address)[0].strip())
    assert parts
    rest = re.sub(r"^:\d*(?=/)", "", parts["rest"]) if scheme else parts["rest"]
    path = re.sub(r"^[:/]*(?:~/)?", "", rest)
    if (home := _IN_A_HOME.match(url)) and not _SERVICE_ACCOUNT.match(url[scheme.end() if scheme else 0 :]):
        path = f"~{home['user'] or home['named']}/{path}"
    return parts["host"].lower().rstrip("."), path


def _joined(host: str, path: str) -> str:
    from urllib.parse import unquote

    name = re.sub(r"/+", "/", f"{host}/{unquote(path)}").rstrip("/").removesuffix(".git").rstrip("/")
    for pattern, replacement in _SAME_PLACE:
        name = re.sub(pattern, replacement, name)
    return name if host and path else ""


def _behind_ssh_alias(host: str) -> str:
    """People with two accounts on one service reach it through aliases, such as `github-work`."""
    target = next((target for names, target in _ssh_hosts() if host in names), host)
    is_address = re.fullmatch(r"[\d.]+|.*[:%].*", target)
    return host if is_address else target


def _ssh_hosts() -> Iterator[tuple[list[str], str]]:
    names: list[str] = []
    with suppress(OSError):
        settings = (Path.home() / ".ssh" / "config").read_text("utf-8", "replace").lower()
        for key, value in _SSH_SETTING.findall(settings):
            if key == "hostname":
                yield names, value.strip('"')
            else:
                names = value.split() if key == "host" else []
