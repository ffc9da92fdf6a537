"""Imbalance: 1x makes up nearly all of the velocity, radially (Berry, "Unbalance")."""

from pipelines.detectors.rotor import Rotor
from pipelines.detectors.suspicion import Suspicion, added

DOMINANT = 0.8  # of the amplitude: Berry's figure for a rotor that has no other fault
ONE_WAY = 4.0  # times the other radial axes: imbalance shakes all the way round, a loose foot only one way


def imbalance(rotor: Rotor) -> Suspicion | None:
    """A loose foot gives the same line, and is named beside it unless the other axes speak against that."""
    if rotor.gain(1) < DOMINANT * added(rotor.tones):
        return None
    cause, check = "imbalance", "Look for build-up or a lost blade, then balance."
    others = [
        added(tone for tone in view.tones if tone.key == rotor.at(1)[0].key)
        for view in rotor.scene.views
        if view is not rotor.view and view.direction != "axial"
    ]
    if rotor.view.direction == "axial":
        cause = "imbalance of an overhung rotor, or misalignment"
        check = "Compare the axial phase across the coupling: if it flips, align, and if not, balance."
    elif ONE_WAY * max(others, default=0.0) < rotor.gain(1):
        cause = "imbalance, or else a loose foot"
        check = "If tightening the feet changes nothing, look for build-up or a lost blade, then balance."
    return Suspicion("imbalance", rotor.view, rotor.at(1), "1x", cause, check)
