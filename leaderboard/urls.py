from django.urls import URLPattern, URLResolver, include, path

from leaderboard.api.root import get_api_urls
from leaderboard.assignments.views import assignment as assignments
from leaderboard.datasets import views as datasets
from leaderboard.home import views as home
from leaderboard.marking import views as marking
from leaderboard.operations.views import health
from leaderboard.staff.views import people, setup
from leaderboard.standings import views as standings
from leaderboard.submissions import views as submissions

assignment_pages: list[URLPattern | URLResolver] = [
    path("", home.overview, name="overview"),
    path("training/", datasets.download_training, name="download-training"),
    path("starter-kit/", assignments.download_starter_kit, name="download-starter-kit"),
    path("datasets/", include("leaderboard.datasets.urls")),
    path("submissions/", include("leaderboard.submissions.urls")),
    path("leaderboard/", standings.leaderboard, name="leaderboard"),
    path("leaderboard/export/", standings.export_leaderboard, name="export-leaderboard"),
    path("errors/", standings.my_errors, name="my-errors"),
    path("contest/", marking.contest, name="contest"),
    path("mark/", marking.my_mark, name="my-mark"),
    path("reports/", submissions.upload_report, name="upload-report"),
    path("reports/<int:report_id>/", submissions.show_report, name="report"),
    path("student-view/", assignments.toggle_student_view, name="student-view"),
    path("tagger/", include("leaderboard.tagger.urls")),
    path("staff/", include("leaderboard.staff.urls")),
    path("staff/queue/", include("leaderboard.operations.urls")),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("new/", setup.add_assignment, name="new-assignment"),
    path("join/<str:signed>/", people.join, name="join"),
    path("a/<slug:slug>/", include(assignment_pages)),
    path("accounts/", include("leaderboard.accounts.urls")),
    path("api/v1/", include(get_api_urls(), namespace="api-1")),
    path("healthz", health.show_health, name="health"),
]

handler500 = "leaderboard.common.views.server_error"
