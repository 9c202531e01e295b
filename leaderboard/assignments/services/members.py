"""Add members to an assignment, and generate and validate their pseudonyms."""

import secrets
from collections.abc import Iterator, Mapping
from itertools import count, product

from django.contrib.auth.hashers import make_password
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.assignments.deadlines import raise_if_released
from leaderboard.assignments.identifiers import contains_student_number
from leaderboard.assignments.models import (
    ENSEMBLE_NAME,
    ERASED_NAME,
    REFERENCE_NAME,
    Assignment,
    Member,
    Role,
)
from leaderboard.common.confusables import compute_skeletons, find_confusable
from leaderboard.common.text import clean_display_name, normalize_text
from ner_core.classifiers import catalogue
from ner_core.errors import InputError

# The names and tags that the site itself shows where a pseudonym can appear.
_RESERVED_NAMES = (
    *(REFERENCE_NAME, ENSEMBLE_NAME, ERASED_NAME, "Baseline", "Starter kit", "Staff", "You"),
    *(
        catalogue.get_catalogue_entry(prefix + classifier).title
        for classifier in (*catalogue.CATALOGUE, catalogue.POS_CLASSIFIER)
        for prefix in ("", catalogue.BAGGED_PREFIX)
    ),
)

_ADJECTIVES = """
    Agile Amber Bold Brave Bright Calm Clever Coral Daring Eager Gentle Golden Hardy Jolly Keen
    Lively Lucky Mellow Merry Misty Nimble Noble Patient Plucky Quick Quiet Rustic Sandy Silver
    Steady Sunny Swift Tidy Vivid Wise Witty
""".split()  # noqa: SIM905
_ANIMALS = """
    Badger Bilby Bison Crane Dingo Dolphin Echidna Falcon Finch Gecko Heron Ibis Koala Lemur Lynx
    Magpie Marmot Numbat Ocelot Osprey Otter Panda Pelican Petrel Possum Puffin Quokka Raven
    Robin Stoat Tapir Toucan Wallaby Walrus Wombat Wren
""".split()  # noqa: SIM905


@transaction.atomic
def add_members(*, assignment: Assignment, people: Mapping[str, str], role: Role) -> list[Member]:
    """Add `people`, which maps student numbers to names. Existing members are unchanged."""
    names = {User.normalize_username(number): name for number, name in people.items()}
    users = [User(username=key, name=names[key], password=make_password(None)) for key in names]
    User.objects.bulk_create(users, ignore_conflicts=True)
    new_users = User.objects.filter(username__in=names).exclude(memberships__assignment=assignment)
    if role == Role.LECTURER:
        new_users.update(is_staff=True)
    pseudonyms = _generate_pseudonyms(assignment)
    return Member.objects.bulk_create(
        Member(
            assignment=assignment,
            user=user,
            role=role,
            pseudonym=pseudonym,
            folded_pseudonym=normalize_text(pseudonym),
        )
        for user, pseudonym in zip(new_users.order_by("username"), pseudonyms, strict=False)
    )


@transaction.atomic
def set_pseudonym(*, member: Member, pseudonym: str) -> None:
    raise_if_released(member.assignment)
    pseudonym = clean_display_name(pseudonym, field_name="pseudonym", max_length=30)
    key = normalize_text(pseudonym)
    if sum(map(str.isdigit, key)) >= 5 or "@" in key or contains_student_number(member, key):
        raise InputError("A pseudonym cannot contain a student number or email; choose another.")
    if reserved := find_confusable(pseudonym, _RESERVED_NAMES):
        raise InputError(f'"{pseudonym}" is taken: the site uses "{reserved}"; choose another.')
    others = member.assignment.members.exclude(pk=member.pk)
    if find_confusable(pseudonym, others.values_list("pseudonym", flat=True)):
        raise InputError(f'"{pseudonym}" is taken, or looks like one that is; choose another.')
    Member.objects.filter(pk=member.pk).update(pseudonym=pseudonym, folded_pseudonym=key)


def _generate_pseudonyms(assignment: Assignment) -> Iterator[str]:
    """Yield unused pseudonyms in random order, so that none reveals a position in the roster."""
    pseudonyms = assignment.members.values_list("pseudonym", flat=True)
    taken = {skeleton for pseudonym in pseudonyms for skeleton in compute_skeletons(pseudonym)}
    names = [" ".join(pair) for pair in product(_ADJECTIVES, _ANIMALS)]
    secrets.SystemRandom().shuffle(names)
    for suffix in count(1):
        numbered = (name if suffix == 1 else f"{name} {suffix}" for name in names)
        yield from (name for name in numbered if taken.isdisjoint(compute_skeletons(name)))
