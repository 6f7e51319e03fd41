"""Telling silence from a message."""
