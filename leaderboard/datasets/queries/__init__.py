"""Reads of datasets and of the training set."""
