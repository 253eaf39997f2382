"""The agents that memvault lives in, a folder each, and what they share.

There are three ways in:

- `engine` is a child process that a plugin drives: `dsh`, `hermes` and `opencode`.
- `hooks` answers the commands that an agent runs at each step: `claude_code` and `codex`.
- `mcp` serves the tools to any MCP client, the two above included.

`runtime` is what they all do during a session, `install` is what their installers share, and `registry` lists them.
"""
