"""Read-only views of a store."""
