"""Reads the structure of a HEARTBEAT.md: its outline, and the role of each part."""
