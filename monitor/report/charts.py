"""Trends and spectra as shapes for an SVG template. Matplotlib would take seconds, and stay in the daemon."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from monitor.report.clock import WallClock
from pipelines.arrays import Floats
from pipelines.diagnosis.baseline import DAY_S
from pipelines.diagnosis.outlook import Outlook

LEFT, RIGHT, TOP, BOTTOM = 44, 14, 20, 20  # margins, in pixels
WIDE, HALF, HEIGHT = 680, 336, 130
HEADROOM = 1.15
LABEL_WIDTH = 6  # pixels that a character of a mark's label takes, at most
FUTURE = 0.6  # of the past, that a trend gives to its forecast at most
MOST_TICKS = 7
GAP_STEPS = 8  # times the usual step between readings: no line is drawn across a longer stop
_TIME_STEPS_S = (
    60,
    300,
    900,
    3600,
    3 * 3600,
    6 * 3600,
    *(DAY_S * days for days in (1, 2, 7, 14, 28, 91, 364)),
)


class Tick(NamedTuple):
    """A place along an axis, in pixels."""

    at: float
    label: str


@dataclass(slots=True)
class Chart:
    """Its vertical axis starts at 0. `trace` is an SVG path, and the other shapes are lists of points."""

    title: str
    width: int
    left: float
    right: float
    top: float
    trace: str = ""
    fan: str = ""
    likely: str = ""
    limit: float | None = None
    x_ticks: list[Tick] = field(default_factory=list)
    marks: list[Tick] = field(default_factory=list)

    @property
    def y_ticks(self) -> list[Tick]:
        """Round values."""
        return [Tick(self.y(value), f"{value:g}") for value in _round_values(self.top, 5)]

    def x(self, value: float) -> float:
        """Return where a value lies across it."""
        return round(LEFT + (value - self.left) / (self.right - self.left) * (self.width - LEFT - RIGHT), 1)

    def y(self, value: float) -> float:
        """Return where a value lies up it."""
        return round(HEIGHT - BOTTOM - value / self.top * (HEIGHT - TOP - BOTTOM), 1)

    def points(self, pairs: Iterable[tuple[float, float]]) -> str:
        """Return a shape."""
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in pairs)

    def draw(self, xs: ArrayLike, ys: ArrayLike) -> None:
        """Make the trace, of the highest value in each column of pixels. `xs` ascend."""
        across, values = np.asarray(xs, float), np.asarray(ys, float)
        columns = ((across - self.left) / (self.right - self.left) * self.width).astype(int)
        columns, starts = np.unique(columns, return_index=True)
        steps = np.diff(columns, prepend=columns[0])
        breaks = np.flatnonzero(steps > GAP_STEPS * max(np.median(steps), 2))
        pieces = np.split(np.column_stack((across[starts], np.maximum.reduceat(values, starts))), breaks)
        self.trace = "".join(f"M{self.points(piece.tolist())}h0" for piece in pieces)

    def mark(self, marks: Iterable[tuple[float, str]]) -> None:
        """Add upright lines. A label that would overprint the one before it is left out."""
        free = -math.inf
        for value, label in sorted(mark for mark in marks if self.left <= mark[0] <= self.right):
            at, half = self.x(value), len(label) * LABEL_WIDTH / 2
            fits = bool(label) and at - half >= free
            self.marks.append(Tick(at, label * fits))
            free = at + half if fits else free


def trend_chart(
    title: str,
    readings: Sequence[tuple[float, float]],
    marks: Iterable[tuple[float, str]],
    outlook: Outlook | None,
    clock: WallClock,
) -> Chart:
    """Return times and levels, with a fan from the latest to the range of a forecast."""
    times_s, values = zip(*readings, strict=True)
    marks = list(marks)
    end_s = max(times_s[-1], times_s[0] + 60, *(time_s for time_s, _ in marks))
    chart = Chart(title, WIDE, times_s[0], end_s, HEADROOM * max(values) or 1.0)
    if outlook and outlook.forecast and outlook.level and (critical := outlook.critical_level):
        now = outlook.measured_s, outlook.level[1]
        earliest, likely, latest = ((outlook.measured_s + each, critical) for each in outlook.forecast)
        chart.right = max(end_s, min(latest[0], max(end_s + FUTURE * (end_s - chart.left), earliest[0])))
        chart.top = max(chart.top, HEADROOM * critical)
        chart.fan, chart.likely = chart.points((now, earliest, latest)), chart.points((now, likely))
        chart.limit = chart.y(critical)
    chart.draw(times_s, values)
    chart.mark(marks)
    chart.x_ticks = _time_ticks(chart, clock)
    return chart


def spectrum_charts(
    spectra: Sequence[tuple[str, Floats, float]], top_hz: float, lines: Sequence[tuple[float, str]]
) -> list[Chart]:
    """Return a chart for each title, amplitudes and width of a bin, all on the same scales."""
    shown = [(title, values[: int(top_hz / bin_hz) + 1], bin_hz) for title, values, bin_hz in spectra]
    top = HEADROOM * max(float(values.max()) for _, values, _ in shown) or 1.0
    charts = []
    for title, values, bin_hz in shown:
        chart = Chart(title, HALF if len(shown) > 1 else WIDE, 0.0, top_hz, top)
        chart.draw(np.arange(len(values)) * bin_hz, values)
        chart.mark(lines)
        chart.x_ticks = [Tick(chart.x(hz), f"{hz:g}" if hz else "0 Hz") for hz in _round_values(top_hz, 6)]
        charts.append(chart)
    return charts


def _round_values(top: float, most_steps: int) -> list[float]:
    decade = 10.0 ** math.floor(math.log10(top / most_steps))
    step = next(decade * factor for factor in (1, 2, 5, 10) if top / (decade * factor) <= most_steps)
    return [float(f"{number * step:.6g}") for number in range(int(top / step) + 1)]


def _time_ticks(chart: Chart, clock: WallClock) -> list[Tick]:
    span_s = chart.right - chart.left
    step_s = next((each for each in _TIME_STEPS_S if span_s / each <= MOST_TICKS), span_s / MOST_TICKS)
    moment, ticks = clock.at(chart.left).replace(hour=0, minute=0, second=0, microsecond=0), []
    while (time_s := moment.timestamp()) <= chart.right:
        if time_s >= chart.left:
            day = f"{moment.day} {moment:%b}" + f" {moment:%Y}" * (span_s > 180 * DAY_S)
            ticks.append(Tick(chart.x(time_s), f"{moment:%H:%M}" if moment.hour or moment.minute else day))
        moment += timedelta(seconds=step_s)
    return ticks
