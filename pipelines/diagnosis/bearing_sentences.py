"""What a verdict says of a bearing."""

from collections.abc import Sequence

from pipelines.bearings.fitting import any_fits, other_make
from pipelines.bearings.orders import Bearing
from pipelines.detectors.impacts import Impacts, OtherLine
from pipelines.diagnosis.belief import Belief
from pipelines.diagnosis.change import Change
from pipelines.diagnosis.finding import Severity
from pipelines.models.model import Line

EARLY_RATE_HZ = 3000.0  # early damage rings at kilohertz; docs/diagnosis.md has the measured loss

DROWNED = (
    "No fault lines show, but on a shaft this slow they can be lost in the sensor's own noise, which is much "
    "of this signal. Once the baseline has three days of running, their growth will show."
)

_DAMAGE = {
    "outer_race": "Outer-race damage",
    "inner_race": "Inner-race damage",
    "ball": "Damage to a ball or roller",
    "cage": "Cage damage",
    "combined": "Damage in more than one place",
    "abnormal": "Signs of damage whose place is unclear",
}
_ADVICE = {
    "warning": "check lubrication, watch the trend and plan a replacement",
    "critical": "replace the bearing at the first chance",
}
_WHEN = {"warning": "soon", "critical": "now"}


def healthy_sentence(other_line: OtherLine | None, rate_hz: float) -> str:
    """Say that all is well, and point out impacts that would be a fault of some other bearing."""
    if other_line is None:
        caveat = f", though at {rate_hz:g} Hz only advanced damage shows" if rate_hz < EARLY_RATE_HZ else ""
        return f"No sign of bearing damage{caveat}."
    return (
        f"No sign of damage in this bearing, but something strikes at {_rate(other_line)}; "
        "check the bearing's number, the speed and parts nearby."
    )


def unsure_sentence(belief: Belief, rpm: float | None) -> str:
    """Say that the bearing is neither clearly healthy nor clearly damaged."""
    if not belief.assessment.lines:
        return "The evidence is too weak to call the bearing either healthy or damaged."
    line, lock = belief.assessment.lines[0], belief.strike and belief.strike.lock
    start = f"A line at {_own_rate(line, rpm)} is near the {line.place} order"
    if lock is None:
        return f"{start}, but too faint or too much like other vibration to call it damage; watch the trend."
    if lock.unsure:
        return (
            f"{start}, but this signal cannot part that from a harmonic of {lock.name}. "
            "A longer burst may; meanwhile watch the trend."
        )
    return f"{start}, but it is locked to {lock.name}, as a bearing's line is not. It may hide a faint one."


def knocking_sentence(impacts: Impacts, kurtosis: float, rate_hz: float) -> str:
    """Say that there are impacts, though no fault lines."""
    if impacts.line is not None:
        return healthy_sentence(impacts.line, rate_hz)
    return (
        f"No fault lines, but irregular impacts (kurtosis {kurtosis:.0f}); unless the process explains them, "
        "check for a damaged ball, dirt or a loose part."
    )


def damage_sentence(belief: Belief, severity: Severity, rpm: float | None, change: Change | None) -> str:
    """Say what is damaged, how that shows and what to do."""
    condition, bearing = belief.condition, belief.assessment.bearing
    text = _DAMAGE[condition] + (f" in {bearing.name}" if bearing else "")
    lines = belief.assessment.lines[: {"abnormal": 0, "combined": 2}.get(condition, 1)]
    if len(lines) > 1:
        text += ": impacts at " + " and at ".join(f"{_own_rate(each, rpm)}" for each in lines)
        text += f", which are the {lines[0].place} and {lines[1].place} orders"
    elif lines:
        text += f": impacts at {_own_rate(lines[0], rpm)}, {_height(lines[0])}"
    if change is not None and change.overall_db >= 3:
        text += f", and the RMS is {10 ** (change.overall_db / 20):.1f} times its baseline"
    advice = f"inspect the machine {_WHEN[severity]}" if condition == "abnormal" else _ADVICE[severity]
    estimate = " This bearing's fault orders are an estimate." if bearing and bearing.estimated else ""
    return f"{text}; {advice}.{estimate}"


def impacts_sentence(
    impacts: Impacts, kurtosis: float, severity: Severity, bearings: Sequence[Bearing], rpm: float | None
) -> str:
    """Say that something strikes hard, and what it may be. `rpm` is another speed that would explain it."""
    line, inspect = impacts.line, f"inspect the bearing {_WHEN[severity]}"
    if line is None:
        how = "that swell and fade as the cage goes round" if impacts.by_cage else "with no fault line"
        likely = "ball or roller" if impacts.by_cage else "ball, dirt or a loose part"
        return (
            f"Hard, irregular impacts (kurtosis {kurtosis:.0f}) {how}: likely a damaged {likely}, "
            f"unless the process explains them; {inspect}."
        )
    start = f"Strong impacts at {_rate(line)}"
    if line.growth:
        start = f"Impacts at {_rate(line)}, grown to {line.growth:.1f} times their usual height"
    if rpm:
        return (
            f"{start}: likely a damaged race, if the shaft turns at about {rpm:.0f} rpm as its own lines "
            f"suggest; check the speed, and {inspect}."
        )
    if make := other_make(line.order, bearings):
        bearing, fit = make
        return (
            f"{start}: likely a damaged {fit.place} race in {bearing.name}, if that has {fit.balls} balls or "
            f"rollers, which fits better than the stated orders; check the bearing's number and make, "
            f"and {inspect}."
        )
    advice = (
        "check the bearing's number and the speed" if bearings else "add the bearing's number to place it"
    )
    whose = ", which fit no stated bearing" if bearings else ""
    likely = f"likely a damaged bearing here or nearby{_fits(line.order)}"
    return f"{start}{whose}: {likely}; {advice}, and {inspect}."


def hard_sentence(kurtosis: float) -> str:
    """Point out impacts on which too little is known to say more."""
    return f"Something strikes (kurtosis {kurtosis:.0f}), which may be a damaged bearing."


def estimate_sentence(rpm: float) -> str:
    """Offer a speed that nobody has stated."""
    return f"The shaft seems to turn at about {rpm:.0f} rpm, which is only an estimate."


def _fits(order: float) -> str:
    counts: dict[str, list[str]] = {}
    for fit in any_fits(order):
        counts.setdefault(fit.place, []).append(str(fit.balls))
    races = [f"the {place} race of one with {' or '.join(balls)}" for place, balls in counts.items()]
    return f" ({', or '.join(races)} balls or rollers)" if races else ""


def _height(line: Line) -> str:
    if line.growth:
        return f"grown to {line.growth:.1f} times their usual height"
    harmonics = f"{len(line.harmonics)} harmonic" + "s" * (len(line.harmonics) != 1)
    sidebands = " and sidebands" if line.sidebands else ""
    return f"{line.height_db:.0f} dB over the floor, with {harmonics}{sidebands}"


def _own_rate(line: Line, rpm: float | None) -> str:
    return _rate(OtherLine(line.frequency_hz, line.frequency_hz * 60 / (rpm or 60), line.height_db))


def _rate(line: OtherLine) -> str:
    return f"{line.frequency_hz:.1f} Hz ({line.order:.2f} x shaft speed)"
