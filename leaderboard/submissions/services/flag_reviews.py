"""A lecturer's review of copy flags, which the release waits for."""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_actions
from leaderboard.submissions.models import Flag, FlagReview
from leaderboard.submissions.queries.flags import NEEDS_REVIEW, get_unreviewed_flags
from ner_core.errors import InputError


@transaction.atomic
def review_flags(*, actor: Member, flag_ids: Collection[int], reason: str = "") -> int:
    """Record and log a review of each flag in `flag_ids` that needs one. Return their count."""
    permissions.require_lecturer(actor)
    unreviewed = Flag.objects.filter(
        NEEDS_REVIEW, pk__in=flag_ids, evaluation__submission__owner__assignment=actor.assignment_id
    )
    flags = {
        (flag.evaluation.submission, flag.kind, flag.match_key): flag
        for flag in unreviewed.select_related("evaluation__submission__owner").order_by("pk")
    }
    if not flags:
        raise InputError("Select at least one flag that still needs a review.")
    FlagReview.objects.bulk_create(
        FlagReview(submission=submission, kind=kind, match_key=match_key)
        for submission, kind, match_key in flags
    )
    labels = defaultdict(list)
    for (submission, _, _), flag in flags.items():
        labels[submission.owner].append(f"“{flag.get_kind_display()}” on {str(submission).lower()}")
    actions = {owner: f"Reviewed the flag {', '.join(labels[owner])}" for owner in labels}
    log_actions(actor, actions, reason=reason)
    return len(flags)


def review_all_flags(*, actor: Member, reason: str = "") -> None:
    """Review every flag that needs it, for a scripted term such as the demo's."""
    if flag_ids := list(get_unreviewed_flags(actor.assignment).values_list("pk", flat=True)):
        review_flags(actor=actor, flag_ids=flag_ids, reason=reason)
