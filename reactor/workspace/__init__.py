"""From reactor.toml to objects."""
