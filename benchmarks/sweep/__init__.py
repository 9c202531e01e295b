"""The parts of `python -m benchmarks sweep`. Each has `iter_cases` and `get_untimed`."""
