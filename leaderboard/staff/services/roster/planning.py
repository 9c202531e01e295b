"""Plans a roster import. The preview shows the plan, and the import applies it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import is_link_invalidated_by_new_email
from leaderboard.assignments.identifiers import NUMBER_KEY, get_student_number
from leaderboard.assignments.models import Member, Role
from leaderboard.common.spreadsheets import Sheet
from leaderboard.staff.queries import accounts
from leaderboard.staff.services.roster.columns import detect_columns
from leaderboard.staff.services.roster.parsing import RosterEntry, parse_roster
from ner_core.errors import format_count


@dataclass(frozen=True)
class Roster:
    sheet: Sheet
    role: Role
    """The role of a new member whose row has none."""
    is_whole_class: bool
    domain: str = ""
    number_column: int | None = None


@dataclass
class ImportStep:
    """The changes to one person. A blank or None field means no change."""

    entry: RosterEntry
    member: Member | None
    role: Role | None = None
    name: str = ""
    email: str = ""
    restores: bool = False
    renumbers: bool = False
    needs_joining: bool = False
    invalidates_link: bool = False
    warning: str = ""

    @property
    def recased_number(self) -> str:
        """The row's number if it changes the letter case of a member's number, or else blank."""
        number = self.entry.ids.get(NUMBER_KEY, "")
        return number if self.member and number != get_student_number(self.member) else ""

    @property
    def has_changes(self) -> bool:
        details = self.name or self.email or self.renumbers or self.recased_number
        return bool(self.role or self.restores or details)

    @property
    def needs_invitation(self) -> bool:
        if self.member is None or self.needs_joining:
            return True
        is_pending = not self.member.user.is_in_use and (self.member.is_active or self.restores)
        return is_pending and bool(self.role or self.email or self.restores or self.renumbers)


@dataclass
class ImportPlan:
    number_column: int
    problems: list[tuple[int, str]]
    notes: list[str]
    steps: list[ImportStep] = field(default_factory=list)
    unlisted: list[Member] = field(default_factory=list)
    missing_email_count: int = 0

    @property
    def additions(self) -> list[ImportStep]:
        return [step for step in self.steps if not step.member]

    @property
    def updates(self) -> list[ImportStep]:
        return [step for step in self.steps if step.member and step.has_changes]

    @property
    def unchanged_count(self) -> int:
        return len(self.steps) - len(self.additions) - len(self.updates)

    @property
    def warnings(self) -> list[ImportStep]:
        return [step for step in self.steps if step.warning]

    @property
    def invalidated_links(self) -> list[str]:
        """The numbers of the people whose password links would stop working."""
        return [step.entry.number for step in self.steps if step.invalidates_link]

    @property
    def fingerprint(self) -> str:
        """A digest that changes if the import would no longer do what the preview showed."""
        steps = [
            (s.entry, s.member and s.member.pk, s.role, s.name, s.email, s.restores)
            for s in self.steps
        ]
        return hashlib.sha256(repr((steps, [m.pk for m in self.unlisted])).encode()).hexdigest()


def plan_import(*, actor: Member, roster: Roster) -> ImportPlan:
    all_members = actor.assignment.members.select_related("user").order_by("user__username")
    members = {member.user.username: member for member in all_members}
    columns = detect_columns(roster.sheet, members, roster.number_column)
    parsed = parse_roster(roster.sheet, columns, members, roster.role, roster.domain)
    plan = ImportPlan(columns.number, parsed.problems, roster.sheet.formatted_notes + parsed.notes)
    users = {user.username: user for user in User.objects.filter(username__in=parsed.entries)}
    renumbered = _find_unpadded_members(actor, members, parsed.entries, users)
    for number, member in renumbered.items():
        members[number], users[number] = members.pop(member.user.username), member.user
    manageable = accounts.get_manageable_users(actor, users.values())
    shared = accounts.get_users_enrolled_elsewhere(actor, users.values())
    for number, entry in parsed.entries.items():
        user, step = users.get(number), ImportStep(entry, members.get(number))
        step.renumbers = number in renumbered
        _plan_membership(step, actor, roster.role)
        _plan_details(step, user or User(), is_manageable=user is None or user in manageable)
        step.needs_joining = user in shared and (step.restores or not step.member)
        if user and not user.is_active:
            plan.problems.append((entry.row, "This account has been closed; remove the row."))
        else:
            plan.steps.append(step)
            has_email = user and user.email and not step.needs_joining
            plan.missing_email_count += not (step.member or entry.email or has_email)
    plan.problems.sort()
    if joining_count := sum(step.needs_joining for step in plan.steps):
        plan.notes.append(
            f"Another lecturer has added {format_count(joining_count, 'account')} on this list "
            "too. Each joins once its owner logs in and opens the link in your invitation."
        )
    # An invalid row may belong to a student who would otherwise seem to be unlisted.
    if roster.is_whole_class and not plan.problems:
        plan.unlisted = [
            member
            for number, member in members.items()
            if member.is_active and not member.is_staff and number not in parsed.entries
        ]
    return plan


def _find_unpadded_members(
    actor: Member, members: Mapping[str, Member], listed: Collection[str], taken: Collection[str]
) -> dict[str, Member]:
    """Return the members who were imported without leading zeros, by their correct number."""
    numbers = {
        members[unpadded]: number
        for number in listed
        if number.isdecimal() and number not in taken
        if (unpadded := number.lstrip("0")) in members and unpadded not in listed
    }
    renumberable = accounts.get_renumberable_users(actor, [member.user for member in numbers])
    return {number: member for member, number in numbers.items() if member.user in renumberable}


def _plan_membership(step: ImportStep, actor: Member, default_role: Role) -> None:
    member, row_role = step.member, step.entry.role
    if member is None:
        step.role = row_role or default_role
        return
    if row_role and row_role != member.role and member != actor:
        step.role = row_role
    elif not row_role and default_role not in (Role.STUDENT, member.role):
        step.warning = f"Stays a {member.role}. You can change their role on their page."
    if not member.is_active:
        # Moodle lists staff among the participants, and a removed one must not be restored.
        step.restores = (row_role or default_role) == (step.role or member.role)
        if not step.restores:
            step.warning = f"Was removed as a {member.role}. You can restore them on their page."


def _plan_details(step: ImportStep, user: User, *, is_manageable: bool) -> None:
    entry = step.entry
    if entry.name != user.name and (is_manageable or not user.name):
        step.name = entry.name
    # An email address that the last import also had must not undo a later correction.
    imported_email = step.member.roster_ids.get("email") if step.member else None
    if not entry.email or entry.email.lower() == user.email.lower():
        return
    if entry.email == imported_email and user.email:
        return
    if is_manageable:
        step.email = entry.email
        step.invalidates_link = is_link_invalidated_by_new_email(user)
    else:
        email = "another email address" if user.email else "no email address"
        remedy = (
            "If it is theirs, they can change it on their account page."
            if user.is_in_use
            else "Nobody has logged in to it, and another lecturer's assignment has it too."
        )
        step.warning = f"Already has an account, with {email}, which you cannot change. {remedy}"
