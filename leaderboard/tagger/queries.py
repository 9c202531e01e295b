"""Find drafts."""

from django.shortcuts import get_object_or_404

from leaderboard.assignments.models import Member
from leaderboard.tagger.models import Draft


def get_draft_or_404(member: Member, draft_id: int, *, include_published: bool = False) -> Draft:
    """Return a draft of `member`. Nobody else can access a draft, not even staff."""
    drafts = member.drafts.all() if include_published else member.drafts.filter(published_as=None)
    return get_object_or_404(drafts, pk=draft_id)
