"""Writes that evaluate submissions and update the leaderboard."""
