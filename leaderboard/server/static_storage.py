"""The storage backend for static files."""

from whitenoise import storage

_Storage = storage.CompressedManifestStaticFilesStorage


class HashedStorage(_Storage):  # type: ignore[misc, valid-type]
    """Also hashes the imports in the tagger's modules, so that no browser mixes two versions."""

    # Not `support_js_module_import_aggregation`, which fails on htmx's extensions.
    patterns = (
        *_Storage.patterns,
        ("tagger/*.js", _Storage._js_module_import_aggregation_patterns[1]),
    )
    # One pass for each level of imports.
    max_post_process_passes = 20
