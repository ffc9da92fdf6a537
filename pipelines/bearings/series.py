"""The standard series: which numbers exist, how large each is, and how such bearings are built.

outside_mm.csv holds the outside diameter for each bore and diameter series of ISO 15.

Those were compared with dealers' and CAD tables only up to a bore of 150 mm.

An estimate puts the pitch midway between bore and outside, gives the ball a fixed share of their difference,
and fills the pitch circle as far as is usual for the type. Two-row ball bearings and bearings with no cage
are unchecked, and those with a filling slot have more balls than the range allows. A new series is one line
in SERIES.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pipelines.bearings.geometry import Proportions

DIAMETERS = Path(__file__).with_name("outside_mm.csv")
CRESCENT_FILL = 0.522  # the median of the deep-groove rows with an even bore code in catalogue.csv
FULL_FILL = 0.97  # with no cage, the rollers all but touch

_SMALL_BORE_CODES = {10: "00", 12: "01", 15: "02", 17: "03"}


@dataclass(frozen=True, slots=True)
class Series:
    """Bearings whose number is `start` and a bore code. `designs` are the proportions for some suffixes."""

    start: str
    diameter_series: str
    bores_mm: tuple[int, int]
    usual: Proportions
    designs: tuple[tuple[str, Proportions], ...] = ()


@dataclass(frozen=True, slots=True)
class Size:
    """One number of a series."""

    number: str
    bore_mm: int
    outside_mm: int
    series: Series


def _crescent(
    start: str, diameters: str, bores_mm: tuple[int, int], share: float, angle: float = 0
) -> Series:
    return Series(start, diameters, bores_mm, Proportions(share, CRESCENT_FILL, angle, crescent=True))


def _angular(start: str, diameters: str, bores_mm: tuple[int, int], usual: Proportions) -> Series:
    angles = {"B": 40, "AC|A5|E": 25, "A": 30, r"C(?![\dN])": 15}  # C3 and CN are clearances
    designs = tuple((suffix, replace(usual, angle_deg=angle)) for suffix, angle in angles.items())
    return Series(start, diameters, bores_mm, usual, designs)


def _cylindrical(start: str, bores_mm: tuple[int, int], share: float, fill: float) -> Series:
    no_cage = (r"E?[\W_]*VH?(?![A-Z\d])", Proportions(share, FULL_FILL))
    return Series(start, start[-1], bores_mm, Proportions(share, fill), (no_cage,))


def _rollers(start: str, bores_mm: tuple[int, int], usual: Proportions, **steeper: float) -> Series:
    designs = tuple(
        (f"{suffix}(?![BFT])", replace(usual, angle_deg=a)) for suffix, a in steeper.items()
    )  # DB: a pair
    return Series(start, start[-1], bores_mm, usual, designs)


# The shares of 60, 62 and 63 are medians of the same rows as CRESCENT_FILL. All other proportions are
# rules of thumb for present-day designs; docs/bearings.md gives their error on published bearings.
SERIES = (
    # deep-groove ball
    _crescent("618", "8", (10, 500), 0.27),
    _crescent("619", "9", (10, 500), 0.287),
    _crescent("160", "0", (12, 400), 0.23),
    _crescent("60", "0", (4, 500), 0.287),
    _crescent("62", "2", (3, 40), 0.298),
    _crescent("62", "2", (45, 320), 0.3175),
    _crescent("63", "3", (3, 40), 0.298),
    _crescent("63", "3", (45, 280), 0.3175),
    _crescent("64", "4", (17, 100), 0.3175),
    # angular-contact ball: one row, two rows and four-point
    _angular("719", "9", (10, 360), Proportions(0.29, 0.83, 25)),
    _angular("70", "0", (10, 360), Proportions(0.29, 0.83, 25)),
    _angular("72", "2", (10, 320), Proportions(0.31, 0.85, 40)),
    _angular("73", "3", (10, 240), Proportions(0.3175, 0.89, 40)),
    _crescent("32", "2", (10, 110), 0.29, 30),
    _crescent("33", "3", (15, 110), 0.29, 30),
    Series("QJ 2", "2", (15, 240), Proportions(0.31, 0.85, 35)),
    Series("QJ 3", "3", (17, 200), Proportions(0.3175, 0.89, 35)),
    # cylindrical roller
    _cylindrical("NU 10", (20, 500), 0.245, 0.75),
    _cylindrical("NU 2", (15, 320), 0.27, 0.83),
    _cylindrical("NU 3", (17, 280), 0.27, 0.83),
    _cylindrical("NU 4", (25, 150), 0.25, 0.75),
    # spherical roller
    _rollers("239", (110, 800), Proportions(0.225, 0.84, 7)),
    _rollers("230", (100, 800), Proportions(0.24, 0.83, 9)),
    _rollers("240", (100, 800), Proportions(0.215, 0.80, 12)),
    _rollers("231", (100, 800), Proportions(0.235, 0.84, 11)),
    _rollers("241", (100, 800), Proportions(0.215, 0.79, 15)),
    _rollers("222", (20, 360), Proportions(0.25, 0.86, 9)),
    _rollers("232", (80, 750), Proportions(0.24, 0.84, 13)),
    _rollers("213", (20, 110), Proportions(0.22, 0.85, 9)),
    _rollers("223", (40, 400), Proportions(0.25, 0.87, 13)),
    # tapered roller
    _rollers("329", (20, 360), Proportions(0.23, 0.89, 13)),
    _rollers("320", (20, 360), Proportions(0.235, 0.89, 16)),
    _rollers("330", (25, 150), Proportions(0.22, 0.88, 11)),
    _rollers("331", (40, 120), Proportions(0.23, 0.88, 15)),
    _rollers("302", (15, 300), Proportions(0.24, 0.88, 15)),
    _rollers("322", (17, 320), Proportions(0.24, 0.88, 15), B=21),
    _rollers("332", (25, 100), Proportions(0.235, 0.88, 14)),
    _rollers("303", (15, 260), Proportions(0.245, 0.89, 12), D=29),
    _rollers("313", (25, 150), Proportions(0.225, 0.87, 29)),
    _rollers("323", (17, 200), Proportions(0.245, 0.89, 12), B=20),
)


@cache
def sizes() -> dict[str, Size]:
    """Return every size by its number, such as "6317", "NU 222" or "230/500"."""
    rows = list(csv.DictReader(DIAMETERS.read_text(encoding="utf-8").splitlines()))
    return {size.number: size for series in SERIES for size in _sizes_of(series, rows)}


def bore_code(bore_mm: int) -> str:
    """Return the end of the number of a bearing with that bore."""
    if bore_mm < 10:
        return str(bore_mm)
    if bore_mm in _SMALL_BORE_CODES:
        return _SMALL_BORE_CODES[bore_mm]
    return f"/{bore_mm}" if bore_mm % 5 or bore_mm >= 500 else f"{bore_mm // 5:02}"


def _sizes_of(series: Series, rows: list[dict[str, str]]) -> Iterator[Size]:
    least, most = series.bores_mm
    for row in rows:
        bore_mm, outside = int(row["bore_mm"]), row[series.diameter_series]
        if outside and least <= bore_mm <= most:
            yield Size(series.start + bore_code(bore_mm), bore_mm, int(outside), series)
