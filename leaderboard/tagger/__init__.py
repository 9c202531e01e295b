"""Drafts of datasets, labelled in the browser."""
