"""Putting a yes-or-no question to the person behind an MCP client, which the protocol calls elicitation."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from vault.text.digest import text_digest

# A client in a mode without questions may accept an empty form by itself, so the form has a box to tick.
_FORM = {
    "type": "object",
    "properties": {"agreed": {"type": "boolean", "title": "Yes, change my memory"}},
    "required": ["agreed"],
}
_FIRST_VERSION_WITHOUT_BACK_CHANNEL = "2026-07-28"


class Unanswered(Exception):
    """Ends a tool call with the question as its `result`. The client asks it, and calls again with the answer."""

    def __init__(self, question: str) -> None:
        form = types.ElicitRequestFormParams(message=question, requested_schema=_FORM)
        # Named after the question, so that an answer counts for that change alone.
        self.result = types.InputRequiredResult(
            input_requests={text_digest(question): types.ElicitRequest(params=form)}
        )


def asker(
    context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> Callable[[str], bool | None] | None:
    """`ask_user` for one tool call, which runs on another thread; `None` if the client shows no forms."""
    capabilities = context.session.client_capabilities
    elicitation = capabilities and capabilities.elicitation
    if not elicitation or (elicitation.url is not None and elicitation.form is None):
        return None
    loop = asyncio.get_running_loop()

    def ask(question: str) -> bool | None:
        if context.protocol_version >= _FIRST_VERSION_WITHOUT_BACK_CHANNEL:
            if params.input_responses is None:
                raise Unanswered(question)
            return _meaning(params.input_responses.get(text_digest(question)))
        asking = context.session.elicit_form(question, _FORM, context.request_id)
        try:
            return _meaning(asyncio.run_coroutine_threadsafe(asking, loop).result())
        except MCPError:
            return None

    return ask


def _meaning(answer: object) -> bool | None:
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    return answer.action == "accept" and (answer.content or {}).get("agreed") is True
