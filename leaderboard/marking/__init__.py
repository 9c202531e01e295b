"""Everything that depends on the hidden tests: marks, the contest and the release."""
