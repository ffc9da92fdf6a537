"""The `general` model: finds the damaged place on any machine, given its speed and its bearing."""

import math
from collections.abc import Sequence

import numpy as np

from pipelines.arrays import Floats
from pipelines.bearings.orders import PLACES, Bearing
from pipelines.errors import InputError
from pipelines.measuring.envelope import MIN_LENGTH
from pipelines.measuring.measurement import Batch
from pipelines.measuring.order_spectrum import FEWEST_TURNS
from pipelines.measuring.shaft_speed import MIN_TURNS
from pipelines.models import general_lines
from pipelines.models.general_input import LAYOUT, on_log_axis, place_orders, stack_lines
from pipelines.models.model import Assessment
from pipelines.models.network import Network
from pipelines.signals.spectrum import bin_width_hz
from pipelines.tuning.vme_search import BLIND_FAULT_HZ

LABELS = ("healthy", "outer_race", "inner_race", "ball", "cage", "combined", "abnormal")

MIN_RATE_ORDERS = 4.4  # times the highest fault frequency: the envelope then holds two of its harmonics
BLIND_ORDER = 8.0  # the inner race of a bearing with 14 rollers
WORTH_SHOWING = 0.25  # lines are listed for each place that is at least this likely
TOO_SHORT_ALONE = (
    "This signal is too short to be judged alone, so it is added up with the bursts that follow."
)


class GeneralModel:
    """An MRCNN over envelope spectra, trained on simulated machines only."""

    def __init__(self, name: str, network: Network) -> None:
        self.name, self.card, self._network = name, network.card, network
        if self.card.settings["layout"] != LAYOUT or tuple(self.card.labels) != LABELS:
            raise InputError(f"the model {name!r} was made for another input layout than this bearingd's")

    def tuning_view(self, signal: Floats, rate_hz: float) -> tuple[Floats, float]:
        """The denoiser works at the sensor's own rate."""
        return signal, rate_hz

    def envelope_hz(self, rpm: float | None, bearings: tuple[Bearing, ...]) -> float | None:
        """Even with no speed or bearing, the envelope shows whether impacts have a rhythm."""
        return envelope_hz(rpm, bearings)

    def assess(self, batch: Batch, bearings: Sequence[tuple[Bearing, ...]]) -> list[tuple[Assessment, ...]]:
        """Return, for each row, an assessment of each of its bearings."""
        length, bin_hz = batch.samples.shape[1], bin_width_hz(batch.spectrum, batch.rate_hz)
        reasons = [why_not(length, batch.rate_hz, *each) for each in zip(batch.rpms, bearings, strict=True)]
        found: list[tuple[Assessment, ...]] = [(Assessment(None, why),) if why else () for why in reasons]
        for row, why in enumerate(reasons):
            if not why and length < MIN_TURNS * 60 / (batch.rpms[row] or 0.0) * batch.rate_hz:
                found[row] = tuple(Assessment(None, TOO_SHORT_ALONE, 0, each) for each in bearings[row])
        for rows, heights in batch.envelopes:
            cases = [(n, row, each) for n, row in enumerate(rows) if not found[row] for each in bearings[row]]
            if not cases:
                continue
            shaft_hz = [(batch.rpms[row] or 0.0) / 60 for _, row, _ in cases]
            stack = stack_lines(
                on_log_axis(heights, bin_hz),
                [number for number, _, _ in cases],
                np.array([place_orders(bearing.orders) for _, _, bearing in cases]),
                np.array(shaft_hz) / bin_hz,
            )
            logits = self._network.run(lines=stack)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            chances = (odds / odds.sum(axis=1, keepdims=True)).tolist()
            positions, scores = general_lines.locate(stack)
            for case, (_, row, bearing) in enumerate(cases):
                orders, own = place_orders(bearing.orders), chances[case]
                lines = (
                    general_lines.describe(
                        stack[case], place, positions[case][place], orders[place] * shaft_hz[case]
                    )
                    for place in _suspects(own, scores[case])
                )
                shown = tuple(filter(None, lines))
                if bearing.orders.ball is None:  # that order is only an estimate
                    ball = LABELS.index("ball")
                    own[-1], own[ball] = own[-1] + own[ball], 0.0
                found[row] += (Assessment(own, "", 1, bearing, shown),)
        return found


def _suspects(chances: list[float], scores: list[float]) -> list[int]:
    """Return the places whose lines are worth showing, the likeliest first."""
    places = range(len(PLACES))
    suspects = [place for place in places if chances[place + 1] > WORTH_SHOWING]
    suspects.sort(key=lambda place: -chances[place + 1])
    if chances[LABELS.index("combined")] + chances[LABELS.index("abnormal")] > WORTH_SHOWING:
        others = sorted(set(places[:3]) - set(suspects), key=lambda place: -scores[place])
        suspects += others[: max(2 - len(suspects), 0)]
    return [place for place in suspects if scores[place]]


def _highest_hz(rpm: float, bearings: tuple[Bearing, ...]) -> float:
    """Return the highest rate at which any of these bearings would strike."""
    return rpm / 60 * max([max(place_orders(bearing.orders)) for bearing in bearings])


def envelope_hz(rpm: float | None, bearings: tuple[Bearing, ...]) -> float:
    """Return the highest rate of impacts that an envelope spectrum must show."""
    if not rpm:
        return BLIND_FAULT_HZ
    return _highest_hz(rpm, bearings) if bearings else BLIND_ORDER * rpm / 60


def why_not(length: int, rate_hz: float, rpm: float | None, bearings: tuple[Bearing, ...]) -> str | None:
    """Return why no fault can be placed in a block of this length and rate, if none can."""
    if not rpm or not bearings:
        missing = ["the shaft speed (rpm)"] * (not rpm) + ["the bearing (bearing or orders)"] * (not bearings)
        wanted = "place bearing faults, and find faint ones" if rpm else "find and place bearing faults"
        return f"To {wanted}, add {' and '.join(missing)}."
    fault_hz = _highest_hz(rpm, bearings)
    if rate_hz < MIN_RATE_ORDERS * fault_hz:
        return (
            f"A sample rate of {rate_hz:g} Hz is too low for faults at {fault_hz:.0f} Hz: "
            f"it takes at least {math.ceil(MIN_RATE_ORDERS * fault_hz)} Hz."
        )
    needed_s = max(FEWEST_TURNS * 60 / rpm, MIN_LENGTH / rate_hz)
    if length / rate_hz < needed_s:
        return (
            f"{length / rate_hz:.2g} s of signal is too short to place a fault at {rpm:.0f} rpm: "
            f"it takes at least {needed_s:.2g} s without a gap."
        )
    return None
