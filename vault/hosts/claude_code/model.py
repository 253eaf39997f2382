"""Borrowing Claude Code's cheapest model, with `claude --print`."""

from pathlib import Path

import msgspec

from vault.hosts.runtime.command_model import CommandModel
from vault.llm.model import Reply


class _Usage(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(msgspec.Struct):
    type: str = ""
    result: str = ""
    is_error: bool = False
    stop_reason: str | None = None
    usage: _Usage = msgspec.field(default_factory=_Usage)


class Haiku(CommandModel):
    """Safe mode turns off hooks, MCP servers and CLAUDE.md, and keeps the user's login."""

    program = "claude"
    variables = {  # noqa: RUF012 - a mapping that nothing changes
        # Or an `@path` in a captured turn would send that file to the model, unmasked.
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        "MAX_THINKING_TOKENS": "0",
    }

    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools."""
        return [
            *("--print", "--safe-mode", "--no-session-persistence", "--disable-slash-commands"),
            *("--tools", "", "--model", "haiku", "--effort", "low", "--output-format", "json"),
            *("--system-prompt-file", str(instructions)),
        ]

    def read(self, output: str) -> Reply | None:
        """The reply in the command's output. With the user's `verbose` setting, it is the last of a list."""
        try:
            found = msgspec.json.decode(output, type=_Result | list[_Result])
        except msgspec.DecodeError:
            return None
        result: _Result = [_Result(), *found][-1] if isinstance(found, list) else found
        if result.is_error or result.type != "result":
            raise self.failure(result.result)
        usage = result.usage
        read = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        return Reply(result.result, result.stop_reason == "max_tokens", read, usage.output_tokens)
