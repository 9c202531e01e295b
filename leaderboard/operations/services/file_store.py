"""List the stored and the referenced files, and check that a store belongs to this site."""

import re
from collections.abc import Iterator
from contextlib import suppress

from django.apps.registry import Apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models
from django.utils.crypto import salted_hmac

# The names that `storage.save_with_rollback` generates.
FILE_NAME_PATTERN = re.compile(r"[\w-]+/[0-9a-f]{32}")


def get_referenced_names(apps: Apps) -> set[str]:
    """Return the values of every column of `apps` whose name ends in `_file`."""
    names: set[str] = set()
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if field.name.endswith("_file") and isinstance(field, models.CharField):
                names.update(model._base_manager.values_list(field.name, flat=True))
    return set(filter(None, names))


def iter_stored_names() -> Iterator[str]:
    with suppress(FileNotFoundError):
        for directory in default_storage.listdir("")[0]:
            names = (f"{directory}/{file}" for file in default_storage.listdir(directory)[1])
            yield from filter(FILE_NAME_PATTERN.fullmatch, names)


def create_store_marker() -> None:
    if not has_store_marker():
        content = ContentFile(b"This is the file store of a nerboard site.\n")
        default_storage.save(_get_marker_name(), content)


def has_store_marker() -> bool:
    """Return whether a web server has started with this store and this secret key."""
    return default_storage.exists(_get_marker_name())


def _get_marker_name() -> str:
    return f"site-{salted_hmac('store', '', algorithm='sha256').hexdigest()[:16]}"
