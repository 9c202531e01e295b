"""The staff pages, for setting up and running an assignment."""
