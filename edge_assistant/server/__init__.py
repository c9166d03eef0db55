"""Front ends for other apps: MCP tools, and an OpenAI-style API. They need the `serve` extra."""
