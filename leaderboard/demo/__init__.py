"""A small invented class, for trying the site."""
