"""The template tag that shows alerts to staff."""

from django import template
from django.db.models import Q

from leaderboard.assignments.models import Member
from leaderboard.operations.models import Alert

register = template.Library()


@register.inclusion_tag("operations/alerts.html")
def show_alerts(member: Member | None) -> dict[str, object]:
    if not member or not member.is_staff:
        return {}
    alerts = Alert.objects.filter(Q(assignment=None) | Q(assignment=member.assignment_id))
    return {"alerts": alerts.order_by("id"), "assignment": member.assignment}
