"""Holds what one axis of one block shows against that axis's past."""

import math
from typing import NamedTuple

from pipelines.arrays import Floats
from pipelines.conditions import DAMAGED, PLACED
from pipelines.detectors.impacts import HAMMERING, Impacts
from pipelines.detectors.observations import Observations
from pipelines.diagnosis import running
from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.baseline import LOAD_DB, Normal, OperatingPoint, State, shifted
from pipelines.diagnosis.belief import Belief, UsualLines, add_evidence, bearing_key, believe, learn_lines
from pipelines.diagnosis.change import Change, compare
from pipelines.diagnosis.running import Motion
from pipelines.diagnosis.setup import Setup
from pipelines.measuring.levels import KURTOSIS, MIN_SAMPLES, NOISE, OVERALL
from pipelines.measuring.measurement import AxisMeasurement
from pipelines.models.model import Assessment
from pipelines.signals.block import Block
from pipelines.signals.units import G_PER_UNIT


class Appraisal(NamedTuple):
    """Only an axis that is `judged` has the fields after that."""

    measured: AxisMeasurement
    motion: Motion
    judged: bool = False  # whether it is a sound signal of a machine that runs steadily
    features_db: Floats | None = None  # in the baseline's calibration
    normal: Normal | None = None
    change: Change | None = None
    beliefs: tuple[Belief, ...] = ()  # of the bearings that the model could assess
    unassessed: Assessment | None = None  # if it could assess none
    impacts: Impacts | None = None

    @property
    def is_instructive(self) -> bool:
        """Whether a baseline can learn from it. Missing shaft lines may be usual, but begin no new state."""
        if self.motion is Motion.OFF_SPEED:
            return self.normal is not None and self.normal.exact
        return self.judged and self.motion in (Motion.RUNNING, Motion.FAINT)

    @property
    def level_db(self) -> float | None:
        """The broadband level over the floor, as far as a load can account for it."""
        if self.normal is None or self.features_db is None:
            return None
        floor_db, middle = self.normal.floor_db, KURTOSIS // 2
        rises = (self.features_db - floor_db, self.normal.ceiling_db - floor_db)
        return float(min(sorted(rise_db[NOISE:].tolist())[middle] for rise_db in rises))

    def excess(self, unit: str | None) -> float:
        """Return the power that it has above its baseline, or with none all of it, in g if that is known."""
        power = (self.measured.reading.rms * (G_PER_UNIT[unit] if unit else 1)) ** 2
        if self.normal is None or self.features_db is None:
            return power
        above = 10 ** (self.features_db[:KURTOSIS] / 10) - 10 ** (self.normal.ceiling_db[:KURTOSIS] / 10)
        return float(power * above.clip(0).sum() / 10 ** (self.features_db[OVERALL] / 10))


def point_of(block: Block) -> OperatingPoint:
    """Return what is known of how the machine ran."""
    return OperatingPoint(block.rate_hz, block.rpm or None, block.load)


def appraise(
    axis: Axis,
    block: Block,
    measured: AxisMeasurement,
    seen: Observations,
    setup: Setup,
    *,
    driven: bool,
    speed_holds: bool,
) -> Appraisal:
    """It adds to the model's evidence, but teaches the baseline nothing: `learn` does."""
    reading, point, axis.features_db = measured.reading, point_of(block), None
    normal = axis.baseline.normal(point)
    gain = G_PER_UNIT[block.unit] if block.unit else 1.0
    gain_db = 20 * math.log10(gain)
    if not reading.defect:
        axis.calibrate(gain * setup.scale, reading.features_db.item(OVERALL) + gain_db, normal, block.time_s)
    features_db = shifted(reading.features_db, gain_db + axis.offset_db)
    axis.level_db = features_db.item(OVERALL)
    motion = running.motion_of(block, measured, features_db, axis.baseline, normal, driven=driven)
    if reading.defect == "flat" and block.rpm != 0 and block.running is not False:
        motion = Motion.RUNNING  # even at rest, a sensor that works has noise
    unfit = reading.defect or block.samples.shape[1] < MIN_SAMPLES or running.is_changing_speed(block)
    if unfit or motion in (Motion.STOPPED, Motion.DETACHED):
        return Appraisal(measured, motion)

    beliefs = _beliefs(axis, seen, setup, measured, normal)
    placed = any(belief.condition in PLACED for belief in beliefs)
    if reading.unsteadiness > running.MAX_UNSTEADINESS and not placed:
        return Appraisal(measured, motion)
    axis.features_db = reading.features_db
    explained = any(belief.condition in DAMAGED for belief in beliefs)
    impacts = None if explained else seen.impacts
    damaged = explained or (impacts is not None and impacts.strong)
    if normal is not None and not damaged and running.is_first_start(features_db, normal, block):
        axis.baseline.forget_rest(features_db.item(OVERALL))
        normal = axis.baseline.normal(point)
    change = None if normal is None else compare(features_db, normal)
    if normal is None and (rise_db := axis.baseline.rise_across_rates_db(point, features_db)) is not None:
        share = rise_db / LOAD_DB.item(OVERALL)
        change = Change(OVERALL, rise_db, rise_db, share, True) if share >= 1 else None
    if (
        impacts is not None
        and impacts.line is None
        and reading.kurtosis <= HAMMERING
        and change
        and change.settled
    ):
        impacts = None  # mild knocking that this machine has always had
    if motion is Motion.RUNNING and not speed_holds and running.expects_shaft(block, measured, normal):
        motion = Motion.OFF_SPEED
    unassessed = None if beliefs else seen.bearings[0]
    return Appraisal(measured, motion, True, features_db, normal, change, beliefs, unassessed, impacts)


def learn(axis: Axis, block: Block, appraisal: Appraisal, *, driven: bool, speed_holds: bool) -> State:
    """Teach the baseline a judged reading of a machine on which nothing is suspected. Return its state."""
    assert appraisal.features_db is not None
    turning = running.is_surely_turning(block, appraisal.measured, driven=driven)
    span_s = block.span_s or block.duration_s
    state = axis.baseline.learn(
        point_of(block),
        appraisal.features_db,
        span_s,
        appraisal.normal,
        turning=turning,
        speed_holds=speed_holds,
    )
    state.driven |= driven
    for belief in appraisal.beliefs:
        key = bearing_key(belief.assessment.bearing)
        state.lines[key] = learn_lines(state.lines.get(key), belief)
    axis.onset = None
    return state


def _beliefs(
    axis: Axis, seen: Observations, setup: Setup, measured: AxisMeasurement, normal: Normal | None
) -> tuple[Belief, ...]:
    earlier, axis.beliefs, beliefs = axis.beliefs, {}, []
    states = axis.baseline.states
    state = (
        normal.state if normal is not None and normal.exact else states[-1] if states and not normal else None
    )
    for assessment in seen.bearings:
        if assessment.probabilities is not None:
            key = bearing_key(assessment.bearing)
            logs = axis.beliefs[key] = add_evidence(earlier.get(key), assessment.probabilities)
            usual = UsualLines.of(state.lines[key]) if state is not None and key in state.lines else None
            beliefs.append(
                believe(logs, assessment, setup.model.card, measured.reading.kurtosis, usual, measured.rpm)
            )
    return tuple(beliefs)
