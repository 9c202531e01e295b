from django.urls import path

from leaderboard.operations.views import queue

urlpatterns = [
    path("", queue.show_queue, name="staff-queue"),
    path("retry/", queue.resolve_failures, name="staff-retry"),
    path("cancel/", queue.cancel_run, name="staff-cancel"),
]
