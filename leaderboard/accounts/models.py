"""Users, their API tokens, and the counters for throttling and rate limits."""

from django.contrib.auth import models as auth
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower

from leaderboard.common.text import normalize_text

validate_student_number = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9._@-]{0,63}\Z",
    "Use letters and digits, as in z1234567. Dots, hyphens, _ and @ are allowed too.",
)


class UserManager(auth.UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(username=User.normalize_username(username or ""))


class User(auth.AbstractUser):
    """`is_staff` lets a user create assignments. Within one, the member's role decides."""

    username = models.CharField(
        "student number", max_length=64, unique=True, validators=[validate_student_number]
    )
    name = models.CharField(max_length=150, blank=True)
    invited_at = models.DateTimeField(null=True)
    # The OpenID Connect issuer URL and `sub` claim, stored at the first single sign-on.
    provider_identity = models.TextField(blank=True, db_index=True)
    first_name = last_name = None  # type: ignore[assignment]

    objects = UserManager()  # type: ignore[misc]

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(username=Lower("username")), name="username_is_lower_case"
            )
        ]

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return normalize_text(username.strip())

    @property
    def is_in_use(self) -> bool:
        """Whether the user has ever logged in or set a password."""
        return self.last_login is not None or self.has_usable_password()


class ThrottledAttempt(models.Model):
    """A failed login or a link request. Keys are digests, in case one is a mistyped password."""

    account = models.CharField(max_length=64, db_index=True)
    source = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Attempt at {self.created_at}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"…{self.ending}"


class ApiUsage(models.Model):
    """A user's API request count in the latest period, as far as the processes have flushed it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10)
    period = models.BigIntegerField(default=0)
    calls = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "kind"], name="one_usage_a_kind")]

    def __str__(self) -> str:
        return f"{self.calls} {self.kind}"
