"""The tagger's pages, and the JSON endpoints that its scripts call."""
