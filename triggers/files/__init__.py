"""Wakes on what changes in a folder."""
