"""A week on a fake clock."""
