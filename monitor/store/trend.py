"""A sensor's readings over time."""

from collections import deque
from typing import NamedTuple

from pipelines.diagnosis.verdict import Verdict
from pipelines.signals.block import Block

KEPT_EVERY_S = 60.0  # a bearing takes hours to change
LOUDER = 1.4  # times the worst point's RMS: such a point is kept beside it
RECENT = 60  # verdicts that are held in full, so that a chart moves while it is watched


class TrendPoint(NamedTuple):
    """One verdict's readings."""

    time_s: float  # when it was measured, since 1970
    condition: str
    damage: float
    rms_g: float | None
    peak_g: float | None
    crest: float | None
    kurtosis: float | None
    velocity_mm_s: float | None
    rpm: float | None
    load: float | None = None
    shaft_1x_mm_s: float | None = None  # from here on, the tones: see pipelines.diagnosis.tone_levels
    shaft_2x_mm_s: float | None = None
    shaft_3x_mm_s: float | None = None
    harmonics_mm_s: float | None = None
    half_harmonics_mm_s: float | None = None
    twice_mains_mm_s: float | None = None
    mesh_g: float | None = None
    sidebands_g: float | None = None
    blade_pass_g: float | None = None
    belt_g: float | None = None
    floor_g: float | None = None


COLUMNS = TrendPoint._fields.index("load") + 1  # the fields after these are stored together, as a JSON list


class Trend:
    """Holds the latest points, and picks those that are worth storing."""

    __slots__ = ("_minute", "_waiting", "recent")

    def __init__(self) -> None:
        self.recent: deque[TrendPoint] = deque(maxlen=RECENT)
        self._waiting: list[TrendPoint] = []
        self._minute = 0.0

    def add(self, verdict: Verdict, block: Block) -> list[TrendPoint]:
        """Return the points to store: each of a burst's, and a stream's worst by the minute."""
        point = TrendPoint(
            block.time_s,
            verdict.condition,
            verdict.damage,
            *verdict.levels[:5],
            verdict.rpm,
            block.load,
            **verdict.highest_tones,
        )
        self.recent.append(point)
        if not block.streaming:
            return [*self.flush(), point]
        minute, self._minute = self._minute, block.time_s // KEPT_EVERY_S
        kept = self._pick() if minute != self._minute else []
        self._waiting.append(point)
        return kept

    def flush(self) -> list[TrendPoint]:
        """Return what waits for the end of its minute, and the very last point."""
        last = self._waiting[-1:]
        return [*(point for point in self._pick() if point not in last), *last]

    def _pick(self) -> list[TrendPoint]:
        points, self._waiting = self._waiting, []
        if not points:
            return []
        worst = max(points, key=lambda point: (point.damage, point.rms_g or 0.0))
        loudest = max(points, key=lambda point: point.rms_g or 0.0)
        return [worst, loudest] if (loudest.rms_g or 0.0) > LOUDER * (worst.rms_g or 0.0) else [worst]
