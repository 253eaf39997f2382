"""The agents that memvault lives in: DSH, Hermes, Claude Code and any MCP client."""
