"""Render a member's name as the viewer may see it."""

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member, Role

register = template.Library()


@register.simple_tag(takes_context=True, name="member_name")
def render_member_tag(context: template.Context, member: Member) -> SafeString:
    return render_member(context["member"], member)


def render_member(viewer: Member, member: Member) -> SafeString:
    show_username = permissions.can_view_identities(viewer)
    username = member.user.username if show_username else ""
    return render_member_name(
        member.pseudonym,
        member.role,
        username,
        is_viewer=member == viewer,
        show_username=show_username,
    )


def render_member_name(
    pseudonym: str, role: str, username: str, *, is_viewer: bool, show_username: bool
) -> SafeString:
    if is_viewer:
        suffix = ' <span class="tag accent">you</span>'
    elif role != Role.STUDENT:
        suffix = ' <span class="tag">staff</span>'
    else:
        suffix = f' <span class="muted">{escape(username)}</span>' if show_username else ""
    return SafeString(f"<bdi>{escape(pseudonym)}</bdi>{suffix}")
