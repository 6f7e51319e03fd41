"""Engines that ship with the reactor."""
