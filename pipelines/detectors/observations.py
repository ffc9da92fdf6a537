"""What a model has made of one axis of one measurement."""

from typing import NamedTuple

from pipelines.measuring.measurement import Measurement
from pipelines.models.model import Assessment


class Observations(NamedTuple):
    """The network has run already, on many rows at once. The other detectors are asked as they are needed."""

    measurement: Measurement
    axis: int
    bearings: tuple[Assessment, ...]
