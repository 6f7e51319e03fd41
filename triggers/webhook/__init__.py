"""From an HTTP request to events. Nothing here knows which server took the request."""
