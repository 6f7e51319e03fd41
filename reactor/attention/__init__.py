"""From a nudge to a receipt."""
