"""How a level has climbed towards critical, kept as the times at which it set each new high.

A light load, a stop or a knock sets no new high, so none of them bends the rate. The same few numbers serve
a fault that grows in minutes and one that takes a year.
"""

from dataclasses import dataclass, field
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

NEWEST = 0.5  # the weight of the median of the latest three readings in the level
STEP_DB = 0.5  # from one high to the next
CLIMB_DB = 3.0  # the rate is that of the latest rise of this much: twice the power, and well above scatter
LEAST_READINGS = 5  # in that rise: the smoothing spreads a step over up to four
LEAST_S = 60.0  # and a run-up or a load that comes on takes less than this
UNEVEN = 0.55  # of its time, taken by one of its thirds: so is a climb that has rested
STALLED = 0.6  # of its time, with no new high since


class High(NamedTuple):
    """A level that had not been reached before."""

    running_s: float
    level_db: float
    reading: int


class Climb(NamedTuple):
    """The latest rise of `CLIMB_DB`, or all of the rise if there has been less."""

    rise_db: float
    db_per_s: float  # of running
    going_on: bool
    steady: bool


@dataclass(slots=True)
class LevelHistory:
    """Levels are in dB over critical, so those of a warning are negative."""

    began_s: float
    running_s: float = 0.0
    readings: int = 0
    recent_db: list[float] = field(default_factory=list)
    level_db: float = 0.0
    highs: list[High] = field(default_factory=list)
    time_s: float = 0.0  # of the latest reading
    span_s: float = 0.0  # that a reading stands for

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> LevelHistory:
        """Read its fields as JSON holds them."""
        history = cls(**stored)
        history.highs = [High(*each) for each in history.highs]
        return history

    def add(self, level_db: float, time_s: float, span_s: float) -> None:
        """Take a reading of the running machine."""
        self.recent_db = [*self.recent_db[-2:], level_db]
        self.level_db += (median_low(self.recent_db) - self.level_db) * (NEWEST if self.readings else 1)
        self.running_s, self.readings = self.running_s + span_s, self.readings + 1
        self.time_s, self.span_s = time_s, span_s
        now = High(self.running_s, self.level_db, self.readings)
        if not self.highs or (len(self.highs) == 1 and now.level_db < self.highs[0].level_db):
            self.highs = [now]
        elif now.level_db >= self.highs[-1].level_db + STEP_DB:
            self.highs.append(now)
            while now.level_db - self.highs[1].level_db >= CLIMB_DB:
                del self.highs[0]

    @property
    def top_db(self) -> float:
        """The highest that the level has been."""
        return max(self.highs[-1].level_db, self.level_db)

    @property
    def resting_s(self) -> float:
        """The running since the latest high."""
        return self.running_s - self.highs[-1].running_s

    @property
    def duty(self) -> float:
        """The share of the time for which the machine has run."""
        return self.running_s / max(self.time_s - self.began_s, self.running_s)

    def climb(self) -> Climb:
        """Return how it has risen lately."""
        first, last = self.highs[0], self.highs[-1]
        rise_db, took_s = last.level_db - first.level_db, last.running_s - first.running_s
        if not took_s:
            return Climb(0.0, 0.0, False, False)
        going_on = self.resting_s <= STALLED * took_s
        steady = rise_db >= CLIMB_DB and took_s >= LEAST_S and last.reading - first.reading >= LEAST_READINGS
        if steady and going_on:
            times_s, levels_db, _ = zip(*self.highs, strict=True)
            thirds_s = np.diff(np.interp(np.linspace(first.level_db, last.level_db, 4), levels_db, times_s))
            steady = bool(thirds_s.max() <= UNEVEN * took_s)
        return Climb(rise_db, rise_db / (took_s + self.resting_s), going_on, steady and going_on)
