"""The MCP side of the tools, and of the opener."""

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server

from vault import tools
from vault.hosts.mcp.questions import Unanswered, asker
from vault.session.session import Session

OPENER = "memvault://opener"
# Where Claude Code and Codex put the id that their hooks know a call by.
_CALL_IDS = ("claudecode/toolUseId", "callId")


def serve(session_of: Callable[[str], tuple[Session, bool]], opener: str = "") -> None:
    """Serve on standard input and output until the client closes them.

    `session_of` gives the session of the call with some id, and whether a question would reach the user.
    """

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(definition) for definition in tools.definitions()])

    async def call_tool(
        context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        meta: dict[str, Any] = dict(params.meta or {})
        ask_user = asker(context, params)

        def call() -> tools.ToolResult:
            session, can_ask = session_of(next((str(meta[key]) for key in _CALL_IDS if key in meta), ""))
            return session.call(params.name, params.arguments, ask_user=ask_user if can_ask else None)

        try:
            result = await asyncio.to_thread(call)
        except Unanswered as question:
            return question.result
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
        text = await asyncio.to_thread(lambda: session_of("")[0].opener())
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=OPENER, text=text, mime_type="text/plain")]
        )

    server = Server(
        "memvault",
        version=version("memvault"),
        instructions=f"{tools.GUIDANCE}\n\n{opener}".rstrip(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


def _described(definition: dict[str, Any]) -> types.Tool:
    effect = tools.TOOLS[definition["name"]].effect
    hints = types.ToolAnnotations(
        read_only_hint=effect == "reads", destructive_hint=effect != "reads", open_world_hint=False
    )
    return types.Tool(
        name=definition["name"],
        description=definition["description"],
        input_schema=definition["parameters"],
        annotations=hints,
    )
