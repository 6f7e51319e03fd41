"""From a queued message to a receipt, and what comes back from a person."""
