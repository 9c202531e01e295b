"""The URLs under an assignment's `datasets/`."""

from django.urls import path

from leaderboard.datasets import views

urlpatterns = [
    path("", views.list_datasets, name="datasets"),
    path("download/", views.download_datasets, name="download-datasets"),
    path("training/", views.show_training_set, name="training"),
    path("<int:dataset_id>/", views.show_dataset, name="dataset"),
    path("<int:dataset_id>/correct/", views.correct_dataset, name="correct-dataset"),
    path("<int:dataset_id>/withdraw/", views.withdraw_own_dataset, name="withdraw-dataset"),
    path("<int:dataset_id>/report/", views.report_dataset, name="report-dataset"),
    path("<int:dataset_id>/download/", views.download_dataset, name="download-dataset"),
]
