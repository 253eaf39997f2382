"""The tools, and the opener as a resource, for any MCP client."""

import asyncio
import uuid
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from vault import tools
from vault.core import Vault
from vault.hosts.runtime.learner import Learner

OPENER = "memvault://opener"
_INSTRUCTIONS = f"{tools.GUIDANCE} The resource {OPENER} has the user's profile and the most important notes."


def serve(vault: Vault, report: Callable[[str], None]) -> None:
    """Serve on standard input and output until the client closes them."""
    # One process is one client's session. No turn is passed on, so no quote can be checked.
    session = f"mcp-{uuid.uuid4().hex[:12]}"

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(definition) for definition in tools.definitions()])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        caller = tools.Caller(vault, vault.situation(session=session))
        result = await asyncio.to_thread(tools.call, caller, params.name, params.arguments)
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.failed)

    async def list_resources(_context: Any, _params: Any) -> types.ListResourcesResult:
        about = "The user's profile, pinned entries and the most important notes."
        opener = types.Resource(uri=OPENER, name="opener", description=about, mime_type="text/plain")
        return types.ListResourcesResult(resources=[opener])

    async def read_resource(
        _context: Any, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != OPENER:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {OPENER}.")
        text = await asyncio.to_thread(vault.opener, session=session)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=OPENER, text=text, mime_type="text/plain")]
        )

    server = Server(
        "memvault",
        version=version("memvault"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    Learner(vault, cache(report)).wake()
    asyncio.run(run())


def _described(definition: dict[str, Any]) -> types.Tool:
    effect = tools.TOOLS[definition["name"]].effect
    hints = types.ToolAnnotations(
        read_only_hint=effect == "reads", destructive_hint=effect == "replaces", open_world_hint=False
    )
    return types.Tool(
        name=definition["name"],
        description=definition["description"],
        input_schema=definition["parameters"],
        annotations=hints,
    )
