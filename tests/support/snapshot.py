"""A copy of the site's rows and files, to restore into an empty database."""

from django.apps import apps
from django.core import serializers
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from leaderboard.common import storage
from leaderboard.operations.services.file_store import get_referenced_names


class Snapshot:
    def __init__(self):
        models = [
            model for model in apps.get_models() if model.__module__.startswith("leaderboard.")
        ]
        rows = (row for model in models for row in model._base_manager.all())
        self._rows = serializers.serialize("json", rows)
        self._files = {name: storage.load_file(name) for name in get_referenced_names(apps)}

    def restore(self):
        for row in serializers.deserialize("json", self._rows):
            row.save(force_insert=True)
        for name, content in self._files.items():
            if not default_storage.exists(name):
                default_storage.save(name, ContentFile(content))
