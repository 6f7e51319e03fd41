"""Appointments in an iCalendar address or file."""
