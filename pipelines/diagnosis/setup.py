"""What the user says about a sensor's machine, and how they want it judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pipelines.bearings.orders import Bearing, Orders
from pipelines.machines.drive_train import DriveTrain
from pipelines.models.model import Model


@dataclass(frozen=True, slots=True)
class Limit:
    """The values of a level above which it is a warning, and critical."""

    warning: float | None = None
    critical: float | None = None


@dataclass(frozen=True, slots=True)
class Delays:
    """When a symptom becomes a finding, and when that ends. Times are those of measurement."""

    persistence: int = 3  # blocks of a stream, or bursts
    on_delay_s: float = 0.0
    off_delay_s: float = 10.0  # the least


@dataclass(frozen=True, slots=True)
class Setup:
    """Rate, unit and speed are not here: they travel with each frame."""

    model: Model
    bearings: tuple[Bearing, ...] = ()
    denoiser: str | None = None  # a key of DENOISERS; None for the one that the model was trained with
    machine_class: str | None = None  # a key of ZONE_BOUNDS_MM_S; None for the most lenient
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by one of LEVEL_NAMES
    sensor: str = ""  # its name, for sentences
    machine: str | None = None  # the name of its machine, if that is declared
    shaft_ratio: float = 1.0  # its shaft's speed, which frames state, over that of the machine's first shaft
    scale: float = 1.0  # what its samples have been multiplied by
    train: DriveTrain = field(default_factory=DriveTrain)  # its machine's; one bare shaft if none is declared
    shaft: str | None = None  # the name of its own among `train.shafts`; None for the first
    directions: Mapping[str, str] = field(default_factory=dict)  # one of DIRECTIONS, by axis in lower case
    delays: Delays = Delays()

    def direction(self, axis: str) -> str | None:
        """Return which way an axis points, if that is known. A sensor's only axis may have no name."""
        if not axis and len(self.directions) == 1:
            return next(iter(self.directions.values()))
        return self.directions.get(axis.casefold()) or self.directions.get("")

    def or_orders(self, orders: Orders | None) -> Setup:
        """Return it with a recording's own orders as its bearing, unless the user has named one."""
        if self.bearings or orders is None:
            return self
        return replace(self, bearings=(Bearing("the bearing", orders),))
