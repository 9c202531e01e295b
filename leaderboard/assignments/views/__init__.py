"""Views and view helpers that belong to an assignment as a whole."""
