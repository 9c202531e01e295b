"""Django's SQLite backend, with a higher limit on query parameters."""

from django.db.backends.sqlite3 import base, features


class DatabaseFeatures(features.DatabaseFeatures):
    # The limit since SQLite 3.32. Django assumes 999, and splits bulk writes over many queries.
    max_query_params = 32_766


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures
