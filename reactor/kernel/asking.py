"""Whether a person or an agent is asking."""

from contextvars import ContextVar

from reactor.store.rows import Actor

asker = ContextVar("asker", default=Actor.PERSON)
"""The agent for all that an engine or a tool does, and for a program that the reactor has started."""
