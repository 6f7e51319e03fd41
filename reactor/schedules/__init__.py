"""From a stored schedule to a wake."""
