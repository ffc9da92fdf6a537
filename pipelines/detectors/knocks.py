"""Blows that come once a turn: a damaged tooth or a loose part (Randall 2011, sections 2.2.2 and 5.4)."""

from pipelines.detectors import gears, looseness
from pipelines.detectors.lubrication import SMOOTH_DB
from pipelines.detectors.noise import Cause, Noise

TEETH = (1, 2, 3, 4)  # harmonics that must all show: an inner race's blows give only the first one or two
SHOWS = 2.5  # times the floor, which so many lines raise: noise hardly gives this in all four places


def knocks(noise: Noise) -> Cause | None:
    """Gears on that shaft are suspected first."""
    heights = {name: min(noise.swell(k * hz) for k in TEETH) for name, hz in noise.shafts_hz.items()}
    shaft = max(heights, key=heights.__getitem__, default="")
    if heights.get(shaft, 0.0) < SHOWS or noise.kurtosis_db < SMOOTH_DB:
        return None
    sign = "with a blow in each turn" + f" of the {shaft} shaft" * (len(noise.shafts_hz) > 1)
    for part in noise.parts:
        if part.kind == "gear mesh" and shaft in part.shafts:
            return Cause("gear", sign, "a damaged tooth, or else a loose part", gears.CHECK, part.component)
    return Cause(
        "looseness",
        sign,
        "a loose part, or a damaged tooth if there are gears",
        looseness.CHECK,
        f"{shaft} shaft",
    )
