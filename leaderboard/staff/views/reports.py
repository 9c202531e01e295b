"""The Reports pages of the Marks tab, on which tutors mark reports."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common import spreadsheets
from leaderboard.common.http import add_errors_to_form, get_post_data, paginate
from leaderboard.marking.queries.gradebook import Gradebook, get_report_inputs
from leaderboard.marking.queries.student_statuses import StudentIndex
from leaderboard.marking.services import report_marks
from leaderboard.marking.services.report_sheet import import_report_marks, iter_marking_sheet_rows
from leaderboard.staff.forms.marks import MarkImportForm, ReportMarkForm
from ner_core.errors import InputError, format_count


@member_page
def list_reports(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    form = MarkImportForm(**get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            content = form.cleaned_data["file"].read(spreadsheets.MAX_BYTES + 1)
            replace = form.cleaned_data["replace"]
            count, notes = import_report_marks(actor=member, content=content, replace=replace)
            messages.success(request, " ".join([f"Entered {format_count(count, 'mark')}.", *notes]))
            return redirect("staff-reports", member.assignment.slug)
    index = StudentIndex(member.assignment)
    page = paginate(request, index.sort_ids(index.with_report_or_mark))
    page.object_list = get_report_inputs(member.assignment, list(page))
    context = {"form": form, "page": page, "unmarked_ids": index.sort_ids(index.unmarked)}
    return render_page(request, member, "staff/reports.html", **context)


@member_page
def download_marking_sheet(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    rows = iter_marking_sheet_rows(Gradebook(member.assignment))
    name = f"{member.assignment.slug}-reports"
    return spreadsheets.make_sheet_attachment(rows, name=name, format="xlsx")


@member_page
def mark_report(request: HttpRequest, member: Member, student_id: int) -> HttpResponse:
    permissions.require_staff(member)
    assignment, index = member.assignment, StudentIndex(member.assignment)
    inputs = next(iter(get_report_inputs(assignment, [student_id])), None)
    if inputs is None:
        raise Http404
    number = inputs.student.user.username
    remaining_ids = index.sort_ids(index.unmarked - {student_id})
    # The next number, wrapping around, so that tutors who start at different ones do not collide.
    next_id = min(remaining_ids, key=lambda pk: index.numbers[pk] < number, default=None)
    if request.POST.get("action") == "remove":
        return _remove_mark(request, member, inputs.student)
    comment = inputs.report_mark.comment if inputs.report_mark else ""
    initial = {"value": inputs.rounded_report_value, "comment": comment}
    form = ReportMarkForm(initial=initial, **get_post_data(request))
    form.fields["value"].label = f"Mark out of {assignment.report_marks}"
    if form.is_valid():
        with add_errors_to_form(form):
            report_marks.mark_report(actor=member, student=inputs.student, **form.cleaned_data)
            messages.success(request, f"The report of {number} is marked.")
            if next_id:
                return redirect("mark-report", assignment.slug, next_id)
            return redirect("staff-reports", assignment.slug)
    context = {
        "form": form,
        "inputs": inputs,
        "expected_state": report_marks.get_marking_state(inputs),
        "next_id": next_id,
        "remaining_count": len(remaining_ids),
    }
    return render_page(request, member, "staff/mark_report.html", **context)


def _remove_mark(request: HttpRequest, member: Member, student: Member) -> HttpResponse:
    expected_state = request.POST.get("expected_state", "")
    try:
        report_marks.remove_report_mark(
            actor=member, student=student, expected_state=expected_state
        )
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"The report mark of {student.user.username} is removed.")
    return redirect("mark-report", member.assignment.slug, student.pk)
