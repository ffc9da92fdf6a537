"""The levels of a machine's tones, as they are published and trended."""

import math
from collections.abc import Sequence

from pipelines.machines.drive_train import DriveTrain
from pipelines.measuring.levels import LOWER_BANDS, NOISE
from pipelines.measuring.measurement import AxisMeasurement
from pipelines.measuring.tones import BELT, BLADES, HUM, MESH, SHAFT, SIDEBAND, Tone, Tones

_IN_G = {MESH: "mesh_g", SIDEBAND: "sidebands_g", BLADES: "blade_pass_g", BELT: "belt_g"}
_OF_THE_SHAFT = ("shaft_1x_mm_s", "shaft_2x_mm_s", "shaft_3x_mm_s", "harmonics_mm_s", "half_harmonics_mm_s")


def tone_levels(
    axes: Sequence[AxisMeasurement], tones: Tones, train: DriveTrain, shaft: str | None, in_g: float
) -> dict[str, dict[str, float]]:
    """Return each axis's RMS levels by name: 0 for one that does not show, none for one not looked for."""
    kinds = {part.kind for part in train.frequencies()} if tones.shafts_hz else set()
    names = [*_OF_THE_SHAFT * (SHAFT in kinds), "twice_mains_mm_s"]
    names += [name for kind, name in _IN_G.items() if (MESH if kind == SIDEBAND else kind) in kinds]
    own_hz = tones.shafts_hz.get(train.shaft(shaft).name, 0.0)
    levels = {}
    for axis, its_tones in zip(axes, tones.by_axis, strict=True):
        powers = dict.fromkeys(names, 0.0)
        for tone in its_tones:
            if name := _name(tone, own_hz):
                powers[name] += (tone.rms * (1 if tone.kind in _IN_G else tone.to_velocity)) ** 2
        powers["floor_g"] = float((10 ** (axis.reading.features_db[NOISE + LOWER_BANDS :] / 10)).sum())
        levels[axis.name] = {name: float(f"{in_g * math.sqrt(power):.3g}") for name, power in powers.items()}
    return levels


def _name(tone: Tone, own_hz: float) -> str | None:
    if tone.kind != SHAFT:
        return "twice_mains_mm_s" if tone.kind == HUM else _IN_G.get(tone.kind)
    if not math.isclose(tone.frequency_hz / tone.multiple, own_hz):
        return None
    return _OF_THE_SHAFT[4 if tone.multiple % 1 else min(int(tone.multiple), 4) - 1]
