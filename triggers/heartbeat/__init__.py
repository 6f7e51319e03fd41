"""Tasks written in plain language in a HEARTBEAT.md."""
