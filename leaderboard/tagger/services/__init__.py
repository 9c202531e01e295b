"""Writes and computations on drafts."""
