"""When a sensor's tones are read, and what is kept of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pipelines.diagnosis.appraisal import Appraisal
from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.baseline import MATURE_S, State
from pipelines.diagnosis.growth import Growth, calibration
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.tone_levels import tone_levels
from pipelines.diagnosis.usual_tones import UsualTones
from pipelines.measuring.measurement import Measurement
from pipelines.signals.units import G_PER_UNIT

QUIET_BLOCKS = 2  # of a stream's blocks that are judged while nothing stirs, one in this many is read


@dataclass(slots=True)
class ToneWatch:
    """Nothing in it is stored."""

    levels: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # the latest: see tone_levels
    learning: bool = True  # whether the present operating state still lacks its usual tones
    doubt: str | None = None  # the latest: see Naming.doubt

    def read(
        self,
        axes: Sequence[Axis],
        appraisals: Sequence[Appraisal],
        measurement: Measurement,
        setup: Setup,
        *,
        stirring: bool,
        reading: int,
    ) -> Growth | None:
        """Return a block's tones, if it is judged and they are due. `reading` counts the sensor's blocks."""
        block = measurement.block
        if not any(appraisal.judged for appraisal in appraisals):
            self.levels = {}
            return None
        if (
            block.streaming
            and reading % QUIET_BLOCKS
            and not (stirring or self.learning or self.doubt or (not self.levels and block.unit))
        ):
            return None
        growth = Growth(axes, appraisals, measurement, setup)
        self.learning = not growth.compared.views
        self.levels = (
            tone_levels(measurement.axes, growth.tones, setup.train, setup.shaft, G_PER_UNIT[block.unit])
            if block.unit
            else {}
        )
        return growth


def learn_tones(state: State, index: int, appraisal: Appraisal, growth: Growth) -> None:
    """Teach one axis's tones to the state that has just learnt its levels."""
    if state.tones.description != growth.description:
        state.tones = UsualTones(growth.description)
    state.tones.learn(growth.to_learn(index), calibration(appraisal), mature=state.age_s >= MATURE_S)
