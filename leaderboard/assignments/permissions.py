"""Access rules. Pages and the API call these, and have no rules of their own."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment, Member, Role

_RANKABLE_LOOKUP = {"role": Role.STUDENT, "is_active": True, "is_disqualified": False}


def get_memberships(user: User) -> QuerySet[Member]:
    """Return the memberships that give `user` access."""
    return user.memberships.filter(is_active=True, has_joined=True).select_related("assignment")


def get_member_or_404(user: User, **assignment: object) -> Member:
    """Return the membership of `user`. A 404 hides from others that the assignment exists."""
    lookup = {f"assignment__{field}": value for field, value in assignment.items()}
    member = get_memberships(user).filter(**lookup).first()
    if member is None:
        raise Http404
    return member


def require_staff(member: Member) -> None:
    if not member.is_staff:
        raise PermissionDenied("Only this assignment's staff can open that page.")


def require_lecturer(member: Member) -> None:
    if not member.is_lecturer:
        raise PermissionDenied("Only this assignment's lecturers can do that.")


def require_site_staff(user: User) -> None:
    if not user.is_staff:
        raise PermissionDenied("Only lecturers can create an assignment.")


def can_view_private_work(viewer: Member, owner_id: int) -> bool:
    """Code, logs, upload notes and withdrawn datasets are visible to their owner and to staff."""
    return viewer.is_staff or viewer.pk == owner_id


def make_visible_submissions_filter(viewer: Member) -> Q:
    """Return a filter for the submissions or reports that `viewer` may see."""
    return Q(owner__assignment=viewer.assignment_id) if viewer.is_staff else Q(owner=viewer)


def make_visible_datasets_filter(viewer: Member) -> Q:
    in_assignment = Q(assignment=viewer.assignment_id)
    if viewer.is_staff:
        return in_assignment
    return in_assignment & (Q(withdrawn_at=None) | Q(owner=viewer))


def can_change_dataset(viewer: Member, owner_id: int) -> bool:
    return viewer.pk == owner_id


def can_view_identities(viewer: Member) -> bool:
    """Students see only one another's pseudonyms."""
    return viewer.is_staff


def can_view_hidden_scores(viewer: Member) -> bool:
    has_live_scores = viewer.assignment.live_scores and not viewer.is_withheld
    return viewer.is_staff or has_live_scores or can_view_bonus(viewer)


def can_view_hidden_runs(viewer: Member) -> bool:
    """Staff only: logs and errors could quote a hidden test, which the next term reuses."""
    return viewer.is_staff


def can_view_bonus(viewer: Member) -> bool:
    """A student whose mark is withheld is treated as before the release."""
    return viewer.assignment.released_at is not None and not viewer.is_withheld


def is_rankable(member: Member) -> bool:
    return all(getattr(member, field) == value for field, value in _RANKABLE_LOOKUP.items())


def get_rankable_members(assignment: Assignment) -> QuerySet[Member]:
    return assignment.members.filter(**_RANKABLE_LOOKUP)
