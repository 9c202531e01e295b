from django.apps import AppConfig
from django.db.models.signals import pre_migrate

from leaderboard.operations.services.upgrades import copy_before_migrating


class OperationsConfig(AppConfig):
    name = "leaderboard.operations"

    def ready(self) -> None:
        # A signal, so that `manage.py migrate` is as safe as `nerboard serve`.
        pre_migrate.connect(copy_before_migrating, sender=self)
