"""Whether a comb can be a bearing's: how deep it is, and whether another part explains it."""

from collections.abc import Sequence
from typing import NamedTuple

from pipelines.bearings.orders import Bearing
from pipelines.detectors.combs import SMEAR, Comb, comb_near, depth_at, plain_combs, shaft_depth
from pipelines.detectors.locking import NAMEPLATE_ERROR, SHAFT, SLIP, Lock, Rhythms
from pipelines.measuring.measurement import AxisMeasurement

HAMMERING = 7.0  # a kurtosis above a sound gearbox's, and above what vanes and lobes give
# A sound bearing's noise ripples at the very rates of its faults, since its stiffness changes as the balls
# pass the load. On public rigs that ripple, and every other free comb of a sound machine, stays under this.
DEEP = 0.3
CROWDED = 0.025  # the rattle of a loose part smears the shaft's harmonics this far
EIGHT_BALLS = (3, 5)  # the harmonics that the races of most small motors' bearings lie beside
EVEN = 0.7  # of a line's depth: a race's sidebands and its cage's lines are not all so deep
MOST_IN_RUN = 24
RUN = range(4, 11)  # of shaft harmonics: a load that swings once a turn gives only the lower ones
OVER_RUN = 2.3  # a real rattle reaches 1.9, and real races beside a harmonic begin at 2.6
LEEWAY = 0.006  # more that a line must keep from a harmonic, when no bearing's own order speaks for it


class Strike(NamedTuple):
    """A comb, held against the machine's other rhythms."""

    comb: Comb
    order: float
    lock: Lock | None
    leads: bool  # whether it is deeper than the shaft's own lines
    stands_out: bool  # whether it is well above a run of their higher harmonics, as a blow in each turn gives
    hard: bool  # whether the waveform has hard impacts

    @property
    def is_crowded(self) -> bool:
        """Whether it lies beside a shaft harmonic."""
        return abs(round(self.order) / self.order - 1) < CROWDED

    def is_free(self, *, sidebands: bool = False) -> bool:
        """Whether a bearing can be blamed. One whose lines have shaft `sidebands` need not stand out.

        A spalled race can pull the balls into step with the shaft, but then it hammers.
        """
        if self.lock is None:
            return self.stands_out or sidebands or not self.is_crowded
        return (
            self.lock.name == SHAFT
            and self.hard
            and (self.stands_out or (sidebands and (self.leads or self.lock.unsure)))
        )


def strike_at(axis: AxisMeasurement, rhythms: Rhythms, frequency_hz: float, own_hz: float) -> Strike:
    """Return the comb at a frequency, given the one that the bearing's own order predicts."""
    comb = comb_near(axis, frequency_hz)
    lock = rhythms.lock(comb.frequency_hz, comb.error, own_hz=own_hz)
    off = abs(own_hz / comb.frequency_hz - 1)
    if lock is not None and off < lock.distance and off + lock.distance > SLIP:
        lock = None  # it is nearer to the bearing's own order, which lies clear of the harmonic
    return _strike(axis, rhythms, comb, lock)


def free_strike(axis: AxisMeasurement, rhythms: Rhythms, bearings: Sequence[Bearing]) -> Strike | None:
    """Return the strongest comb that nothing explains, or that hammers on a harmonic beside a race."""
    beside = [
        round(order)
        for each in bearings
        for order in (each.orders.outer, each.orders.inner)
        if abs(round(order) / order - 1) < CROWDED
    ]
    for comb in plain_combs(axis, rhythms.shaft_hz):
        lock = rhythms.lock(comb.frequency_hz, comb.error + LEEWAY)
        strike = _strike(axis, rhythms, comb, lock)
        pulled = round(strike.order) in (beside if bearings else EIGHT_BALLS) and comb.depth > 2 * DEEP
        plain = strike.leads or strike.hard or not strike.is_crowded  # no bearing's order speaks for it
        if plain and strike.is_free(sidebands=strike.hard and lock is None) and (lock is None or pulled):
            return None if _is_of_slower(axis, rhythms, comb) else strike
    return None


def is_sideband(line: Strike, of: Strike) -> bool:
    """Whether one line is a harmonic of another, or lies a few shaft orders from one."""
    offsets = (line.order - harmonic * of.order for harmonic in (1, 2, 3))
    reach = (SMEAR + line.comb.error + of.comb.error) * line.order
    return abs(line.order - of.order) > 0.5 and any(
        abs(round(offset) - offset) < reach and abs(offset) < 3.5 for offset in offsets
    )


def _is_of_slower(axis: AxisMeasurement, rhythms: Rhythms, comb: Comb) -> bool:
    """Whether it is only one in an even run of lines, as the slap of a belt's joint gives."""
    for harmonic in range(4, MOST_IN_RUN + 1):
        base_hz = comb.frequency_hz / harmonic
        if base_hz < (1 - NAMEPLATE_ERROR) * rhythms.shaft_hz and all(
            depth_at(axis, each * base_hz) > EVEN * depth_at(axis, comb.frequency_hz)
            for each in (1, 2, harmonic - 1, harmonic + 1)
        ):
            return True
    return False


def _strike(axis: AxisMeasurement, rhythms: Rhythms, comb: Comb, lock: Lock | None) -> Strike:
    leads = comb.depth > shaft_depth(axis, rhythms.shaft_hz, comb)
    stands_out = comb.depth > OVER_RUN * shaft_depth(axis, rhythms.shaft_hz, comb, RUN)
    return Strike(
        comb, comb.frequency_hz / rhythms.shaft_hz, lock, leads, stands_out, axis.reading.kurtosis > HAMMERING
    )
