"""The leaderboard: each active submission on each dataset, ranked by domain."""
