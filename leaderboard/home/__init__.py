"""The home and overview pages, which show a member's status and next step."""
