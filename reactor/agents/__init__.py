"""Who is hosted: agents, recipients, the base of triggers, and their registry."""
