"""Any MCP client. `process` is `memvault mcp`, `server` speaks the protocol, and `setup` lists it in a client."""
