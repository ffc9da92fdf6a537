"""What a model is to the rest of the pipeline."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from pipelines.arrays import Floats
from pipelines.bearings.orders import Bearing
from pipelines.measuring.measurement import Batch
from pipelines.models.network import Card


class Assessment(NamedTuple):
    """What a model makes of one bearing, on one axis of one block on its own."""

    probabilities: Sequence[float] | None  # calibrated, one for each label; None if it cannot tell
    reason: str = ""  # why it cannot tell, as a sentence that says what would help
    inferences: int = 0
    bearing: Bearing | None = None  # None if the model tells no bearings apart, or more blocks would not help
    lines: Sequence[Line] = ()  # the likeliest place's first
    details: Mapping[str, Any] = MappingProxyType({})  # the model's own, as plain JSON values


class Line(NamedTuple):
    """The comb of one place in the envelope spectrum."""

    place: str  # one of PLACES
    frequency_hz: float
    height_db: float
    harmonics: list[int]
    harmonic_heights_db: list[int]
    sidebands: int
    growth: float | None = None  # over its usual height, if that is what speaks


class Model(Protocol):
    """A `general` or a site model. It holds no state of any sensor."""

    name: str
    card: Card

    def envelope_hz(self, rpm: float | None, bearings: tuple[Bearing, ...]) -> float | None:
        """Return the highest rate of impacts that a row's envelope spectra must show, or None for none."""

    def assess(self, batch: Batch, bearings: Sequence[tuple[Bearing, ...]]) -> list[tuple[Assessment, ...]]:
        """Return at least one assessment for each row, given each row's bearings."""

    def tuning_view(self, signal: Floats, rate_hz: float) -> tuple[Floats, float]:
        """Return a row as the denoiser will get it, and its rate: that is what it is tuned on."""
