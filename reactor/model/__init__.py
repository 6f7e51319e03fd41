"""What users write and receive: events, wakes, messages, the policy, budgets and protocols. No I/O."""
