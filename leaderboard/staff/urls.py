"""URLs of the staff pages, under /a/<slug>/staff/."""

from django.urls import path

from leaderboard.staff.views import (
    data,
    datasets,
    flags,
    marks,
    people,
    person,
    reference,
    reports,
    settings,
    setup,
)

urlpatterns = [
    path("", setup.show_checklist, name="staff"),
    path("data/", data.show_staff_data, name="staff-data"),
    path("data/<int:version_id>/", data.download_staff_data, name="download-staff-data"),
    path("data/changes/<int:change_id>/", data.resolve_data_change, name="decide-data-change"),
    path("reference/", reference.show_reference, name="staff-reference"),
    path("people/", people.people, name="staff-people"),
    path("people/import/", people.confirm_import, name="import-roster"),
    path("people/invite/", people.send_pending_invitations, name="invite-absent"),
    path("people/links/", people.download_links, name="staff-links"),
    path("people/<int:member_id>/", person.person, name="staff-person"),
    path("marks/", marks.show_gradebook, name="staff-marks"),
    path("marks/export/", marks.export_marks, name="export-marks"),
    path("marks/students/<int:student_id>/", marks.show_student, name="staff-student"),
    path("marks/reports/", reports.list_reports, name="staff-reports"),
    path("marks/reports/sheet/", reports.download_marking_sheet, name="report-sheet"),
    path("marks/reports/<int:student_id>/", reports.mark_report, name="mark-report"),
    path("marks/extensions/", marks.show_extensions, name="staff-extensions"),
    path("marks/rerun/", marks.show_reruns, name="staff-rerun"),
    path("marks/rerun/<int:submission_id>/", marks.show_reruns, name="staff-rerun"),
    path("marks/release/", marks.show_release, name="staff-release"),
    path("marks/log/", marks.show_audit_log, name="staff-log"),
    path("marks/archive/", marks.download_archive, name="staff-archive"),
    path("flags/", flags.show_flags, name="staff-flags"),
    path("datasets/", datasets.show_datasets, name="staff-datasets"),
    path("datasets/<int:dataset_id>/", datasets.exclude_dataset, name="exclude-dataset"),
    path("domains/<int:domain_id>/", datasets.exclude_domain, name="exclude-domain"),
    path("settings/", settings.edit_settings, name="staff-settings"),
]
