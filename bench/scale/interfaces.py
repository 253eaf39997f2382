"""The ways in to a vault. Each gives its operations by name; one that it does not offer is left out."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vault import Vault

# An operation takes a text, and for `update` an id before it.
Operations = dict[str, Callable[..., object]]
_MEMVAULT = [sys.executable, "-m", "vault"]


@contextmanager
def library(folder: Path) -> Iterator[Operations]:
    """Calls on one open `Vault`."""
    from vault.importers.merge import merge
    from vault.importers.sources import read_sources

    with Vault(folder) as vault:
        session = vault.session("bench")
        session.brief()
        yield {
            "a session's start": lambda name: vault.session(name).brief(),
            "a session's step": session.brief,
            "before a command": lambda command: session.before(command=command),
            "before a file": lambda path: session.before(path=path),
            "capture": lambda text: session.capture(text, "Done."),
            "status": lambda _: vault.status(),
            "list hand-offs": lambda _: vault.entries(file="work/project"),
            "open": lambda _: Vault(folder).close(),
            "add": vault.add,
            "update": vault.update,
            "search": vault.search,
            "recall": vault.recall,
            "opener": lambda _: vault.opener(),
            "undo": lambda _: vault.undo(),
            "log": lambda _: vault.log(),
            "consolidate": lambda _: vault.learning.consolidate(),
            "import": lambda path: merge(vault, read_sources(vault, [Path(path)])),
            "session search": vault.sessions.search,
        }


@contextmanager
def cli(folder: Path) -> Iterator[Operations]:
    """A new process for each."""

    def command(*words: str, takes_text: bool = True) -> Callable[..., str]:
        def run(*given: str) -> str:
            arguments = [*_MEMVAULT, "--dir", str(folder), *words, *(given if takes_text else ())]
            return subprocess.run(arguments, check=True, capture_output=True, encoding="utf-8").stdout

        return run

    yield {
        "open": command("list", "-n", "1", takes_text=False),
        **{name: command(name) for name in ("add", "update", "search", "recall", "import")},
        **{
            name: command(name, takes_text=False)
            for name in ("opener", "undo", "log", "consolidate", "status")
        },
        "list hand-offs": command("list", "--hand-offs", takes_text=False),
        "session search": command("sessions"),
    }


@contextmanager
def dsh(folder: Path) -> Iterator[Operations]:
    """The real plugin and engine, with no model."""
    from vault.hosts.dsh import PLUGIN

    config = json.dumps({"python": sys.executable, "memDir": str(folder), "coldStartTimeout": 600})
    command = ["node", str(Path(__file__).with_name("dsh.mjs")), (PLUGIN / "index.mjs").as_uri(), config]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as host:

        def send(**call: object) -> str:
            assert host.stdin
            assert host.stdout
            print(json.dumps(call), file=host.stdin, flush=True)
            return str(json.loads(host.stdout.readline()))

        yield _tools(lambda tool, **args: send(tool=tool, args=args)) | {
            "a session's start": lambda name: send(said="", session=name),
            "a session's step": lambda text: send(said=text),
            "before a command": lambda command: send(command=command),
        }


@contextmanager
def mcp(folder: Path) -> Iterator[Operations]:
    """`memvault mcp` under the SDK's client."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    arguments = [*_MEMVAULT[1:], "mcp", "--dir", str(folder)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool: str, **args: object) -> object:
            result = portal.call(client.call_tool, tool, args)
            assert not result.is_error, result
            return result.content

        opener = portal.call(client.list_resources).resources[0].uri
        yield _tools(call) | {"opener": lambda _: portal.call(client.read_resource, opener)}


@contextmanager
def panel(folder: Path) -> Iterator[Operations]:
    """The JSON routes of `memvault serve`; bench.panel times the page itself."""
    import httpx

    command = [*_MEMVAULT, "serve", "--port", "0", "--dir", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        address, _, token = server.stdout.readline().strip().rpartition("token=")
        client = httpx.Client(
            base_url=address.rstrip("?#") + "api", headers={"Authorization": f"Bearer {token}"}, timeout=600
        )

        def call(method: str, path: str, **fields: Any) -> Any:
            where: dict[str, Any] = {"params" if method == "GET" else "json": fields}
            return client.request(method, path, **where).raise_for_status().json()

        def undo(_: str) -> object:
            changes = call("GET", "history", limit=50)
            return call(
                "POST", f"history/{next(c['id'] for c in changes if not c['undoes'] + c['undone'])}/undo"
            )

        try:
            yield {
                "add": lambda text: call("POST", "entries", text=text),
                "update": lambda entry_id, text: call("PATCH", f"entries/{entry_id}", text=text),
                "search": lambda text: call("GET", "entries", q=text),
                "recall": lambda text: call("POST", "why", message=text),
                "opener": lambda _: call("GET", "opener"),
                "status": lambda _: call("GET", "stats"),
                "list hand-offs": lambda _: call("GET", "entries", file="work/project"),
                "undo": undo,
                "log": lambda _: call("GET", "history"),
                "consolidate": lambda _: call("POST", "consolidate"),
                "session search": lambda text: call("GET", "sessions/search", q=text),
            }
        finally:
            client.close()
            server.terminate()


def _tools(call: Callable[..., object]) -> Operations:
    return {
        "add": lambda text: call("memory_add", content=text),
        "update": lambda entry_id, text: call("memory_update", id=entry_id, content=text),
        "search": lambda text: call("memory_search", query=text),
        "consolidate": lambda _: call("memory_consolidate"),
        "session search": lambda text: call("memory_sessions", query=text),
    }


INTERFACES = {"Library": library, "CLI": cli, "DSH": dsh, "MCP": mcp, "Panel": panel}
