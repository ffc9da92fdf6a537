"""All that is stored of a sensor's past."""

from dataclasses import dataclass, field
from statistics import median_low
from typing import Any

from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.evidence import Evidence
from pipelines.diagnosis.level_history import LevelHistory


@dataclass(eq=False)
class Memory:
    """Times are those of measurement."""

    axes_by_name: dict[str, Axis] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)  # by subject
    repair: dict[str, Evidence] | None = None  # what a repair has ended, until it is known how well
    since_s: float | None = None  # the latest repair's
    abilities: set[str] = field(default_factory=set)  # what it has had: a speed, a unit
    seen_stopped: bool = False  # whether its stated speed has ever been 0, and so is a measured one
    readings: int = 0  # blocks of a stream, or bursts
    time_s: float = 0.0  # of the latest block
    interval_s: float = 0.0  # since the reading before that
    excesses: list[float] = field(default_factory=list)  # the latest three: see Appraisal.excess
    loudest: dict[str, list[list[Any]]] = field(default_factory=dict)  # by axis: see closing.follow_loudest
    level_histories: dict[str, LevelHistory] = field(default_factory=dict)  # see forecast.follow_levels

    @property
    def excess(self) -> float:
        """The power that it has above its baseline. One knock does not move it."""
        return median_low(self.excesses or [0.0])
