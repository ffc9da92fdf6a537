"""The daemon's answers: plain data that can be pickled, and merged with another process's."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field, fields

from monitor.alarms.alarm import Alarm
from pipelines.denoise.denoiser import Denoiser
from pipelines.diagnosis.finding import Finding
from pipelines.diagnosis.outlook import Outlook
from pipelines.diagnosis.verdict import Verdict
from pipelines.errors import InputError

BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0)


class NotFound(InputError):
    """There is no such sensor, alarm or waveform."""


class NotStored(InputError):
    """A change is in effect, but could not be written: a restart would undo it."""


class NoAnswer(InputError):
    """The process that was asked has not answered, so a change may or may not have been made."""


@dataclass(slots=True)
class Durations:
    """A histogram. `counts` is not cumulative: one for each of `BUCKETS_S`, then one for all above."""

    counts: list[int] = field(default_factory=lambda: [0] * (len(BUCKETS_S) + 1))
    sum_s: float = 0.0

    def observe(self, duration_s: float) -> None:
        """Count one duration."""
        self.counts[bisect_left(BUCKETS_S, duration_s)] += 1
        self.sum_s += duration_s

    def __add__(self, other: Durations) -> Durations:
        counts = [ours + theirs for ours, theirs in zip(self.counts, other.counts, strict=True)]
        return Durations(counts, self.sum_s + other.sum_s)


@dataclass(slots=True)
class Counters:
    """Totals since the start. Those of `messages` that are not in `dropped` were processed."""

    messages: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # messages, by reason
    of_others: int = 0  # messages that came too, but were another worker's or instance's
    breaks: Counter[str] = field(default_factory=Counter)  # in sensors' signals: gap, restart, format
    windows: int = 0  # judged
    windows_lost: Counter[str] = field(default_factory=Counter)  # taken in but not judged, by reason
    verdicts: int = 0
    inferences: int = 0
    latency: Durations = field(default_factory=Durations)  # from a block's last message to its verdict
    tuning: Durations = field(default_factory=Durations)  # one for each finished tuning
    alerts: Counter[str] = field(default_factory=Counter)  # by event
    errors: Counter[str] = field(default_factory=Counter)  # by the part of the daemon that met them
    reloads: Counter[str] = field(default_factory=Counter)  # ok, failed

    def __add__(self, other: Counters) -> Counters:
        return Counters(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@dataclass(frozen=True, slots=True)
class Status:
    """The daemon as a whole."""

    instance: str
    started_s: float
    problems: dict[str, str]  # a sentence for each part that is not well (broker, store, overload...)
    broker_connected: bool
    counters: Counters
    sensors: int
    queued_blocks: int
    queued_bytes: int
    tunings_waiting: int
    alerts_waiting: int  # not yet taken by the broker
    store_bytes: int
    models: dict[str, str]  # the kind of each model in use, by name
    notices: list[str]  # worth an operator's eye, but no ill health: a reload that was refused


@dataclass(slots=True)
class SensorView:
    """One sensor. Times are seconds since 1970."""

    name: str
    site: str | None
    machine: str | None
    model: str
    verdict: Verdict  # before the first one it is `unknown`; that and `silent` have no readings
    time_s: float  # the verdict's
    valid_until_s: float
    last_seen_s: float | None  # None if it has never reported
    reporting: bool  # whether the verdict is drawn from its signal
    rate_hz: float | None
    axes: tuple[str, ...]
    denoisers: tuple[Denoiser, ...]  # one for each axis
    alarms: tuple[Alarm, ...]  # the open ones
    windows: int
    windows_lost: int
    notice: str  # why its messages are dropped, or its verdict is in doubt; else empty
    rate_mismatch: float | None  # the rate that arrives over the stated one, while that is far off
    declared: bool = False  # whether `machine` is one of the config's `machines`, and not only a label
    criticality: str = "normal"  # its machine's
    bearings: tuple[str, ...] = ()  # their names
    connected: bool = True  # whether the process that judges it has its broker
    echoing: bool = False  # whether all the damage that it shows is laid to other sensors

    def finding_of(self, alarm: Alarm) -> Finding | None:
        """Return the finding that an open alarm for damage stands for. Its words are the latest."""
        return next((each for each in self.verdict.findings if each.id == alarm.id), None)

    def outlook_of(self, alarm: Alarm) -> Outlook | None:
        """Return that finding's."""
        finding = self.finding_of(alarm)
        return None if finding is None else finding.outlook
