"""The processes of a running site: startup, the web server, the workers and their supervisor."""
