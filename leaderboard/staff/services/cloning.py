"""Create an assignment from an earlier one."""

from copy import copy

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Assignment, DataSplit, Role, generate_reference_secret
from leaderboard.assignments.services.reference_scheduling import copy_reference_settings
from leaderboard.assignments.services.staff_data import copy_data_version, save_new_assignment
from ner_core.errors import InputError


def get_clonable_assignments(user: User) -> QuerySet[Assignment]:
    """Return those where `user` is a lecturer, since a clone has hidden tests and private files."""
    memberships = permissions.get_memberships(user).filter(role=Role.LECTURER)
    assignment_ids = memberships.values("assignment")
    return Assignment.objects.filter(pk__in=assignment_ids).order_by("-due_date", "id")


def copy_settings(source: Assignment) -> Assignment:
    """Return an unsaved assignment with the settings and text of `source`."""
    draft = copy(source)
    draft.pk, draft._state.adding = None, True
    draft.slug, draft.labels, draft.released_at = "", [], None
    draft.reference_secret = generate_reference_secret()
    return draft


@transaction.atomic
def clone_assignment(*, assignment: Assignment, source: Assignment, lecturer: User) -> None:
    """Save `assignment` with the data, reference and baselines of `source`, not its members."""
    if not get_clonable_assignments(lecturer).contains(source):
        raise InputError("You can clone only an assignment of which you are a lecturer.")
    versions = [copy_data_version(source.get_data(data_split)) for data_split in DataSplit]
    save_new_assignment(assignment, lecturer, versions)
    copy_reference_settings(source, target=assignment)
