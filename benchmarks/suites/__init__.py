"""One module a suite. Each defines `main`, made with `benchmarks.harness.suite`."""
