"""The face for coding agents: the lab's operations as MCP tools, with short results."""
