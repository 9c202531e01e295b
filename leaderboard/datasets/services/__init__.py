"""Writes: sharing, scoring, screening and moderating datasets."""
