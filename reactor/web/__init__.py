"""The reactor over HTTP. Importing any module here loads aiohttp."""
