"""From an event to a finished wake."""
