"""The lab's operations as MCP tools for coding agents, with short results."""
