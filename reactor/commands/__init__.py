"""All that a person or a program may ask of a reactor, and who may ask it."""
