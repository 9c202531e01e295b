"""The test sets that members share, and the reference's score on each."""
