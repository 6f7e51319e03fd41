"""Ratings, replay and calibration."""
