"""All that a person or a program may ask of a reactor. `table` says how a command is defined."""
