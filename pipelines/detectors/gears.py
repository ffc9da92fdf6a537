"""Gears: the mesh's harmonics and, above all, their sidebands a shaft's speed apart (Berry, "Gears")."""

import math

from pipelines.detectors.suspicion import Scene, Suspicion, added
from pipelines.measuring.tones import HARMONICS, MESH, OTHER, SIDEBAND, SIDEBANDS

WORN = 0.5  # of what the mesh has gained: sidebands that gain less come with a higher load too
WHOLE = 0.1  # of an order: how near a mesh lies to a whole number of teeth

CHECK = "Inspect the teeth, and have the oil checked for metal."


def gears(scene: Scene) -> Suspicion | None:
    """For gears whose teeth the machine's description gives."""
    view, tones = scene.loudest(MESH, SIDEBAND)
    if not added(tones):
        return None
    sidebands = [tone for tone in tones if tone.kind == SIDEBAND]
    if added(sidebands) > WORN * added(tone for tone in tones if tone.kind == MESH):
        return Suspicion(
            "gear", view, tones, "the gear mesh, with its sidebands,", "worn or damaged teeth", CHECK
        )
    check = "If the load is as usual, check the gears' alignment and inspect the teeth."
    return Suspicion("gear", view, tones, "the gear mesh", "worn or misaligned gears, or an overload", check)


def unlisted_gears(scene: Scene) -> Suspicion | None:
    """The strongest line above the shaft's harmonics, if it is a whole order with a sideband on each side."""
    view, strays = scene.loudest(OTHER)
    orders = [tone.frequency_hz / scene.shaft_hz for tone in strays] if scene.shaft_hz else []
    high = [(order, tone) for order, tone in zip(orders, strays, strict=False) if order > HARMONICS]
    if not high:
        return None
    mesh = max(high, key=lambda each: each[1].rms)[0]
    steps = [(order - mesh * max(round(order / mesh), 1), tone) for order, tone in high]
    kin = [
        (round(step), tone)
        for step, tone in steps
        if abs(math.remainder(step, 1)) < WHOLE and abs(step) < SIDEBANDS + 1
    ]
    if abs(math.remainder(mesh, 1)) > 2 * WHOLE or not {-1, 1} <= {step for step, _ in kin}:
        return None
    cause = f"worn or damaged teeth, if a gear has {mesh:.0f} of them"
    return Suspicion(
        "gear", view, [tone for _, tone in kin], f"{mesh:.0f}x, with its sidebands,", cause, CHECK
    )
