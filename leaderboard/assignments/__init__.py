"""Assignments: their settings, members, staff data, reference and permissions."""
