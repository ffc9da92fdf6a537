"""The gauges that each sensor has. A value that is not known has no series."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from monitor.alarms.alarm import Alarm
from monitor.facade.ranking import damage_of
from monitor.facade.views import SensorView
from pipelines.conditions import DAMAGED
from pipelines.denoise.denoiser import Denoiser
from pipelines.denoise.vme import Vme
from pipelines.signals.units import STANDARD_GRAVITY_M_S2

Labels = tuple[tuple[str, str], ...]  # names and values
Series = Iterable[tuple[Labels, float | None]]  # labels beside its subject's own, and the value

SEVERITY_NUMBERS = {"warning": 1, "critical": 2}
ZONE_NUMBERS = {None: None, "A": 1, "B": 2, "C": 3, "D": 4}


@dataclass(frozen=True, slots=True)
class Gauge[Subject]:
    """A gauge, and how to read it."""

    name: str
    help: str
    read: Callable[[Subject], Series]

    @property
    def full_name(self) -> str:
        """The name that Prometheus sees."""
        return f"bearingd_{self.name}"


def sensor_labels(view: SensorView) -> Labels:
    """Return the labels on all of a sensor's series."""
    labels = (("sensor", view.name), ("site", view.site), ("machine", view.machine))
    return tuple((name, value) for name, value in labels if value)


def _one(value: float | None, scale: float = 1) -> Series:
    return () if value is None else (((), value * scale),)


def named(label: str, name: str) -> Series:
    """Return the one series that carries a name as a label."""
    return [(((label, name),), 1)]


def _fault_scores(view: SensorView) -> Series:
    return [((("fault", name),), score) for name, score in view.verdict.scores.items() if name in DAMAGED]


def _tones(view: SensorView, unit: str, scale: float) -> Series:
    tones = view.verdict.highest_tones.items()
    return [
        ((("tone", name.removesuffix(unit)),), level * scale) for name, level in tones if name.endswith(unit)
    ]


def alarm_severity(alarms: Iterable[Alarm]) -> Series:
    """Return the worst of some alarms, as a number."""
    return _one(max((SEVERITY_NUMBERS[alarm.severity] for alarm in alarms), default=0))


def _alarm_labels(alarm: Alarm) -> Labels:
    """A sensor can have several alarms of one kind, so only the id is sure to tell them apart."""
    keys = ("kind", "condition", "fault", "component", "severity", "state")
    return (("alarm", alarm.id), *((key, value) for key in keys if (value := getattr(alarm, key))))


def _shelvings(view: SensorView) -> Series:
    return [(_alarm_labels(alarm), alarm.shelved_until_s) for alarm in view.alarms]


def _by_axis(view: SensorView) -> Iterator[tuple[Labels, Denoiser]]:
    for index, denoiser in enumerate(view.denoisers):
        yield (("axis", view.axes[index] if index < len(view.axes) else str(index)),), denoiser


def _vme_alpha(view: SensorView) -> Series:
    return [(axis, vme.alpha) for axis, vme in _by_axis(view) if isinstance(vme, Vme)]


def _vme_centre(view: SensorView) -> Series:
    rate_hz = view.rate_hz
    return [(axis, vme.centre * rate_hz) for axis, vme in _by_axis(view) if isinstance(vme, Vme) and rate_hz]


LASTING: tuple[Gauge[SensorView], ...] = (
    Gauge("sensor_info", "The sensor's model.", lambda s: named("model", s.model)),
    Gauge(
        "sensor_condition",
        "1, labelled with the sensor's present condition.",
        lambda s: named("condition", s.verdict.condition),
    ),
    Gauge(
        "sensor_last_seen_timestamp_seconds",
        "When the sensor's last message arrived.",
        lambda s: _one(s.last_seen_s),
    ),
    Gauge(
        "sensor_alarm_severity",
        "The worst open alarm: 0 none, 1 warning, 2 critical.",
        lambda s: alarm_severity(s.alarms),
    ),
    Gauge("alarm_open", "1 for each open alarm.", lambda s: [(_alarm_labels(a), 1) for a in s.alarms]),
    Gauge("alarm_shelved_until_timestamp_seconds", "When a shelved alarm comes off the shelf.", _shelvings),
)

# These vanish with the sensor's signal.
READINGS: tuple[Gauge[SensorView], ...] = (
    Gauge("sensor_confidence_ratio", "Confidence in the condition.", lambda s: _one(s.verdict.confidence)),
    Gauge("sensor_damage_ratio", "The evidence for any damage or change.", lambda s: _one(damage_of(s))),
    Gauge(
        "sensor_fault_score_ratio",
        "The evidence for each fault that the model knows.",
        _fault_scores,
    ),
    Gauge(
        "sensor_acceleration_rms_meters_per_second_squared",
        "RMS of the raw signal less its mean.",
        lambda s: _one(s.verdict.levels.rms_g, STANDARD_GRAVITY_M_S2),
    ),
    Gauge(
        "sensor_acceleration_peak_meters_per_second_squared",
        "Peak of the raw signal less its mean.",
        lambda s: _one(s.verdict.levels.peak_g, STANDARD_GRAVITY_M_S2),
    ),
    Gauge(
        "sensor_velocity_rms_meters_per_second",
        "Velocity RMS from 10 Hz, or on a slow shaft 2 Hz, to 1000 Hz.",
        lambda s: _one(s.verdict.levels.velocity_mm_s, 1e-3),
    ),
    Gauge(
        "sensor_tone_velocity_meters_per_second",
        "RMS of the shaft's harmonics, and of the hum.",
        lambda s: _tones(s, "_mm_s", 1e-3),
    ),
    Gauge(
        "sensor_tone_acceleration_meters_per_second_squared",
        "RMS of the tones of gears, blades and belts, and of the high-frequency floor.",
        lambda s: _tones(s, "_g", STANDARD_GRAVITY_M_S2),
    ),
    Gauge("sensor_crest_factor", "Peak over RMS.", lambda s: _one(s.verdict.levels.crest)),
    Gauge("sensor_kurtosis", "Kurtosis; 3 for Gaussian noise.", lambda s: _one(s.verdict.levels.kurtosis)),
    Gauge(
        "sensor_iso_zone",
        "ISO 20816-3 zone: 1 to 4 for A to D.",
        lambda s: _one(ZONE_NUMBERS[s.verdict.levels.zone]),
    ),
    Gauge("sensor_shaft_speed_hertz", "Turns of the shaft a second.", lambda s: _one(s.verdict.rpm, 1 / 60)),
    Gauge(
        "sensor_rate_mismatch_ratio",
        "The sample rate that arrives over the stated one, while that is far from 1.",
        lambda s: _one(s.rate_mismatch),
    ),
    Gauge("sensor_vme_alpha", "The cached VME penalty: the larger, the narrower the band.", _vme_alpha),
    Gauge("sensor_vme_centre_hertz", "The cached VME centre frequency.", _vme_centre),
)
