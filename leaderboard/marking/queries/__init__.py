"""Reads of hidden results, marks and the contest."""
