"""Named schedules, kept in the store."""
