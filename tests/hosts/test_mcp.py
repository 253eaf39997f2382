"""`memvault mcp`, started as `install` lists it, under the SDK's real client."""

import asyncio
import json
import os

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.hosts.helpers import OPENER, STAGING
from vault import tools
from vault.hosts import registry


@pytest.fixture
def server(folder, tmp_path):
    registry.install("mcp", folder, client_file=tmp_path / "client.json")
    listed = json.loads((tmp_path / "client.json").read_bytes())["mcpServers"]["memvault"]
    return StdioServerParameters(**listed, env=dict(os.environ), cwd=tmp_path)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_gets_the_tools_with_their_hints_and_the_opener(server, folder, mode):
    (folder / "USER.md").write_text("Lives in Oslo")

    async def use():
        async with Client(server, mode=mode) as client:
            assert (client.instructions.count(OPENER), "Lives in Oslo" in client.instructions) == (1, True)
            listed = (await client.list_tools()).tools
            assert [tool.name for tool in listed] == list(tools.TOOLS)
            assert {t.name[7:] for t in listed if not t.annotations.read_only_hint} == {
                "add",
                "update",
                "forget",
                "consolidate",
            }
            assert {t.name[7:] for t in listed if t.annotations.destructive_hint} == {
                "add",
                "update",
                "forget",
                "consolidate",
            }

            [resource] = (await client.list_resources()).resources
            for name in ("Ingrid", "英格丽"):
                (folder / "USER.md").write_text(f"Is called {name}", "utf-8")
                [opener] = (await client.read_resource(resource.uri)).contents
                assert opener.text.startswith(OPENER)
                assert name in opener.text
            with pytest.raises(MCPError, match="only resource"):
                await client.read_resource("memvault://other")

    asyncio.run(use())


def test_a_client_can_add_and_search_but_has_no_turn_to_quote(server, vault):
    mine = vault.add("Lives in Oslo")

    async def use():
        async with Client(server) as client:
            return [
                await client.call_tool("memory_add", {"content": STAGING}),
                await client.call_tool("memory_search", {"query": "staging port"}),
                await client.call_tool("memory_forget", {"id": mine.id, "quote": "forget where I live"}),
                await client.call_tool("memory_add", {"importance": 5}),
            ]

    results = asyncio.run(use())

    assert [result.is_error for result in results] == [False, False, False, True]
    assert STAGING in results[1].content[0].text
    assert "only a suggestion" in results[2].content[0].text
    assert [(entry.text, entry.owner) for entry in vault.entries()] == [
        (mine.text, "human"),
        (STAGING, "auto"),
    ]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_persons_entry_goes_in_one_step_only_when_they_tick_the_box(server, vault, mode):
    answers = {
        "peanuts": types.ElicitResult(action="accept", content={"agreed": True}),
        "cashews": types.ElicitResult(
            action="accept", content={}
        ),  # as from a client that accepts everything
        "pollen": types.ElicitResult(action="decline"),
        "cats": types.ElicitResult(action="cancel"),
    }
    entries = [vault.add(f"Is allergic to {name}") for name in answers]

    async def answer(_context, question):
        return next(given for name, given in answers.items() if name in question.message)

    async def use():
        async with Client(server, mode=mode, elicitation_callback=answer) as client:
            for entry in entries:
                await client.call_tool("memory_forget", {"id": entry.id})

    asyncio.run(use())

    assert [entry.id for entry in vault.entries()] == [entry.id for entry in entries[1:]]
    [review] = vault.reviews()
    assert "cats" in str(review)


def test_a_server_started_in_the_home_folder_has_no_project(server, vault, home):
    server.cwd = home

    async def use():
        async with Client(server) as client:
            return await client.call_tool("memory_add", {"content": "Uses yarn", "target": "project"})

    result = asyncio.run(use())

    assert (result.is_error, "no project" in result.content[0].text) == (True, True)
    assert (vault.entries(), vault.projects()) == ([], {})
