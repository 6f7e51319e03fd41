"""Measures the reactor beside its peers. The method is in docs/performance.md."""
