"""Per-user API rate limits.

A database write per request would make reads as slow as writes. So each process counts in memory,
and adds to the shared count every `step` requests: a user gains at most `step` per process.
"""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from math import ceil

from django.db import transaction

from leaderboard.accounts.models import ApiUsage, User


class RateLimitExceeded(Exception):
    def __init__(self, limit: RateLimit, seconds: int) -> None:
        super().__init__(
            f"Too many calls: you may make {limit.calls:,} {limit.kind} in "
            f"{limit.seconds} seconds. Try again in {seconds} s."
        )
        self.seconds = seconds


@dataclass
class RateLimit:
    """A limit of `calls` requests of one `kind` per fixed window of `seconds`."""

    kind: str
    calls: int
    seconds: int
    step: int
    _period: int = field(init=False, default=0)
    _local_counts: Counter[int] = field(init=False, default_factory=Counter)
    _exhausted: set[int] = field(init=False, default_factory=set)
    _lock: threading.Lock = field(init=False, default_factory=threading.Lock)

    def count_request(self, user: User) -> None:
        period, elapsed = divmod(time.time(), self.seconds)
        with self._lock:
            if period != self._period:
                self._period, self._local_counts, self._exhausted = int(period), Counter(), set()
            exhausted = self._exhausted
            count = self._local_counts[user.pk]
            self._local_counts[user.pk] += 1
        is_step_full = count > 0 and count % self.step == 0 and user.pk not in exhausted
        if is_step_full and self._add_step(user, int(period)) >= self.calls:
            exhausted.add(user.pk)
        if user.pk in exhausted:
            raise RateLimitExceeded(self, ceil(self.seconds - elapsed))

    @transaction.atomic
    def _add_step(self, user: User, period: int) -> int:
        """Add `step` to the shared count of `user` in `period`, and return the total."""
        usage, _ = ApiUsage.objects.get_or_create(user=user, kind=self.kind)
        usage.calls = self.step + (usage.calls if usage.period == period else 0)
        usage.period = period
        usage.save()
        return usage.calls


# Enough to download the 6,000 datasets of a large class without a pause.
READ_LIMIT = RateLimit("reads", calls=10_000, seconds=600, step=50)
WRITE_LIMIT = RateLimit("changes", calls=120, seconds=60, step=10)


def count_api_request(user: User, method: str) -> None:
    (READ_LIMIT if method in ("GET", "HEAD") else WRITE_LIMIT).count_request(user)
