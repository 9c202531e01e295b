"""Writes for assignments: members, staff data, the reference and the audit log."""
