"""Electrical faults: twice the supply's frequency, or pole-pass sidebands of 1x (Berry, "Electrical")."""

from pipelines.detectors.suspicion import Scene, Suspicion, added, strongest
from pipelines.measuring.tones import HUM, POLE_PASS


def electrical(scene: Scene) -> Suspicion | None:
    """An inverter's carrier, at kilohertz, is no fault and is not looked at."""
    view, tones = scene.loudest(HUM, POLE_PASS)
    if not added(tones):
        return None
    loudest = strongest(tones)
    if loudest.kind == POLE_PASS:
        cause, check = (
            "a cracked rotor bar, or a neighbour at nearly the same speed",
            "Have the motor's current analysed.",
        )
        return Suspicion("electrical", view, tones, "a pole-pass sideband of 1x", cause, check)
    sign = f"twice the supply's frequency ({loudest.frequency_hz / loudest.multiple:.0f} Hz)"
    check = "Cut the power: if it stops at once, check the supply's phases, the windings and for a soft foot."
    return Suspicion("electrical", view, tones, sign, "an electrical fault of the motor", check)
