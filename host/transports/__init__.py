"""The JSON entry points: one dispatcher, with the command line, MCP and HTTP around it."""
