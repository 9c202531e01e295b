"""Timings against baselines measured in the same run. `python -m benchmarks` lists the suites."""
