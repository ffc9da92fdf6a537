"""The estimate against published bearings that it was not fitted to.

They are the catalogue's published rows that are not in the fit; NTN 6201, UER204, ER-10K and ER-16K as
quoted by bearing-datasets; and an NSK 7314 and an NU 330, the only roller bearing with a bore over 30 mm:

  https://blog.csdn.net/wzbd1/article/details/134879441
  http://www.globalspec.com/reference/77830/203279/1-7-determination-of-defect-frequencies-and-energy-levels
"""

import csv
import math
from pathlib import Path
from statistics import median

import pytest

from pipelines.bearings.catalogue import TABLE, find_bearing
from pipelines.bearings.designation import read_designation
from pipelines.bearings.geometry import Geometry
from pipelines.bearings.series import CRESCENT_FILL, sizes

ROWS = {
    row["number"]: (row["source"], Geometry(int(row["balls"]), float(row["ball_mm"]), float(row["pitch_mm"])))
    for row in csv.DictReader(TABLE.read_text().splitlines())
    if not row["maker"] and len(row["number"]) == 4
}
FITTED = {number: geometry for number, (_, geometry) in ROWS.items() if int(number) % 2 == 0}


def races(*numbers):
    return [(n, (find_bearing(n).orders.outer, find_bearing(n).orders.inner)) for n in numbers]


# BPFO and BPFI
PUBLISHED = {
    "Deep-groove ball": [
        *races(*(n for n, (source, _) in ROWS.items() if n not in FITTED and source != "ratings"), "61806"),
        ("NTN 6201", (2.62, 4.38)),
    ],
    "Angular-contact ball": [*races("QJ 212"), ("NSK 7314", (4.939, 7.061))],
    "Cylindrical roller": [*races("NU 204", "NU 205", "NU 206"), ("NU 330", (5.6, 8.4))],
    "Spherical roller": races("22205"),
    "Tapered roller": races("30204", "32305"),
    "Insert": [("UER204", (3.083, 4.917)), ("ER-10K", (3.052, 4.948)), ("ER-16K", (3.572, 5.428))],
}


def estimate(name):
    designation = read_designation(name)
    return designation.proportions.estimate(designation.size.bore_mm, designation.size.outside_mm)


def error(geometry, published):
    return max(abs(geometry.orders.outer / published[0] - 1), abs(geometry.orders.inner / published[1] - 1))


def test_the_deep_groove_proportions_are_the_medians_of_the_even_sizes():
    arcs = [(g.balls - 1) * math.asin(g.ball_mm / g.pitch_mm) / math.pi for g in FITTED.values()]
    assert median(arcs) == pytest.approx(CRESCENT_FILL, abs=5e-4)
    shares = {}
    for number, geometry in FITTED.items():
        size = sizes()[number]
        shares.setdefault(size.series.usual.share, []).append(
            geometry.ball_mm / (size.outside_mm - size.bore_mm)
        )
    assert [median(measured) for measured in shares.values()] == pytest.approx(list(shares), abs=5e-4)


@pytest.mark.parametrize("kind", PUBLISHED)
def test_the_range_holds_the_true_count_and_the_manual_states_the_error(kind):
    right, likeliest, at_true_count = 0, [], []
    for name, published in PUBLISHED[kind]:
        (geometry, counts), true_count = estimate(name), round(sum(published))
        assert true_count in counts
        right += geometry.balls == true_count
        likeliest.append(error(geometry, published))
        at_true_count.append(error(geometry.with_count(true_count), published))
    assert max(at_true_count) < 0.03
    row = f"| {kind} | {len(likeliest)} | {right} | {max(likeliest):.1%} | {max(at_true_count):.1%} |"
    assert row in (Path(__file__).parents[3] / "docs/bearings.md").read_text()


@pytest.mark.parametrize(
    ("number", "timken"), [("6005", (3.574, 5.426)), ("6209", (3.621, 5.379)), ("6306", (2.574, 4.426))]
)
def test_the_first_alternative_gives_timkens_orders_where_timken_has_a_ball_fewer(number, timken):
    orders = find_bearing(number).alternatives[0]
    assert (orders.outer, orders.inner) == pytest.approx(timken, rel=0.025)
