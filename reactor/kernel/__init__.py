"""The one writer: turns, the journal, jobs, the clock, key-value state and leadership."""
