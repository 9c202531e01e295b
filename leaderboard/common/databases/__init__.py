"""Django's SQLite and PostgreSQL backends, adjusted so that the same code is correct on both."""
