"""One adapter for the agents that have Claude Code's kind of hooks.

The agent runs `client` for each event. That hands the event to the `listener` in the session's MCP server, where
a `resident` keeps the vault open, or else answers it `cold`. Either way `adapter` does the work.
"""
