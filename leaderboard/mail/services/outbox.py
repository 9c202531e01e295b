"""Queues, deletes and retries mail. Queue a message in the transaction that it reports."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.template import Context, Engine
from django.utils import timezone

from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue_at
from leaderboard.mail.models import Mail

if TYPE_CHECKING:
    from leaderboard.accounts.models import User


_MAX_SUBJECT_LENGTH = 200


def enqueue_mail(
    *,
    users: Iterable[User],
    subject: str,
    template: str,
    context: Mapping[str, object] | None = None,
    get_user_context: Callable[[User], Mapping[str, object]] = lambda user: {},
) -> list[User]:
    """Queue a plain-text message for each of `users` who can receive mail, and return those users.

    `template` is rendered without escaping. Its variables are `context`, `get_user_context(user)`,
    `user`, and `site`, the base URL.
    """
    recipients = [user for user in users if can_receive_mail(user)]
    if not recipients:
        return []
    body_template = Engine.get_default().get_template(template)
    shared_context = {"site": settings.SITE_ADDRESS, **(context or {})}
    subject = " ".join(subject.split())[:_MAX_SUBJECT_LENGTH]

    def render_body(user: User) -> str:
        values = Context(
            {**shared_context, "user": user, **get_user_context(user)}, autoescape=False
        )
        # Mail must not contain NUL, but a program's log can.
        return body_template.render(values).replace("\0", "").strip() + "\n"

    with transaction.atomic(savepoint=False):
        Mail.objects.bulk_create(
            Mail(
                user=user,
                address=user.email,
                template=template,
                subject=subject,
                body=render_body(user),
            )
            for user in recipients
        )
        enqueue_at(timezone.now(), JobName.SEND_MAIL, None)
    return recipients


def can_receive_mail(user: User) -> bool:
    return bool(settings.SENDS_MAIL and user.email and user.is_active)


def delete_pending_mail(*, users: Iterable[User]) -> None:
    """Delete the unsent mail of `users`. Sent mail is not stored."""
    Mail.objects.filter(user__in=users).delete()


@transaction.atomic
def retry_mail() -> int:
    """Requeue every failed message, as after a mail server is fixed, and return their count."""
    now = timezone.now()
    if count := Mail.objects.exclude(error="").update(
        next_attempt_at=now, queued_at=now, attempts=0
    ):
        enqueue_at(now, JobName.SEND_MAIL, None)
    return count
