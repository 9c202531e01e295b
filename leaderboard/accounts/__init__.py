"""Users and authentication: passwords, one-time links, single sign-on and API tokens."""
