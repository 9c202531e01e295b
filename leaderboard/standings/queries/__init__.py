"""Reads of the leaderboard and of the results behind it."""
