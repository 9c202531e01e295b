"""Roster imports, invitations, and changes to an assignment's members."""
