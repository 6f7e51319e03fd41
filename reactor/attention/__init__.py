"""From a nudge to a queued message: the policy and the weekly review."""
