"""Scores an engine on situations whose right answer is known."""
