"""API tokens. Only a hash is stored, so a copy of the database reveals no token."""

import hashlib
import secrets

from django.db import transaction

from leaderboard.accounts.models import ApiToken, User
from ner_core.errors import InputError

_MAX_TOKENS = 20


@transaction.atomic
def create_token(user: User) -> str:
    if user.tokens.count() >= _MAX_TOKENS:
        raise InputError(f"You have {_MAX_TOKENS} tokens, which is the limit; revoke one first.")
    token = f"nb_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, digest=_hash_token(token), ending=token[-4:])
    return token


def authenticate_token(token: str) -> User | None:
    return User.objects.filter(tokens__digest=_hash_token(token), is_active=True).first()


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
