"""All that the page, the API and the metrics may ask of one daemon, or of several workers as one."""

from collections.abc import Sequence
from typing import Protocol

from monitor.alarms.alarm import Alarm, Event
from monitor.facade.seen import Seen
from monitor.facade.signals import SignalQueries
from monitor.facade.views import SensorView, Status
from monitor.store.trend import TrendPoint
from pipelines.bearings.orders import Orders
from pipelines.signals.frame import Frame


class Facade(SignalQueries, Protocol):
    """Call it on the event loop. It raises `NotFound`, or another `InputError` for what cannot be done.

    An action returns once it is stored, or raises `NotStored`. With `seen`, it raises `Changed` and does
    nothing if it would apply to an alarm that is not among those.
    """

    async def status(self) -> Status:
        """Return the daemon's health and counters. It is healthy if `problems` is empty."""

    async def sensors(self) -> list[SensorView]:
        """Return every sensor that is listed or has reported, in no order."""

    async def sensor(self, name: str) -> SensorView:
        """Return one sensor."""

    async def trend(self, name: str, since_s: float = 0.0) -> list[TrendPoint]:
        """Return a sensor's readings, oldest first: some thousands at most, as they thin with age."""

    async def alarms(self, sensor: str | None = None, *, cleared: int = 0) -> list[Alarm]:
        """Return the open alarms, then up to `cleared` cleared ones, each newest first."""

    async def history(
        self, *, sensor: str | None = None, alarm_id: str | None = None, limit: int = 200
    ) -> list[Event]:
        """Return the latest events, newest first."""

    async def acknowledge(
        self, alarm_id: str, note: str = "", *, seen: Sequence[Seen] | None = None
    ) -> Alarm:
        """Record that someone has seen an open alarm."""

    async def shelve(
        self, alarm_id: str, until_s: float, note: str = "", *, seen: Sequence[Seen] | None = None
    ) -> Alarm:
        """Keep an open alarm quiet until a time. A time that has passed takes it off the shelf."""

    async def repaired(
        self,
        name: str,
        note: str = "",
        *,
        relearn: bool = False,
        of_sensor: bool = False,
        seen: Sequence[Seen] | None = None,
    ) -> list[Alarm]:
        """Clear and return the alarms of a declared machine, or else of a sensor. `of_sensor` is for a sensor
        that may have a machine's name.

        What follows is held against the baseline from before. With `relearn`, that is learnt anew instead.
        """

    async def forget(self, name: str, note: str = "", *, seen: Sequence[Seen] | None = None) -> list[Alarm]:
        """Remove a sensor that is not listed, and clear its alarms. Return those."""

    async def waveform(self, alarm_id: str) -> tuple[Frame, Orders | None]:
        """Return the signal that raised an alarm, and the orders that the config gives its bearing."""
