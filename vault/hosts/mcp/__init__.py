"""Any MCP client: `server` is `memvault mcp`, and `setup` lists it in a client's settings."""
