"""One member's page: their details, role and invitation."""

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from leaderboard.accounts.services.links import is_link_invalidated_by_new_email
from leaderboard.assignments import permissions
from leaderboard.assignments.identifiers import get_export_email, get_student_number
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import get_post_data
from leaderboard.mail.services.outbox import can_receive_mail
from leaderboard.staff.forms.people import MemberDetailsForm, RoleForm
from leaderboard.staff.queries.people import get_member_rows, get_recipient
from leaderboard.staff.services.roster import invitations, members
from leaderboard.staff.views.people import describe_invalidated_links, get_site_url
from ner_core.errors import InputError


@never_cache
@member_page
def person(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    permissions.require_lecturer(member)
    target = get_object_or_404(member.assignment.members.select_related("user"), pk=member_id)
    user, action = target.user, request.POST.get("action")
    details = MemberDetailsForm(
        initial={"number": get_student_number(target), "name": user.name, "address": user.email},
        **(get_post_data(request) if action == "details" else {}),
    )
    path = invitations.get_invitation_links(member, [target]).get(target)
    try:
        if action == "reset":
            path = invitations.create_reset_link(actor=member, member=target)
        elif message := _apply_action(request, member, target, details):
            messages.success(request, message)
            # A lecturer who has just given up the role can no longer open this page.
            return redirect("home" if target == member else request.path)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(request.path)
    return render_page(
        request,
        member,
        "staff/people/person.html",
        person=get_member_rows(member, [target])[0],
        details=details,
        role_form=RoleForm(initial={"role": target.role}),
        link=path and get_site_url(request) + path,
        can_receive_mail=can_receive_mail(get_recipient(target)),
        export_email=get_export_email(target),
        can_reset_password=invitations.can_reset_password(member, target),
    )


def _apply_action(request: HttpRequest, actor: Member, member: Member, details: Form) -> str:
    """Apply the posted action to `member`, and return a success message, or blank if none ran."""
    match request.POST.get("action"):
        case "details" if details.is_valid():
            user = member.user
            old_email, had_link = user.email, is_link_invalidated_by_new_email(user)
            members.set_details(actor=actor, member=member, **details.cleaned_data)
            if had_link and user.email != old_email:
                return f"Saved. {describe_invalidated_links([user.username])}"
            return "Saved."
        case "export-address":
            members.export_account_email(actor=actor, member=member)
            return "The Moodle export now has the account's email address."
        case "role" if (form := RoleForm(request.POST)).is_valid():
            members.set_roles(actor=actor, roles={member: form.cleaned_data["role"]})
            return f"{member.user.username} is now a {form.cleaned_data['role']}."
        case "remove":
            members.set_active(actor=actor, members=[member], active=False)
            return f"{member.user.username} has been removed. Their work is kept."
        case "restore":
            members.set_active(actor=actor, members=[member], active=True)
            return f"{member.user.username} is a member again."
        case "invite" if member.is_active:
            if invitations.send_invitations(actor=actor, members=[member]):
                return "Sending the invitation."
    return ""
