"""The nerboard site. Nothing is imported here, so that the command line starts quickly."""
