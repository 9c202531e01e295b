"""The list of an assignment's people, roster imports, and accepting an invitation."""

from dataclasses import replace

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from leaderboard.accounts.views.decorators import get_request_user
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member, Role
from leaderboard.assignments.queries import NOT_LOGGED_IN
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data, paginate
from leaderboard.common.search import find_matching_ids
from leaderboard.common.spreadsheets import make_sheet_attachment
from leaderboard.mail.queries import get_mail_status
from leaderboard.staff.forms import people as forms
from leaderboard.staff.queries import people as queries
from leaderboard.staff.services.roster import invitations, joining
from leaderboard.staff.services.roster.importing import ImportResult, import_roster
from leaderboard.staff.services.roster.planning import Roster, plan_import
from ner_core.errors import format_count, format_list


def join(request: HttpRequest, signed: str) -> HttpResponse:
    invitee = joining.get_invited_member(signed, get_request_user(request))
    if request.method == "POST":
        joining.accept_invitation(member=invitee)
    elif not invitee.has_joined:
        return render(request, "staff/people/join.html", {"invitee": invitee})
    return redirect(invitee.assignment)


_FILTERS = {
    "everyone": Q(is_active=True),
    "absent": NOT_LOGGED_IN,
    "staff": Q(is_active=True) & ~Q(role=Role.STUDENT),
    "removed": Q(is_active=False),
}


@member_page
def people(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    form = forms.RosterForm(**get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            return _render_preview(request, member, form.get_roster())
    all_members = member.assignment.members.all()
    if (group := request.GET.get("show", "")) not in _FILTERS:
        group = "everyone"
    members = all_members.filter(_FILTERS[group]).select_related("user").order_by("user__username")
    if query := request.GET.get("q", "").replace("\0", "").strip():
        fields = ("user__username", "user__name", "pseudonym", "roster_ids__email")
        members = members.filter(pk__in=find_matching_ids(all_members, query, *fields))
    page = paginate(request, members)
    return render_page(
        request,
        member,
        "staff/people/list.html",
        form=form,
        page=page,
        rows=queries.get_member_rows(member, list(page)),
        group=group,
        counts=all_members.aggregate(**{key: Count("pk", filter=q) for key, q in _FILTERS.items()}),
        mail_status=get_mail_status(),
        site_url=settings.SITE_ADDRESS,
        is_site_url_different=get_site_url(request) != settings.SITE_ADDRESS,
    )


@require_POST
@member_page
def confirm_import(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    roster = forms.decode_roster(request.POST.get("roster", ""))
    form = forms.RosterPreviewForm(roster, data=request.POST)
    if form.is_valid():
        options = form.cleaned_data
        roster = replace(roster, number_column=options["column"], domain=options["domain"])
    if form.is_valid() and "previewed" in request.POST:
        with add_errors_to_form(form):
            result = import_roster(
                actor=member,
                roster=roster,
                fingerprint=request.POST["previewed"],
                remove_unlisted="remove_leavers" in request.POST,
                invite="invite" in request.POST,
            )
            messages.success(request, _summarise_import(result))
            if result.invalidated_links:
                messages.warning(request, describe_invalidated_links(result.invalidated_links))
            return redirect("staff-people", member.assignment.slug)
    return _render_preview(request, member, roster, form)


@require_POST
@member_page
def send_pending_invitations(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    invitees = queries.get_members_not_logged_in(member)
    count = invitations.send_invitations(actor=member, members=invitees)
    warning = f" {len(invitees) - count:,} could not be mailed." if count < len(invitees) else ""
    messages.success(request, f"Sending {format_count(count, 'invitation')}.{warning}")
    return redirect("staff-people", member.assignment.slug)


@never_cache
@member_page
def download_links(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    paths = invitations.get_invitation_links(member, queries.get_members_not_logged_in(member))
    rows = [("student", "name", "email", "link")]
    for invitee, path in paths.items():
        user = queries.get_recipient(invitee)
        rows.append((user.username, user.name, user.email, get_site_url(request) + path))
    format = request.GET.get("format", "csv")
    return make_sheet_attachment(rows, name="password-links", format=format)


def get_site_url(request: HttpRequest) -> str:
    """Return the base URL for a lecturer's links. Their Host is safe in a response to them."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def describe_invalidated_links(numbers: list[str]) -> str:
    return (
        f"The email address of {format_list(numbers, limit=20)} has changed, so any password link "
        "that they were given earlier no longer works. They need a new link or invitation."
    )


def _render_preview(
    request: HttpRequest, member: Member, roster: Roster, form: Form | None = None
) -> HttpResponse:
    plan = plan_import(actor=member, roster=roster)
    return render_page(
        request,
        member,
        "staff/people/preview.html",
        form=form or forms.RosterPreviewForm(roster, initial={"column": plan.number_column}),
        plan=plan,
        roster=forms.encode_roster(roster),
        sends_mail=settings.SENDS_MAIL,
    )


def _summarise_import(result: ImportResult) -> str:
    summary = f"Added {result.added:,}, updated {result.updated:,}, removed {result.removed:,}."
    if result.invited:
        return f"{summary} Sending {format_count(result.invited, 'invitation')}."
    return summary
