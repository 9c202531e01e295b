"""Staff forms, in a module for each tab, and the fields that they share."""
