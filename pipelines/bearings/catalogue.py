"""Bearings by the number stamped on them.

Each bearing also carries the orders of its other possible counts, likeliest first: those that a maker is
known to use, then the rest of the estimate's range. A size with no row in catalogue.csv is estimated, and so
is a name with a suffix or prefix that may mean another inside. To add a size, add a row.

The sources in catalogue.csv:

- CWRU: the SKF bearings of the Case Western Reserve University Bearing Data Center, by its published orders.
- Timken: worked back from the frequency coefficients of the same outer-ring size (206K for 6206, 9104 for
  6004) in table A-9 of its housed unit catalog. They give the count and the ratio of the diameters. The ball
  is the inch size that puts the pitch midway between bore and outside.
  http://catalog.timken.com/guide/ball-bearing-housed-unit/A-13.php
- Paderborn, Ottawa, KAIST, HUST: the bearings of public data sets, as quoted by the package bearing-datasets
  0.3.0: Lessmeier et al. 2016 (the 61806: Aimiyekagbon 2024), Sehri et al. 2023, Jung et al. 2023, and Thuan
  and Hong 2023. The last gives no pitch, so it is taken midway.
- DLR, Seoul, Lenze: likewise, from Ismail et al. 2023, Lee et al. 2024 (an N 204 and an NJ 204), and
  Wissbrock and Mueller 2025 (an NU 2205 E).
- Saarland, UPM, BJTU: likewise, but worked back from the orders in Schnur et al. 2025, Soto-Ocampo et al.
  2020 and the BJTU-RAO bogie data set.
- ratings: inferred, not published by a maker. These have the count and inch ball size that give the size's
  listed load ratings within 2% by ISO 281 and ISO 76, where another count fits at least 1.5 times worse. A
  6214 fits 11 balls as well as 10. The pitch is midway, or follows from NTN's factor f0.

The ratings of 6000, 6001, 6200 and 6300 are from NTN's catalogue. The others are from tables that name no
maker, so trust those rows least: a gist by nagae for 6201 and 6202, BearingSelectionCalculator for 6005 and
the remaining dynamic ratings, and MH Platform's rulman-data.js for the remaining static ones.

  https://www.yumpu.com/en/document/view/36627153/deep-groove-ball-bearings-67686916060626364-ntn
  https://gist.github.com/nagae/8756dc2de16082219e1ae6a80a73dfb3
  https://github.com/GenteGL/BearingSelectionCalculator
"""

import csv
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pipelines.bearings.designation import MAX_NAME_LENGTH, Designation, read_designation
from pipelines.bearings.geometry import Geometry
from pipelines.bearings.orders import Bearing
from pipelines.bearings.table import BearingTable
from pipelines.errors import InputError

TABLE = Path(__file__).with_name("catalogue.csv")

# Makers that are reported, at second hand, to use another count of balls than the plain row
MAKERS_COUNTS = {
    "6003": {"NTN": 8},
    "6006": {"SNR": 12},
    "6200": {"FAG": 7, "SNR": 7},
    "6202": {"NTN": 7},
    "6203": {"NTN": 7},
    "6209": {"NTN": 9},
}
# Timken's inserts of these sizes have one ball fewer than the plain row.
INSERT_COUNTS = {"6005": 9, "6209": 9, "6306": 7}


@dataclass(frozen=True, slots=True)
class _Row:
    geometry: Geometry
    published: bool


def find_bearing(name: str, table: BearingTable | None = None) -> Bearing:
    """Return the bearing that a name such as "6205zz", "SKF NU 222 ECP/C3" or "UCP 208" stands for.

    A row of the user's `table` goes first. Otherwise its name is the bare number, with the maker in front
    where that maker has a published geometry of its own.
    """
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"a bearing's name has at most {MAX_NAME_LENGTH} characters, not {len(name)}")
    if table is not None and (own := table.find(name)):
        return own
    try:
        return _from_catalogue(name)
    except InputError as reason:
        raise InputError(
            f"the bearing {name!r} is not in {'the table and not in ' if table else ''}the catalogue "
            f"({reason}). Its maker's figures can be given as --orders outer=BPFO,inner=BPFI, in the config "
            "as orders or geometry, or in a table of your own (--bearing-table, bearing_table)"
        ) from None


@lru_cache(maxsize=4096)  # a large config names the same few bearings thousands of times
def _from_catalogue(name: str) -> Bearing:
    designation = read_designation(name)
    size, maker, number = designation.size, designation.maker, designation.size.number
    estimate, counts = designation.proportions.estimate(size.bore_mm, size.outside_mm)
    row = _rows().get((number, maker)) or _rows().get((number, ""))
    if row is None or designation.proportions != size.series.usual:
        row = _Row(estimate, published=False)
    usual = row.geometry

    by_maker = MAKERS_COUNTS.get(number, {})
    known = [by_maker.get(maker), usual.balls, *by_maker.values(), INSERT_COUNTS.get(number)]
    likeliest, *others = (usual.with_count(count) for count in dict.fromkeys(known + counts) if count)
    return Bearing(
        _name(designation),
        likeliest.orders,
        estimated=not (row.published and designation.standard and likeliest == usual),
        alternatives=tuple(other.orders for other in others if other.fits),
    )


def _name(designation: Designation) -> str:
    has_own_row = (designation.number, designation.maker) in _rows()
    return f"{designation.maker if has_own_row else ''} {designation.number}".strip()


@cache
def _rows() -> dict[tuple[str, str], _Row]:
    return {
        (row["number"], row["maker"]): _Row(
            Geometry(
                int(row["balls"]), float(row["ball_mm"]), float(row["pitch_mm"]), float(row["angle_deg"])
            ),
            published=row["source"] != "ratings",
        )
        for row in csv.DictReader(TABLE.read_text(encoding="utf-8").splitlines())
    }
