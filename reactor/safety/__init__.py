"""What stops a wake or a call: switches, the breaker, budgets and approvals."""
