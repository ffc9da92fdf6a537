"""What is wrong with a sensor or its signals, and what it cannot watch."""

from collections.abc import Sequence

from pipelines.diagnosis.appraisal import Appraisal
from pipelines.diagnosis.baseline import RATE_REACH
from pipelines.diagnosis.bearing_sentences import EARLY_RATE_HZ
from pipelines.diagnosis.finding import ABILITY, SENSOR_FAULT, SIGNAL, Symptom
from pipelines.diagnosis.running import Motion
from pipelines.diagnosis.symptoms import Signs
from pipelines.diagnosis.watch import Watch
from pipelines.machines.zones import MOST_LENIENT
from pipelines.measuring.levels import velocity_needs_s
from pipelines.measuring.signal_quality import DESCRIPTIONS
from pipelines.signals.block import Block

NOTED_S = 86_400.0  # for which a change of calibration is pointed out

_FLAWS = {
    "frozen": "The sensor sends the same samples again and again: restart it, and check its firmware.",
    "shared_id": "Two devices seem to send under this name: give each a name of its own.",
}
_DETACHED = (
    "The machine is said to be running, but the sensor feels nothing of it: "
    "check that the sensor is still mounted, and that the speed and run signals are right."
)
_DISOWNED = (
    "The machine is said to be stopped, but it shakes as when it runs: check the speed and run signals. "
    "Without a speed, bearing faults cannot be placed."
)
_LOST = {
    "speed": "The shaft speed is no longer known, so bearing faults cannot be placed: "
    "check the speed signal. If it is sent only when it changes, set stale_s: null.",
    "unit": "The unit is no longer known, so velocity and limits are not watched: check the messages.",
}


def sensor_signs(watch: Watch, appraisals: Sequence[Appraisal], block: Block) -> Signs:
    """Return the signs of a faulty sensor or a lost ability, and note the abilities that it shows."""
    signs = Signs({}, {})
    motions = {appraisal.motion for appraisal in appraisals}
    moving = [appraisal for appraisal in appraisals if appraisal.motion is not Motion.STOPPED]
    broken = next((each.measured for each in moving if each.measured.reading.defect), None)
    if broken is not None:
        axis = f"Axis {broken.name}: " if len(appraisals) > 1 and block.axes else ""
        signs.shown[SIGNAL] = _complaint(axis + DESCRIPTIONS[broken.reading.defect or ""], broken.name)
    elif block.flaw and not any(appraisal.measured.reading.defect for appraisal in appraisals):
        signs.shown[SIGNAL] = _complaint(_FLAWS[block.flaw])
    elif motions == {Motion.DETACHED} or Motion.DISOWNED in motions:
        signs.shown[SIGNAL] = _complaint(_DISOWNED if Motion.DISOWNED in motions else _DETACHED)
    elif moving or _stands_as_said(watch, appraisals):
        signs.absent[SIGNAL] = True

    judged = next((each for each in appraisals if each.judged and each.motion is not Motion.DISOWNED), None)
    if judged is None or (block.speed_unheard and block.rpm is None):
        return signs
    present = {"speed": block.rpm is not None, "unit": block.unit is not None}
    watch.abilities.update(name for name, has in present.items() if has)
    if lost := [name for name in _LOST if name in watch.abilities and not present[name]]:
        signs.shown[ABILITY] = _complaint(_LOST[lost[0]])
    elif judged.unassessed is not None and _has_slowed(watch, block):
        signs.shown[ABILITY] = _complaint(f"The sample rate has fallen. {judged.unassessed.reason}")
    else:
        signs.absent[ABILITY] = True
    return signs


def not_watched(watch: Watch, appraisals: Sequence[Appraisal], block: Block) -> tuple[str, ...]:
    """Return what could be wrong without our seeing it, and why."""
    judged = [appraisal for appraisal in appraisals if appraisal.judged]
    notes = []
    if unassessed := next((each.unassessed for each in judged if each.unassessed), None):
        notes.append(f"bearing faults: {unassessed.reason[:1].lower()}{unassessed.reason[1:].rstrip('.')}")
    if block.rate_hz < EARLY_RATE_HZ:
        notes.append(f"early bearing damage: a sample rate of {block.rate_hz:g} Hz is too low for it")
    if block.unit is None:
        notes.append("velocity: the unit is not known")
    elif appraisals[0].measured.reading.velocity_per_g is None:
        notes.append(f"velocity: it takes {velocity_needs_s(block.rpm):.2g} s of signal without a gap")
    elif judged and not watch.setup.machine_class:
        notes.append(f"velocity by the machine's own class: none is given, so {MOST_LENIENT} is assumed")
    if judged and not block.rpm:
        notes.append("faults of shafts, gears, belts and blades: with no speed they show only as a change")
    if any(each.normal is None for each in judged):
        notes.append("changes in level: there is no baseline for this sample rate and axis yet")
    elif any(each.normal is not None and each.normal.lasting_limit_db is None for each in judged):
        notes.append("rises of less than four times: the baseline has not seen three days of running yet")
    names = [appraisal.measured.name for appraisal in appraisals]
    notes += [
        f"axis {name}: it is not in this message" for name in watch.axis_names if name and name not in names
    ]
    changed_s = watch.axes_by_name[names[0]].calibrated_s
    if changed_s is not None and block.time_s - changed_s < NOTED_S:
        notes.append("the new scale or unit: it is not checked, and the baseline has been carried over to it")
    return tuple(notes)


def _stands_as_said(watch: Watch, appraisals: Sequence[Appraisal]) -> bool:
    """Whether a machine that shook while it was said to stand is now at rest, on a sensor that works."""
    evidence = watch.evidence.get(SIGNAL)
    sound = not any(appraisal.measured.reading.defect for appraisal in appraisals)
    return sound and evidence is not None and evidence.symptom.summary == _DISOWNED


def _has_slowed(watch: Watch, block: Block) -> bool:
    """Whether the bearings have been judged before, and only ever at a higher rate."""
    rates_hz = [
        state.point.rate_hz for axis in watch.all_axes for state in axis.baseline.states if state.lines
    ]
    return bool(watch.setup.bearings) and block.rate_hz < (1 - RATE_REACH) * min(rates_hz, default=0.0)


def _complaint(summary: str, axis: str = "") -> Symptom:
    return Symptom(SENSOR_FAULT, "sensor_fault", "warning", summary, axis=axis)
