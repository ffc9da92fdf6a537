"""A stream that has not changed is judged in full only now and then.

Every block is still measured and denoised. As soon as one level leaves the range of the blocks that were
judged, or anything else differs, that very block is judged.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from pipelines.arrays import Floats
from pipelines.diagnosis.symptoms import CLEAN_DAMAGE
from pipelines.diagnosis.verdict import Breach, Levels, Verdict
from pipelines.measuring.envelope import denoised_kurtosis
from pipelines.measuring.levels import NOISE, TONAL_BANDS, VELOCITY
from pipelines.measuring.measurement import Measurement
from pipelines.signals.block import Block

SETTLED = 8  # verdicts in a row that said the same
PASSED = 15  # blocks between two that are judged: about half a minute
MARGIN_DB = 0.5  # a fault that one block shows clearly lifts its band, or a kurtosis, by more
SCATTERING_DB = 2.0  # the same for the velocity and the lowest bands, which rest on few bins
FORGETTING = 0.9  # of the range's reach beyond each block that is judged
SAME_RUNNING = 0.01  # of the speed, and of the load

_MARGINS_DB = np.full(NOISE + 1, MARGIN_DB, np.float32)
_MARGINS_DB[[*range(TONAL_BANDS), VELOCITY]] = SCATTERING_DB


class Calm:
    """What a sensor's latest verdicts had in common. Nothing in it is stored."""

    __slots__ = (
        "_alike",
        "_bounds_db",
        "_circumstances",
        "_passed",
        "_range_db",
        "_running",
        "_verdict",
        "span_s",
    )

    def __init__(self) -> None:
        self.span_s = 0.0  # of the blocks that have passed since one was judged
        self._alike = self._passed = 0
        self._verdict: Verdict | None = None
        self._circumstances: Any = None
        self._running: tuple[float | None, float | None] = (None, None)
        self._range_db: tuple[Floats, Floats] | None = None
        self._bounds_db: tuple[Floats, Floats] | None = None

    def may_pass(self, ahead: int = 0) -> bool:
        """Whether the block that follows `ahead` more need not be judged, if nothing changes."""
        return self._alike >= SETTLED and (self._passed + ahead) % (PASSED + 1) < PASSED

    def passed(
        self, measurement: Measurement, circumstances: Any, levels: Levels, breaches: tuple[Breach, ...]
    ) -> Verdict | None:
        """Return the latest verdict with this block's levels, or None if the block differs."""
        block, verdict = measurement.block, self._verdict
        assert verdict is not None and self._bounds_db is not None
        if circumstances != self._circumstances or not self._runs_alike(block):
            return None
        same_limits = [(each.level, each.severity) for each in breaches] == [
            (each.level, each.severity) for each in verdict.breaches
        ]
        shape_db, (least_db, most_db) = _shape_db(measurement), self._bounds_db
        if not same_limits or not ((least_db < shape_db) & (shape_db < most_db)).all():
            self._alike = 0  # a level that creeps must not drag its range along unjudged
            return None
        self._passed += 1
        self.span_s += block.span_s
        return replace(
            verdict, levels=levels, breaches=breaches, measured_s=block.time_s, measurement=measurement
        )

    def judged(self, verdict: Verdict, circumstances: Any) -> None:
        """Note a block's own verdict. `circumstances` are None while anything is undecided."""
        assert verdict.measurement is not None
        block, before = verdict.measurement.block, self._verdict
        self._passed, self.span_s = 0, 0.0
        if circumstances is None or (not verdict.findings and verdict.damage >= CLEAN_DAMAGE):
            self._alike, self._verdict = 0, None
            return
        shape_db = _shape_db(verdict.measurement)
        least_db = most_db = shape_db
        said = before is not None and (before.condition, before.severity) == (
            verdict.condition,
            verdict.severity,
        )
        if said and circumstances == self._circumstances and self._runs_alike(block) and self._range_db:
            self._alike += 1
            least_db = shape_db + FORGETTING * np.minimum(self._range_db[0] - shape_db, 0)
            most_db = shape_db + FORGETTING * np.maximum(self._range_db[1] - shape_db, 0)
        else:
            self._alike = 1
        margins_db = _MARGINS_DB + (most_db - least_db) / 2
        self._range_db, self._bounds_db = (least_db, most_db), (least_db - margins_db, most_db + margins_db)
        self._circumstances, self._running = circumstances, (block.rpm, block.load)
        self._verdict = replace(verdict, inferences=0, repair=None, measurement=None)

    def _runs_alike(self, block: Block) -> bool:
        return all(
            now == before or (now and before and abs(now / before - 1) < SAME_RUNNING)
            for now, before in zip((block.rpm, block.load), self._running, strict=True)
        )


def _shape_db(measurement: Measurement) -> Floats:
    """Return each axis's bands, kurtosis, RMS and velocity, and the kurtosis of what its denoiser keeps."""
    shape_db = np.empty((len(measurement.axes), NOISE + 1), np.float32)
    for row, axis, samples in zip(shape_db, measurement.axes, measurement.block.samples, strict=True):
        row[:NOISE] = axis.reading.features_db[:NOISE]
        row[NOISE] = 10 * np.log10(denoised_kurtosis(samples, axis.spectrum, axis.denoiser))
    return shape_db
