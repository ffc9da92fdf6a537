"""Follows a sensor's levels while anything is suspected, and gives each of its findings an outlook."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines.diagnosis.appraisal import Appraisal
from pipelines.diagnosis.baseline import DAY_S, RISE_DB
from pipelines.diagnosis.finding import DAMAGE, Severity
from pipelines.diagnosis.level_history import CLIMB_DB, LevelHistory
from pipelines.diagnosis.limits import bounds_mm_s
from pipelines.diagnosis.naming import SUBJECTS as TONE_SUBJECTS
from pipelines.diagnosis.outlook import Forecast, Outlook, Pace, stage_of
from pipelines.diagnosis.severity import CRITICAL_OVERALL_DB, change_by_tones, over_critical_db
from pipelines.diagnosis.verdict import Levels
from pipelines.diagnosis.watch import Watch
from pipelines.measuring.levels import OVERALL
from pipelines.signals.block import Block

# Times the time that the present rate would take. benchmarks/forecast.py calibrates them on real lives and
# on the simulated plant. Faults speed up more often than they slow down, so the range leans early.
EARLIEST, LIKELY, LATEST = 0.28, 0.8, 2.7
READINGS = 1, 3, 8  # that each has added: an escalation needs three, and a light load may hold those up
WIDEST = 10.0  # of its far end over its near end, however often the machine stops
NEAREST_DB = 0.5  # a level that is all but critical still has its scatter to cross
DEVELOPING_DB = 3.0 - CRITICAL_OVERALL_DB  # the fault has as much power as the sound machine had
FLAT_S = 3600.0  # of running, before which a level that has not moved says nothing
FIRST_READINGS = 5  # before which nothing is said of the pace

# A sensor has a history for the faults that raise its noise, and one for those that raise its tones.
NOISE, TONES = "rms_g", "velocity_mm_s"


def follow_levels(
    watch: Watch, block: Block, judged: Sequence[Appraisal], levels: Levels, *, stirring: bool
) -> None:
    """Take a block into the histories, and bring the findings' outlooks up to date.

    A history begins while something is `stirring`, and ends with a repair or a day after all is quiet.
    """
    damage = {subject: each for subject, each in watch.evidence.items() if each.symptom.kind == DAMAGE}
    watch.level_histories = {
        name: history
        for name, history in watch.level_histories.items()
        if history.time_s >= (watch.since_s or 0.0) and (stirring or history.resting_s < DAY_S)
    }
    span_s = block.span_s or block.duration_s
    for name in {*watch.level_histories, *map(_level_of, damage), *[NOISE] * stirring} if judged else ():
        history = watch.level_histories.setdefault(name, LevelHistory(block.time_s - span_s))
        if block.same_burst and history.readings:
            history.running_s += span_s
        else:
            history.add(_over_db(watch, block, judged, name, levels), block.time_s, span_s)
    for subject, evidence in damage.items():
        if (finding := evidence.finding) is not None and (
            name := _level_of(subject)
        ) in watch.level_histories:
            value, before = getattr(levels, name), finding.outlook
            level = before.level if before and not judged else value and (name, value)
            outlook = outlook_of(watch.level_histories[name], finding.severity, block.time_s)
            evidence.finding = replace(finding, outlook=outlook._replace(level=level or None))


def outlook_of(history: LevelHistory, severity: Severity, measured_s: float) -> Outlook:
    """Return the outlook of a finding with this history. It has a forecast only while growth is steady."""
    stage = stage_of(severity, slight=history.top_db < DEVELOPING_DB)
    outlook, climb = Outlook(stage, measured_s, round(history.level_db, 1)), history.climb()
    if history.readings < FIRST_READINGS:
        return outlook
    pace: Pace | None = "not growing" if history.running_s >= FLAT_S else None
    if history.level_db < history.top_db - CLIMB_DB:
        pace = "falling"
    elif climb.steady:
        doubling_s = round(RISE_DB.item(OVERALL) / climb.db_per_s / history.duty)
        forecast = None if severity == "critical" else _forecast(history, climb.db_per_s)
        return outlook._replace(pace="doubling", doubling_s=doubling_s, forecast=forecast)
    elif climb.going_on and climb.rise_db >= CLIMB_DB / 2:
        pace = "rising unevenly" if climb.rise_db >= CLIMB_DB else "rising slightly"
    return outlook._replace(pace=pace)


def _forecast(history: LevelHistory, db_per_s: float) -> Forecast:
    """The far end has the machine stop as often as it has so far, and the near end less often."""
    running_s = max(-history.top_db, NEAREST_DB) / db_per_s
    earliest_s, likely_s, latest_s = (
        (factor * running_s + readings * history.span_s) / history.duty
        for factor, readings in zip((EARLIEST, LIKELY, LATEST), READINGS, strict=True)
    )
    earliest_s = round(earliest_s * history.duty**0.5)
    most_s = WIDEST * earliest_s
    return Forecast(earliest_s, round(min(likely_s, most_s / 2)), round(min(latest_s, most_s)))


def _level_of(subject: str) -> str:
    return TONES if subject in TONE_SUBJECTS else NOISE


def _over_db(watch: Watch, block: Block, judged: Sequence[Appraisal], name: str, levels: Levels) -> float:
    """Return how far the worst axis is over critical, by the rules of `severity_of`."""
    shakes = name == TONES and any(each.symptom.shakes for each in watch.evidence.values())
    of_zone_d = (levels.velocity_mm_s or 0.0) / bounds_mm_s(watch.setup)[2] * shakes
    of_gears = any(each.symptom.fault == "gear" for each in watch.evidence.values())
    overs_db = []
    for appraisal in judged:
        axis = watch.axes_by_name[appraisal.measured.name]
        assert axis.level_db is not None
        change = change_by_tones(appraisal, of_gears=of_gears) if name == TONES else appraisal.change
        onset = axis.onset or (axis.level_db, block.rpm)
        overs_db.append(
            over_critical_db(block, appraisal.measured.reading, axis.level_db, change, onset, of_zone_d)
        )
    return max(overs_db)
