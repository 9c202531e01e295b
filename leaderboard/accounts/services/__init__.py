"""Authentication rules: links, throttling, single sign-on and API tokens."""
