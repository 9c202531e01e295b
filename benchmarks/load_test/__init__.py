"""The deadline load test: a course, its site as real processes, and simulated students."""
