"""The reactor command."""
