"""What may be asked about the stored signals, and about the machine whose lines they show."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from monitor.store.signal_rows import SignalEntry
from pipelines.bearings.orders import Orders
from pipelines.machines.drive_train import DriveTrain
from pipelines.signals.frame import Frame

if TYPE_CHECKING:
    from pipelines.diagnosis.picture import Picture
    from pipelines.diagnosis.waterfall import Spectrum, Waterfall


class Mounting(NamedTuple):
    """Where a sensor sits."""

    train: DriveTrain
    shaft: str
    directions: dict[str, str]  # by axis


class SignalQueries(Protocol):
    """A sensor that was forgotten still has the signals of its alarms."""

    async def picture(
        self, name: str, axis: str | None = None, *, time_s: float | None = None, baseline: bool = False
    ) -> Picture:
        """Return the waveform and spectra behind the latest verdict, or of the signal nearest to `time_s`.

        With `baseline`, they are those of the baseline at that signal's speed.
        """

    async def signals(self, name: str) -> list[SignalEntry]:
        """Return the signals that can be asked for, oldest first."""

    async def recording(self, name: str, time_s: float) -> tuple[Frame, Orders | None]:
        """Return the signal nearest to a time, and its bearing's orders."""

    async def waterfall(
        self,
        name: str,
        spectrum: Spectrum,
        axis: str | None = None,
        *,
        since_s: float = 0.0,
        top: float | None = None,
        orders: bool = False,
    ) -> Waterfall:
        """Return the spectra of the signals since a time, up to `top` in Hz or in orders."""

    async def mounting(self, name: str) -> Mounting:
        """Return where a sensor sits on its machine."""
