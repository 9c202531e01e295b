"""Writes of report marks, overrides, the contest and releases."""
