"""Sources that are asked for what is new, and what they share."""
