"""The methods of `Reactor`, a file to a subject."""
