from django.urls import path

from leaderboard.submissions import views

urlpatterns = [
    path("", views.list_submissions, name="submissions"),
    path("<int:submission_id>/", views.show_submission, name="submission"),
    path("<int:submission_id>/download/", views.download_submission, name="download-submission"),
]
