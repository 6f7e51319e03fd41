"""Reads a schedule that is written in words."""
