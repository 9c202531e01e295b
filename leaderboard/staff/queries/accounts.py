"""Which accounts a lecturer may manage.

An account serves all of a site's assignments, and any lecturer can add any student number to
theirs. Changing its email address or holding its password link gives control of the account, so
that is allowed only if the account has no access that the lecturer lacks.
"""

from collections.abc import Collection

from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member, Role


def get_manageable_users(lecturer: Member, users: Collection[User]) -> set[User]:
    """Return the `users` who have joined only `lecturer`'s assignments, except other lecturers."""
    rows = _get_foreign_memberships(lecturer, users).values_list("user", "has_joined", "is_active")
    listed = {pk for pk, _, _ in rows}
    joined = {pk for pk, has_joined, _ in rows if has_joined}
    active = {pk for pk, has_joined, is_active in rows if has_joined and is_active}
    own = Member.objects.filter(assignment__in=_get_own_assignments(lecturer), has_joined=True)
    # Someone who has left an assignment, or has yet to rejoin it, still has their work in it.
    with_work = joined | (listed - set(own.filter(user__in=listed).values_list("user", flat=True)))

    def has_other_access(user: User) -> bool:
        return user.pk in active or (user.is_in_use and (user.is_staff or user.pk in with_work))

    return {user for user in users if user.is_active and not has_other_access(user)}


def get_users_enrolled_elsewhere(lecturer: Member, users: Collection[User]) -> set[User]:
    """Return the `users` whom another lecturer has added, and whose link they may have held."""
    listed = set(_get_foreign_memberships(lecturer, users).values_list("user", flat=True))
    return {user for user in users if user.pk in listed}


def get_renumberable_users(lecturer: Member, users: Collection[User]) -> set[User]:
    """Return the `users` whose number can change without affecting another lecturer's marks."""
    return get_manageable_users(lecturer, users) - get_users_enrolled_elsewhere(lecturer, users)


def get_own_memberships(lecturer: Member, members: Collection[Member]) -> list[Member]:
    """Return `members`, and the same people's memberships in `lecturer`'s other assignments."""
    if not members:
        return []
    others = Member.objects.filter(
        user__in=[member.user_id for member in members],
        assignment__in=_get_own_assignments(lecturer),
    ).exclude(assignment=lecturer.assignment_id)
    return [*members, *others.select_related("user")]


def _get_foreign_memberships(lecturer: Member, users: Collection[User]) -> QuerySet[Member]:
    memberships = Member.objects.filter(user__in=users)
    return memberships.exclude(assignment__in=_get_own_assignments(lecturer))


def _get_own_assignments(lecturer: Member) -> QuerySet[Member, int]:
    memberships = permissions.get_memberships(lecturer.user).filter(role=Role.LECTURER)
    return memberships.values_list("assignment", flat=True)
