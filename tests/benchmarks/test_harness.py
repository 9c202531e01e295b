import json

import click
from click.testing import CliRunner

from benchmarks.__main__ import main
from benchmarks.harness import Result, suite


def test_the_suites_are_listed():
    result = CliRunner().invoke(main)
    assert (result.exit_code, "scoring" in result.stdout) == (0, True)


def test_a_suite_reports_each_ratio_against_its_target():
    @suite
    @click.option("--size", type=int)
    def sample(quick, size):
        yield Result("faster", ours=1, baseline=size, target=10, is_speedup=quick)
        yield Result("no slower", ours=3, baseline=size, target=1)

    output = CliRunner().invoke(sample, ["--quick", "--json", "--size", "4"]).stdout
    assert json.loads(output) == [
        {"name": "faster", "ours": 1, "baseline": 4, "ratio": 4, "target": 10, "met": False},
        {"name": "no slower", "ours": 3, "baseline": 4, "ratio": 0.75, "target": 1, "met": True},
    ]
