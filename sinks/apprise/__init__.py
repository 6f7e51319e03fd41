"""The Apprise sink."""
