"""The effect of a roster import on password links that were issued before it."""

from tests.support.roster import ADA, BO, HEADER, accept_invitation, is_link_valid


def test_first_address_keeps_the_link_valid_until_it_is_used(roster_owner):
    roster_owner.import_roster(HEADER + "z1,Ada Okafor,")
    link = roster_owner.get_links()["z1"]
    preview = roster_owner.preview_roster(HEADER + ADA)
    assert "stop working" not in preview.text
    assert "no longer works" not in roster_owner.confirm_import(preview).text
    accept_invitation(link)
    assert not is_link_valid(link)


def test_changed_address_names_the_invalidated_link_before_and_after_the_import(roster_owner):
    roster_owner.import_roster(HEADER + ADA + BO)
    links = roster_owner.get_links()
    preview = roster_owner.preview_roster(HEADER + "z1,Ada Okafor,ada.o@uni.example\n" + BO)
    assert "1 password link will stop working" in preview.text
    assert "new link or invitation to z1." in preview.text
    assert "The email address of z1 has changed" in roster_owner.confirm_import(preview).text
    assert not is_link_valid(links["z1"])
    assert is_link_valid(links["z2"])
    assert is_link_valid(roster_owner.get_links()["z1"])


def test_editing_an_address_names_the_invalidated_link(roster_owner):
    roster_owner.import_roster(HEADER + ADA)
    saved = roster_owner.request_member_page(
        "z1", action="details", number="z1", address="a.o@uni.example"
    )
    assert "The email address of z1 has changed" in saved.text
