"""Levels in the user's units, and the limits that they breach."""

from bisect import bisect_right
from collections.abc import Collection

from pipelines.diagnosis.finding import ZONE, Symptom
from pipelines.diagnosis.sentences import breach_sentence
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.symptoms import Signs
from pipelines.diagnosis.verdict import LEVEL_NAMES, Breach, Levels
from pipelines.machines.zones import MOST_LENIENT, STRICTEST, ZONE_BOUNDS_MM_S
from pipelines.measuring.levels import Reading
from pipelines.signals.units import G_PER_UNIT

DEADBAND = 0.1  # of a limit, on either side: about the scatter of a steady machine's RMS


def levels_of(readings: list[Reading], unit: str | None, setup: Setup) -> Levels:
    """Return each level of the axis on which it is highest. Crest and kurtosis need no unit."""
    rms = peak = crest = kurtosis = velocity = 0.0
    for reading in readings:
        if reading.rms:
            rms, peak = max(rms, reading.rms), max(peak, reading.peak)
            crest, kurtosis = max(crest, reading.peak / reading.rms), max(kurtosis, reading.kurtosis)
            velocity = max(velocity, reading.velocity_per_g or 0.0)
    shape = round(crest, 2) or None, round(kurtosis, 2) or None
    if unit is None:
        return Levels(None, None, *shape)
    scale = G_PER_UNIT[unit]
    velocity_mm_s = float(f"{velocity * scale:.4g}") or None
    zone = "ABCD"[bisect_right(bounds_mm_s(setup), velocity_mm_s)] if velocity_mm_s else None
    return Levels(float(f"{rms * scale:.5g}"), float(f"{peak * scale:.5g}"), *shape, velocity_mm_s, zone)


def breaches_of(levels: Levels, setup: Setup) -> tuple[Breach, ...]:
    """Return ISO zone C or D, and each of the user's limits that is exceeded."""
    breaches = [zone] if (zone := zone_breach(levels.velocity_mm_s or 0.0, setup)) else []
    for name, limit in setup.limits.items():
        if (value := getattr(levels, name)) is None:
            continue
        if limit.critical is not None and value > limit.critical:
            breaches.append(Breach(name, value, limit.critical, "critical"))
        elif limit.warning is not None and value > limit.warning:
            breaches.append(Breach(name, value, limit.warning, "warning"))
    return tuple(breaches)


def zone_breach(velocity_mm_s: float, setup: Setup) -> Breach | None:
    """Return the breach that a velocity in zone C or D is."""
    _, zone_c, zone_d = bounds_mm_s(setup)
    if velocity_mm_s >= zone_d:
        return Breach(ZONE, velocity_mm_s, zone_d, "critical")
    return Breach(ZONE, velocity_mm_s, zone_c, "warning") if velocity_mm_s >= zone_c else None


def hangs_on_class(levels: Levels, setup: Setup) -> bool:
    """Whether no class is given, and the velocity would be in zone D for one class and fine for another."""
    velocity_mm_s = levels.velocity_mm_s or 0.0
    return not setup.machine_class and ZONE_BOUNDS_MM_S[STRICTEST][2] <= velocity_mm_s < bounds_mm_s(setup)[1]


def level_signs(
    levels: Levels, breaches: tuple[Breach, ...], setup: Setup, followed: Collection[str]
) -> Signs:
    """Return a symptom for each breach, and say how far the `followed` subjects are from one."""
    signs = Signs({}, {})
    for breach in breaches:
        firm = breach.severity == "critical" or breach.value > breach.limit * (1 + DEADBAND)
        summary = breach_sentence(breach)
        signs.shown[breach.level] = Symptom(
            breach.level, "abnormal", breach.severity, summary, firm=firm, level=breach.value
        )
    for name in (ZONE, *LEVEL_NAMES) if followed else ():
        value = levels.velocity_mm_s if name == ZONE else getattr(levels, name)
        if name in followed and name not in signs.shown and value is not None:
            given = setup.limits.get(name)
            limit = (
                bounds_mm_s(setup)[1]
                if name == ZONE
                else (given.warning or given.critical)
                if given
                else None
            )
            signs.absent[name] = limit is None or value <= limit * (1 - DEADBAND)
    return signs


def bounds_mm_s(setup: Setup) -> tuple[float, float, float]:
    """Return where zones B, C and D begin."""
    return ZONE_BOUNDS_MM_S[setup.machine_class or MOST_LENIENT]
