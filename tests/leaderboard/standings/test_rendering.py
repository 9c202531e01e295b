"""The cells of a leaderboard row."""

from leaderboard.standings.rendering import SIGNIFICANCE_LEVEL
from ner_core import significance


def test_gap_marker_uses_the_level_of_the_paired_test():
    assert SIGNIFICANCE_LEVEL == significance.SIGNIFICANCE_LEVEL
