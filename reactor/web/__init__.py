"""The reactor over HTTP. `router.py` answers every request; `server.py` and `asgi.py` adapt it to a server."""
