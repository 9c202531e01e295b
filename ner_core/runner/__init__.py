"""Run an untrusted trainer and tester: from the archive, through the sandbox, to a verdict."""
