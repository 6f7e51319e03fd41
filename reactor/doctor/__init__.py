"""Checks of a workspace and its machine."""
