"""The Telegram sink."""
