"""What a block's appraisals say on each subject: a symptom, no trace of one, or neither."""

from collections.abc import Sequence
from typing import NamedTuple

from pipelines.conditions import DAMAGED, PLACED
from pipelines.diagnosis import bearing_sentences, sentences
from pipelines.diagnosis.appraisal import Appraisal, point_of
from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.belief import IMPULSIVE_KURTOSIS, Belief, bearing_key
from pipelines.diagnosis.finding import BEARING, CHANGE, DAMAGE, IMPACTS, Severity, Symptom
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.severity import severity_of
from pipelines.measuring.levels import KURTOSIS
from pipelines.signals.block import Block

CLEAN_DAMAGE = 0.2  # clearly healthy
FIRM_DAMAGE = 0.95  # a simulated fault a quarter above the threshold in amplitude stays below this
FIRM_HEIGHT_DB = 22.0  # twice the height of a line at the threshold, where the belief has long been full
FIRM_SHARE = 1.15  # of a limit on a rise
KURTOSIS_S = 0.5  # in a shorter burst, one stray blow makes the whole kurtosis
MAX_FILLED = 0.05  # of a block: pauses beyond this weaken a faint fault's lines enough to hide them
KNOCK_WEIGHT = 0.6  # of a reading: any machine is knocked now and then, so it takes five for three
SHIFT_S = 12 * 3600.0  # a rise that a load could explain must outlast a long shift

_FAULT_OF_PLACE = {"outer": "outer_race", "inner": "inner_race"}


class Signs(NamedTuple):
    """By subject. One that is in neither could not be judged."""

    shown: dict[str, Symptom]
    absent: dict[str, bool]  # True where there is no trace of it


def damage_signs(axes: Sequence[Axis], appraisals: Sequence[Appraisal], block: Block, setup: Setup) -> Signs:
    """Return the signs of damage. The worst axis speaks."""
    signs = Signs({}, {})
    for axis, appraisal in zip(axes, appraisals, strict=True):
        if appraisal.judged:
            _add_axis(signs, axis, appraisal, block, setup)
    for subject in signs.shown:
        signs.absent.pop(subject, None)
    return signs


def _add_axis(signs: Signs, axis: Axis, appraisal: Appraisal, block: Block, setup: Setup) -> None:
    impacts, change, name = appraisal.impacts, appraisal.change, appraisal.measured.name
    damaged = [belief for belief in appraisal.beliefs if belief.condition in DAMAGED]
    striking = impacts is not None and impacts.strong
    changed = change is not None and change.share >= 1
    knocking = impacts is not None and impacts.hard
    clean = {
        BEARING + bearing_key(belief.assessment.bearing): _is_clean(belief)
        and not knocking
        and block.filled <= MAX_FILLED
        for belief in appraisal.beliefs
    }
    if appraisal.measured.envelope is not None:
        clean[IMPACTS] = not knocking and not damaged
    if change is not None:
        clean[CHANGE] = change.settled
    for subject, no_trace in clean.items():
        signs.absent[subject] = signs.absent.get(subject, True) and no_trace
    if not (damaged or striking or changed):
        return

    assert axis.level_db is not None
    axis.onset = axis.onset or (axis.level_db, block.rpm)
    reading = appraisal.measured.reading
    severity = severity_of(block, reading, axis.level_db, change, axis.onset)
    shaft_hz = (block.rpm or 0.0) / 60 / setup.shaft_ratio
    by_kurtosis = KNOCK_WEIGHT * min(block.duration_s / KURTOSIS_S, 1.0)
    found = {
        BEARING + bearing_key(belief.assessment.bearing): _of_bearing(belief, appraisal, block, severity)
        for belief in damaged
    }
    if striking and impacts is not None:
        summary = bearing_sentences.impacts_sentence(
            impacts,
            reading.kurtosis,
            severity,
            setup.bearings,
            appraisal.bearings.estimated_rpm if block.rpm else None,
        )
        symptom = Symptom(DAMAGE, "abnormal", severity, summary, "bearing", level=reading.kurtosis)
        if impacts.line is not None:
            found[IMPACTS] = symptom._replace(frequency_hz=impacts.line.frequency_hz)
        else:
            found[IMPACTS] = symptom._replace(firm=False, weight=by_kurtosis)
    if changed and change is not None:
        summary = sentences.change_sentence(change, severity, block.rate_hz)
        delay_s = 0.0 if change.beyond_load or is_load_known(block, appraisal) else SHIFT_S
        firm = change.share > FIRM_SHARE
        knocked = change.feature == KURTOSIS or (striking and impacts is not None and impacts.line is None)
        found[CHANGE] = Symptom(
            DAMAGE,
            "abnormal",
            severity,
            summary,
            "change",
            firm=firm,
            delay_s=delay_s,
            weight=by_kurtosis if knocked else 1.0,
            level=change.rise_db,
        )
    for subject, symptom in found.items():
        if subject not in signs.shown or _urgency(symptom) > _urgency(signs.shown[subject]):
            order = symptom.frequency_hz / shaft_hz if symptom.frequency_hz and shaft_hz else None
            signs.shown[subject] = on_axis(symptom._replace(order=order), name, block)


def on_axis(symptom: Symptom, name: str, block: Block) -> Symptom:
    """Return it as seen on one axis, which its sentence names if the sensor names several."""
    named = len(block.samples) > 1 and block.axes
    return symptom._replace(
        axis=name, summary=f"Axis {name}: {symptom.summary}" if named else symptom.summary
    )


def is_load_known(block: Block, appraisal: Appraisal) -> bool:
    """Whether the baseline knows this very speed and load, so that no load explains a rise."""
    normal = appraisal.normal
    return point_of(block).is_complete and normal is not None and normal.exact and normal.state.is_telling


def _of_bearing(belief: Belief, appraisal: Appraisal, block: Block, severity: Severity) -> Symptom:
    bearing, lines, condition = belief.assessment.bearing, belief.assessment.lines, belief.condition
    fault = condition if condition in PLACED else "bearing" if bearing else "change"
    if condition == "combined":
        fault = _FAULT_OF_PLACE.get(lines[0].place, lines[0].place) if lines else "bearing"
    summary = bearing_sentences.damage_sentence(
        belief, severity, appraisal.rpm or block.rpm, appraisal.change
    )
    smooth = appraisal.measured.reading.kurtosis < IMPULSIVE_KURTOSIS
    faint = smooth and bool(lines) and lines[0].height_db < FIRM_HEIGHT_DB
    return Symptom(
        DAMAGE,
        condition,
        severity,
        summary,
        fault,
        bearing=bearing.name if bearing else None,
        frequency_hz=lines[0].frequency_hz if lines else None,
        firm=belief.damage >= FIRM_DAMAGE and not faint,
        level=belief.damage,
    )


def _is_clean(belief: Belief) -> bool:
    return (
        belief.condition == "healthy"
        and not belief.growth
        and (belief.damage < CLEAN_DAMAGE or belief.as_ever)
    )


def _urgency(symptom: Symptom) -> tuple[int, bool, bool, float]:
    return symptom.precision, symptom.severity == "critical", not symptom.delay_s, symptom.level
