"""Students' submissions and reports, their evaluation in the sandbox, and their flags."""
