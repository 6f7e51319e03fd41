"""Let an AI agent wake itself up, and make it earn every interruption."""
