"""Wakes an agent when a sampled number crosses a level, and when it recovers."""
