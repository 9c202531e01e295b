"""Small plots of F1, as inline SVG that takes its colours from the stylesheet.

Only the CLI uses matplotlib: it is too slow for a request, and the CSP blocks its inline styles.
"""

import math
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from django.utils.html import escape
from django.utils.safestring import SafeString

_WIDTH, _LEFT, _BOTTOM, _MARGIN = 320, 44, 38, 10


class Point(NamedTuple):
    x: float
    y: float
    css_class: str = ""
    label: str = ""


class BoxStatistics(TypedDict):
    quartiles: list[float]
    whiskers: list[float]
    count: int
    outlier_count: int


def render_scatter_plot(points: Sequence[Point], *, x_label: str, y_label: str) -> SafeString:
    """Both axes share a scale, so the diagonal is where the two are equal."""
    ticks = _compute_ticks([value for point in points for value in point[:2]])
    axes = _Axes(ticks, ticks, height=310)
    diagonal = axes.render_line([(ticks[0], ticks[0]), (ticks[-1], ticks[-1])], "guide")
    return axes.render_svg(diagonal + axes.render_points(points), x_label, y_label)


def render_line_plot(f1_by_submission: Mapping[int, float]) -> SafeString:
    if len(f1_by_submission) < 2:
        return SafeString()
    numbers = range(min(f1_by_submission), max(f1_by_submission) + 1)
    x_ticks = sorted({*numbers[:: len(numbers) // 8 + 1][:-1], numbers[-1]})
    axes = _Axes(x_ticks, _compute_ticks(f1_by_submission.values()), height=190)
    points = axes.render_points(Point(*pair) for pair in f1_by_submission.items())
    trend = axes.render_line(f1_by_submission.items(), "trend")
    return axes.render_svg(trend + points, "Submission", "F1")


def render_fitness_plot(best_by_generation: Sequence[float]) -> SafeString:
    last = len(best_by_generation) - 1
    axes = _Axes([*range(0, last, 10), last], _compute_fine_ticks(best_by_generation), height=220)
    trend = axes.render_line(enumerate(best_by_generation), "trend")
    return axes.render_svg(trend, "Generation", "Best fitness")


def compute_box_statistics(values: Sequence[float]) -> BoxStatistics:
    """Use Tukey's whiskers. Outliers are only counted: one empty vote would flatten the box."""
    lower, median, upper = statistics.quantiles(values, method="inclusive")
    margin = 1.5 * (upper - lower) + 1e-9
    inliers = [value for value in values if lower - margin <= value <= upper + margin]
    return {
        "quartiles": [lower, median, upper],
        "whiskers": [min(lower, *inliers), max(upper, *inliers)],
        "count": len(values),
        "outlier_count": len(values) - len(inliers),
    }


def render_box_plot(fitness: BoxStatistics) -> SafeString:
    lower, median, upper = fitness["quartiles"]
    whiskers = zip((lower, upper), fitness["whiskers"], strict=True)
    axes = _Axes([0, 10], _compute_fine_ticks(fitness["whiskers"]), height=220, label_x=False)
    strokes = [
        [(3, lower), (7, lower), (7, upper), (3, upper), (3, lower)],
        [(3, median), (7, median)],
        *([(5, edge), (5, end), (4, end), (6, end)] for edge, end in whiskers),
    ]
    box = "".join(axes.render_line(stroke, "trend") for stroke in strokes)
    count, outlier_count = fitness["count"], fitness["outlier_count"]
    caption = f"{count} votes, median {median:.3f}; {outlier_count} beyond the whiskers"
    return axes.render_svg(box, caption, "Fitness")


def _compute_fine_ticks(values: Sequence[float]) -> list[float]:
    """Return ticks for `values` that may differ only in the third decimal place."""
    low, high = math.floor(1000 * min(values)), math.ceil(1000 * max(values))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200) if high - low <= 5 * step)
    first = min(low - low % step, 1000 - step)
    return [tick / 1000 for tick in range(first, max(high, first + 1) + step, step)]


def _compute_ticks(values: Collection[float]) -> list[float]:
    """Return ticks that enclose `values`, 0.1 apart, or 0.2 if there would be more than six."""
    low = min(9, math.floor(10 * min(values)))
    high = max(low + 1, math.ceil(10 * max(values)))
    step = 1 if high - low <= 5 else 2
    return [tenth / 10 for tenth in range(low - low % step, high + step, step)]


class _Axes:
    def __init__(
        self, x_ticks: Sequence[float], y_ticks: Sequence[float], height: int, label_x: bool = True
    ) -> None:
        self._x_ticks, self._y_ticks, self._height = x_ticks, y_ticks, height
        self._labelled_x_ticks = x_ticks if label_x else ()
        self._bottom = height - _BOTTOM

    def render_points(self, points: Iterable[Point]) -> str:
        marks = []
        for point in points:
            x, y = self._scale_x(point.x), self._scale_y(point.y)
            marks.append(f'<circle class="{point.css_class}" cx="{x}" cy="{y}" r="3.5"/>')
            if point.label:
                marks.append(f'<text class="name" x="{x - 6}" y="{y - 5}">{point.label}</text>')
        return "".join(marks)

    def render_line(self, points: Iterable[tuple[float, float]], css_class: str) -> str:
        path = " ".join(f"{self._scale_x(x)},{self._scale_y(y)}" for x, y in points)
        return f'<polyline class="{css_class}" points="{path}"/>'

    def render_svg(self, marks: str, x_label: str, y_label: str) -> SafeString:
        grid = [
            self.render_line([(self._x_ticks[0], tick), (self._x_ticks[-1], tick)], "grid")
            + f'<text class="end" x="{_LEFT - 6}" y="{self._scale_y(tick) + 3}">{tick:g}</text>'
            for tick in self._y_ticks
        ]
        for tick in self._labelled_x_ticks:
            grid.append(f'<text x="{self._scale_x(tick)}" y="{self._bottom + 15}">{tick:g}</text>')
        x_label, y_label = escape(x_label), escape(y_label)
        return SafeString(
            f'<svg class="plot" viewBox="0 0 {_WIDTH} {self._height}" role="img" '
            f'aria-label="{y_label} against {x_label}">{"".join(grid)}{marks}'
            f'<text x="{(_WIDTH + _LEFT) // 2}" y="{self._height - 5}">{x_label}</text>'
            f'<text transform="translate(11 {self._bottom // 2}) rotate(-90)">{y_label}</text>'
            "</svg>"
        )

    def _scale_x(self, value: float) -> float:
        return round(_LEFT + _normalise(value, self._x_ticks) * (_WIDTH - _LEFT - _MARGIN), 1)

    def _scale_y(self, value: float) -> float:
        axis_length = self._bottom - 2 * _MARGIN
        return round(self._bottom - _normalise(value, self._y_ticks) * axis_length, 1)


def _normalise(value: float, ticks: Sequence[float]) -> float:
    return (value - ticks[0]) / (ticks[-1] - ticks[0])
