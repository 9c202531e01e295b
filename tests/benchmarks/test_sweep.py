from benchmarks.suites.sweep import Sweep
from benchmarks.sweep import commands
from benchmarks.sweep.calls import CALLS, EXCLUDED
from benchmarks.sweep.cases import Case, CaseFailedError, Growth, Size, Usage
from benchmarks.sweep.site import iter_routes
from tests.support.routes import RULES


def find_misses(growth, measure, untimed=None):
    sweep = Sweep(match="", repeats=2)
    for size in Size:
        sweep.run(size, [Case("work", growth, lambda size=size: measure(size))])
    return [result.name for result in sweep.iter_results(untimed or {}) if not result.met]


def test_growth_beyond_the_allowed_ratio_is_a_miss():
    assert find_misses(Growth.LINEAR, lambda n: Usage(n / 100, n, 5 + n)) == []
    assert find_misses(Growth.FLAT, lambda n: Usage(max(n, 10) / 100, 1, 5)) == [
        "work: large against usual, ms"
    ]
    assert find_misses(Growth.LINEAR, lambda n: Usage(0.01, n * n, 5 + n.of(600))) == [
        "work: usual against small, MB",
        "work: usual against small, queries",
        "work: large against usual, MB",
        "work: large against usual, queries",
    ]


def test_what_fails_or_is_left_out_for_no_reason_is_a_miss():
    def fail(size):
        raise CaseFailedError("it answered 400")

    def succeed(size):
        return Usage(0.01, 1)

    assert find_misses(Growth.FLAT, succeed, {"other": "it needs a provider"}) == []
    expected = ["failed or overlooked, against timed"]
    assert (
        find_misses(Growth.FLAT, succeed, {"other": ""})
        == find_misses(Growth.FLAT, fail)
        == expected
    )


def test_every_command_and_every_route_that_changes_something_has_a_case():
    assert all(commands.get_untimed().values())
    assert {call.route for call in CALLS} | EXCLUDED.keys() <= set(iter_routes())
    write_routes = {route for route, rule in RULES.items() if rule.writers}
    # Following the link is the change, and every route gets a GET.
    write_routes.remove("accounts/address/<str:signed>/")
    assert write_routes <= {call.route for call in CALLS if call.method != "GET"}
