"""Mark exports for spreadsheets, Canvas and Moodle."""
