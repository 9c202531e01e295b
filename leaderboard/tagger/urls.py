"""The URLs under an assignment's `tagger/`."""

from django.urls import path

from leaderboard.tagger.views import ajax, pages

urlpatterns = [
    path("", pages.list_drafts, name="tagger"),
    path("open/<int:dataset_id>/", pages.open_dataset, name="open-in-tagger"),
    path("<int:draft_id>/", pages.edit_draft, name="draft"),
    path("<int:draft_id>/delete/", pages.delete_draft, name="delete-draft"),
    path("<int:draft_id>/content/", ajax.sync_draft),
    path("<int:draft_id>/publish/", ajax.publish_draft),
    path("copy/", ajax.copy_draft),
    path("split/", ajax.split_text),
    path("hints/", ajax.get_hints),
    path("examples/", ajax.get_examples),
]
