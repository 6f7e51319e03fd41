"""New entries of RSS, Atom and JSON feeds."""
