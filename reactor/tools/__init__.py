"""What a wake may call, and the permission check: functions, commands and MCP."""
