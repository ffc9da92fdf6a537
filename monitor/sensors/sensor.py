"""One sensor, as the daemon holds it."""

from dataclasses import replace

from monitor.alarms.alarm import Alarm
from monitor.alarms.machine_alarms import MachineAlarms
from monitor.config.sensor import SensorConfig
from monitor.sensors.rate_check import RateCheck
from monitor.store.trend import Trend
from pipelines.diagnosis.finding import DAMAGE
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict
from pipelines.diagnosis.watch import Watch
from pipelines.signals.cutter import Cutter

MAX_CAUSE = 300  # characters: a cause may quote the payload

_WAITING = Verdict("unknown", "No signal has come from this sensor since the daemon started.")


class Sensor:
    """`heard_s`, `first_heard_s` and `flush_by_s` are on the listening clock; other times are since 1970."""

    def __init__(self, name: str, config: SensorConfig, setup: Setup, heard_s: float, time_s: float) -> None:
        self.name = name
        self.config = config
        self.state_topic = f"bearingd/sensors/{name}/state"
        self.cutter = Cutter()
        self.watch = Watch(setup)
        self.rate_check = RateCheck()
        self.alarms = MachineAlarms()  # its machine's
        self.trend = Trend()
        self.heard_s = self.first_heard_s = heard_s
        self.flush_by_s: float | None = None
        self.last_seen_s: float | None = None
        self.messages = self.windows = self.windows_lost = 0
        self.died_after: int | None = None  # the count of messages at which it was reported offline
        self.latest_drop: tuple[float, str, str] | None = None  # its time, reason and cause
        self.verdict = _WAITING  # never with its measurement, which is the size of a burst
        self.rate_hz: float | None = None  # of the latest block
        self.axes: tuple[str, ...] = ()
        self.time_s = self.valid_until_s = time_s

    @property
    def reporting(self) -> bool:
        """Whether its verdict is drawn from a signal."""
        return self.verdict.measured_s is not None

    @property
    def state(self) -> Verdict:
        """Its verdict with the present findings, which a repair or another sensor may have changed."""
        verdict = self.verdict
        findings = tuple(each for each in self.watch.findings if each.kind == DAMAGE)
        if findings == verdict.findings:
            return verdict
        if findings and verdict.condition == "healthy":
            worst = findings[0]
            verdict = replace(
                verdict, condition=worst.condition, severity=worst.severity, summary=worst.summary
            )
        return replace(verdict, findings=findings)

    @property
    def open_alarms(self) -> list[Alarm]:
        """Those that are laid to it."""
        return self.alarms.of(self.name)

    @property
    def silence_s(self) -> float:
        """How long it may go without reporting."""
        return self.config.alarms.silent_after_s or self.cutter.cadence.overdue_s

    @property
    def notice(self) -> str:
        """Why it has no verdict although messages come, or why its verdict is in doubt. Else empty."""
        if self.reporting:
            return self.rate_check.doubt
        if self.latest_drop is None or self.latest_drop[0] <= (self.last_seen_s or 0):
            return ""
        _, reason, cause = self.latest_drop
        return f"Its latest message was dropped ({reason}): {cause[:MAX_CAUSE]}."

    def rest(self) -> None:
        """Let go of its samples, as at a restart."""
        kept, self.cutter = self.cutter.dump(), Cutter()
        self.cutter.restore(kept)
        self.rate_check = RateCheck()
        self.trend.recent.clear()
        self.messages, self.died_after = 0, None
