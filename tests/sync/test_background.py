"""A running host syncs by itself, and the command says what came and went."""

import asyncio
import os
import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from tests.hosts.test_engine import engine  # noqa: F401 - a fixture
from tests.support.programs import eventually, memvault
from tests.sync.helpers import all_history, read


@pytest.fixture
def clock(clock):
    """The machines last synced a minute before a host, which goes by the real time, starts."""
    clock.now = time.time() - 60
    return clock


@pytest.fixture
def behind(laptop, desktop):
    """The desktop, which has yet to fetch a note."""
    laptop.add("Staging listens on port 3080")
    laptop.sync.run()
    return desktop


def has_the_note(vault):
    return (vault.folder / "MEMORY.md").exists() and "3080" in read(vault)


def test_the_engine_fetches_at_a_sessions_start_and_sends_at_its_end(engine, behind, remote):  # noqa: F811
    engine.start(behind.folder)

    engine.call("step", session="s1")
    eventually(lambda: has_the_note(behind))
    engine.call("tool", session="s1", name="memory_add", arguments={"text": "Keeps bees"})
    engine.call("learn", session="s1")

    assert "Keeps bees" in all_history(remote)


def test_so_does_the_mcp_server(behind, remote):
    arguments = ["-m", "vault", "mcp", "--dir", str(behind.folder)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def use():
        async with Client(server) as client:
            eventually(lambda: has_the_note(behind))
            await client.call_tool("memory_add", {"text": "Keeps bees"})

    asyncio.run(use())

    assert "Keeps bees" in all_history(remote)


def test_the_command_says_what_came_and_went(behind, remote):
    behind.add("Keeps bees")

    first, second = (memvault("sync", "--dir", behind.folder).stdout for _ in range(2))

    assert first == f"Received from laptop: 1 added (change 2).\nSent to {remote}: 1 added.\n"
    assert second == f"Up to date with {remote}.\n"
