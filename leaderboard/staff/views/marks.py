"""The Marks tab: the gradebook, a student's page, extensions, reruns, the release and the log."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect

from leaderboard.assignments import permissions
from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import AuditLogEntry, Member, Role
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data, paginate
from leaderboard.common.search import find_matching_ids
from leaderboard.common.spreadsheets import make_sheet_attachment
from leaderboard.common.zip_streaming import make_zip_attachment
from leaderboard.jobs.models import JobName, JobState
from leaderboard.marking.exports.layouts import LAYOUTS, check_moodle_identifiers
from leaderboard.marking.queries.gradebook import Gradebook
from leaderboard.marking.queries.releases import get_official_marks, get_released_mark
from leaderboard.marking.queries.student_statuses import StudentIndex
from leaderboard.marking.services.mark_changes import describe_effects, preview_mark_changes
from leaderboard.marking.services.release import ReleasePreview, release_marks
from leaderboard.staff.forms.marks import ExtensionForm, ReleaseForm
from leaderboard.staff.forms.student_actions import STUDENT_ACTION_FORMS, StudentActionForm
from leaderboard.staff.services.archive import iter_archive_entries
from leaderboard.submissions.queries.active import get_rerun_targets
from leaderboard.submissions.queries.submissions import get_submission_or_404, get_trial_submissions
from leaderboard.submissions.services import trials
from leaderboard.submissions.services.reruns import request_rerun
from leaderboard.submissions.services.staff_actions import extend_deadline
from ner_core.errors import InputError, format_count


@member_page
def show_gradebook(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    index = StudentIndex(member.assignment)
    statuses, student_ids = index.get_statuses(), list(index.numbers)
    if selected := request.GET.get("only"):
        student_ids = index.sort_ids(next((statuses[s] for s in statuses if s == selected), ()))
    if query := request.GET.get("q", "").strip():
        fields = ("user__username", "user__name", "pseudonym")
        matching_ids = set(find_matching_ids(index.students, query, *fields))
        student_ids = [pk for pk in student_ids if pk in matching_ids]
    page = paginate(request, student_ids)
    gradebook = Gradebook(member.assignment, list(page), statuses)
    page.object_list = gradebook.entries
    context = {
        "student_count": len(index.numbers),
        "page": page,
        "filters": [(key, len(ids)) for key, ids in statuses.items() if ids or key == selected],
        "layouts": LAYOUTS,
        "reference_f1": _get_reference_f1_by_test(gradebook),
    }
    return render_page(request, member, "staff/gradebook.html", **context)


def _get_reference_f1_by_test(gradebook: Gradebook) -> dict[str, float]:
    best = gradebook.results.reference.best if gradebook.results.reference else {}
    metric = gradebook.assignment.metric
    return {test.replace("_", " "): metric.get_score(best[test].scores).f1 for test in sorted(best)}


@member_page
def export_marks(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    assignment = member.assignment
    layout, _, extension = request.GET.get("as", "full.csv").partition(".")
    if layout == "moodle" and "review" in request.GET:
        identifiers = check_moodle_identifiers(assignment)
        if any(missing.students for missing in identifiers):
            return render_page(request, member, "staff/moodle_export.html", identifiers=identifiers)
    choices = [f"{name}.{suffix}" for name in LAYOUTS for suffix in LAYOUTS[name].extensions]
    if f"{layout}.{extension}" not in choices:
        raise InputError(f"There is no such export; choose one of {', '.join(choices)}.")
    marks, _, is_released = get_official_marks(assignment)
    name = f"{assignment.slug}-marks-{layout}{'' if is_released else '-draft'}"
    rows = LAYOUTS[layout].rows(assignment, marks)
    # Excel needs the byte-order mark to read UTF-8, but an importer may read it as a character.
    return make_sheet_attachment(rows, name=name, format=extension, bom=layout == "full")


@member_page
def show_student(request: HttpRequest, member: Member, student_id: int) -> HttpResponse:
    permissions.require_staff(member)
    students = member.assignment.members.filter(role=Role.STUDENT).select_related("user")
    student = get_object_or_404(students, pk=student_id)
    if request.method == "POST":
        permissions.require_lecturer(member)
    forms = [
        form_class(student, **get_post_data(request))
        if form_class.prefix == request.POST.get("action")
        else form_class(student)
        for form_class in STUDENT_ACTION_FORMS
        if member.is_lecturer and form_class.is_available(student)
    ]
    bound_form = next((form for form in forms if form.is_bound), None)
    if bound_form and bound_form.is_valid():
        with add_errors_to_form(bound_form):
            messages.success(request, _apply_action(bound_form, member))
            return redirect("staff-student", member.assignment.slug, student.pk)
    gradebook = Gradebook(member.assignment, [student.pk])
    log_entries = AuditLogEntry.objects.filter(target=student).select_related("actor__user")
    context = {
        "student": student,
        "deadline": Deadline.for_member(student),
        "entry": gradebook.get_entry(student.pk),
        "contest_entry": gradebook.results.for_contest.get(student.pk),
        "released_mark": get_released_mark(student),
        "submissions": student.submissions.order_by("-number"),
        "reports": student.reports.select_related("submission").order_by("-received_at", "-id"),
        "log_entries": log_entries.order_by("-id"),
        "action_forms": forms,
        "bound_form": bound_form,  # Its errors make `render_page` respond with status 400.
    }
    return render_page(request, member, "staff/student.html", **context)


def _apply_action(form: StudentActionForm, actor: Member) -> str:
    """Save `form`, and return a message that states its effect on the student's mark."""
    student_id = form.student.pk
    before = Gradebook(actor.assignment, [student_id], statuses={}).get_entry(student_id)
    remark = form.save(actor)
    after = Gradebook(actor.assignment, [student_id]).get_entry(student_id)
    effects = describe_effects(before, after) if before and after else ()
    return " ".join(filter(None, ["Done, and entered in the log.", remark, *effects]))


@member_page
def show_extensions(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    students = member.assignment.students.select_related("user").order_by("user__username")
    form = ExtensionForm(students, **get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            until, reason = form.cleaned_data["until"], form.cleaned_data["reason"]
            targets = form.students
            count = extend_deadline(actor=member, students=targets, until=until, reason=reason)
            message = f"Set the extension of {format_count(count, 'student')}."
            if skipped := len(targets) - count:
                message += f" {format_count(skipped, 'student')} already had at least that long."
            if member.assignment.released_at:
                message += " Released marks stay as they are until you release again."
            messages.success(request, message)
            return redirect("staff-extensions", member.assignment.slug)
    page = paginate(request, students.exclude(extended_deadline=None))
    return render_page(request, member, "staff/extensions.html", form=form, page=page)


@member_page
def show_reruns(
    request: HttpRequest, member: Member, submission_id: int | None = None
) -> HttpResponse:
    permissions.require_lecturer(member)
    assignment = member.assignment
    submission = None if submission_id is None else get_submission_or_404(member, submission_id)
    targets = get_rerun_targets(assignment, submission)
    if request.method != "POST":
        context = {"submission": submission, "count": targets.count(), "trial": _get_trial(member)}
        return render_page(request, member, "staff/reruns.html", **context)
    match request.POST.get("action"):
        case "try":
            trials.start_trial(assignment=assignment, submissions=targets)
        case "apply":
            applied = format_count(trials.apply_trial(actor=member), "submission")
            messages.success(request, f"Applied the new results of {applied}.")
        case "discard":
            trials.discard_trial(assignment=assignment)
        case "rerun":
            count = request_rerun(actor=member, only=submission)
            messages.success(request, f"{format_count(count, 'submission')} will be run again.")
    return redirect("staff-rerun", assignment.slug)


def _get_trial(member: Member) -> dict[str, Any] | None:
    """Return the trial's problem, pending job count or mark changes, or None without a trial."""
    assignment = member.assignment
    states = list(assignment.jobs.filter(name=JobName.TRIAL_RERUN).values_list("state", flat=True))
    if JobState.FAILED in states:
        return {"problem": "The trial ended in a system error; see the queue."}
    if states:
        return {"pending_count": len(states)}
    if not get_trial_submissions(assignment).exists():
        return None
    apply_trial = partial(trials.apply_trial, actor=member)
    try:
        return {"changes": preview_mark_changes(assignment, apply_trial)}
    except InputError as error:
        return {"problem": str(error)}


@member_page
def show_release(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    releases = member.assignment.releases.order_by("-number")
    form = ReleaseForm(**get_post_data(request))
    form.fields["note"].required = releases.exists()
    if form.is_valid():
        with add_errors_to_form(form):
            release_marks(actor=member, **form.cleaned_data)
            messages.success(request, "The marks are released. Each student can now see their own.")
            return redirect("staff-marks", member.assignment.slug)
    preview = ReleasePreview(Gradebook(member.assignment))
    context = {"form": form, "preview": preview, "releases": releases}
    return render_page(request, member, "staff/release.html", **context)


@member_page
def download_archive(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    permissions.require_lecturer(member)
    assignment = member.assignment
    return make_zip_attachment(iter_archive_entries(assignment), f"{assignment.slug}.zip")


@member_page
def show_audit_log(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    entries = member.assignment.log.select_related("actor__user", "target__user").order_by("-id")
    return render_page(request, member, "staff/log.html", page=paginate(request, entries))
