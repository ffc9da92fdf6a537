"""Every row of the catalogue against published figures. catalogue.py names the sources."""

import csv
import math
import re
from dataclasses import astuple

import numpy as np
import pytest

from pipelines.bearings.catalogue import TABLE, find_bearing
from pipelines.bearings.series import sizes

ROWS = {
    f"{row['maker']} {row['number']}".strip(): row for row in csv.DictReader(TABLE.read_text().splitlines())
}

# ISO 15: outside diameters in mm, by series and bore code
OUTSIDE_MM = {
    "60": (26, 28, 32, 35, 42, 47, 55, 62),
    "62": (30, 32, 35, 40, 47, 52, 62, 72, 80, 85, 90, 100, 110, 120, 125, 130),
    "63": (35, 37, 42, 47, 52, 62, 72, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190),
}

# fmt: off
# Timken's table A-9: BPFO, BPFI, BSF
TIMKEN = {
    "6004": (3.578, 5.422, 2.339), "6006": (4.588, 6.412, 2.933), "6204": (3.052, 4.948, 1.992),
    "6206": (3.568, 5.432, 2.311), "6207": (3.565, 5.435, 2.303), "6210": (4.093, 5.907, 2.665),
    "6211": (4.078, 5.922, 2.620), "6212": (4.066, 5.934, 2.584), "6213": (4.099, 5.901, 2.685),
    "6214": (4.104, 5.896, 2.702), "6303": (2.545, 4.455, 1.696), "6304": (2.574, 4.426, 1.757),
    "6309": (3.037, 4.963, 1.955), "6310": (3.047, 4.953, 1.981), "6311": (3.057, 4.943, 2.002),
    "6312": (3.064, 4.936, 2.020), "6314": (3.076, 4.924, 2.050), "6315": (3.081, 4.919, 2.062),
    "6316": (3.086, 4.914, 2.073), "6318": (3.093, 4.907, 2.091),
    "6202": (3.125, 4.875, 2.175), "6307": (3.006, 4.994, 1.888), "6308": (3.023, 4.977, 1.925),
}

# Listed dynamic and static load ratings in kN
RATINGS_KN = {
    "6000": (4.55, 1.96), "6001": (5.10, 2.39), "6002": (5.59, 2.85), "6003": (6.0, 3.25),
    "6005": (10.1, 5.85), "6007": (16.0, 10.3), "6200": (5.10, 2.39), "6201": (6.8, 3.05),
    "6202": (7.65, 3.75), "6209": (33.2, 21.6), "6215": (66.3, 49.0), "6300": (8.20, 3.50),
    "6301": (9.75, 4.15), "6305": (22.5, 11.6), "6306": (28.1, 16.0), "6307": (33.4, 19.0),
    "6308": (41.0, 24.0), "6313": (93.5, 60.0),
}

# The factors fc of ISO 281 and f0 of ISO 76, for ball / pitch diameter from 0.14 to 0.34
RATIOS = np.linspace(0.14, 0.34, 21)
FC = (58.8, 59.3, 59.6, 59.8, 59.9, 60.0, 59.9, 59.8, 59.6, 59.3, 59.0,
      58.6, 58.2, 57.7, 57.1, 56.6, 56.0, 55.3, 54.6, 53.9, 53.2)
F0 = (15.4, 15.2, 14.9, 14.7, 14.4, 14.2, 14.0, 13.7, 13.5, 13.2, 13.0,
      12.8, 12.5, 12.3, 12.1, 11.8, 11.6, 11.4, 11.2, 10.9, 10.7)
# fmt: on


def geometry(name):
    row = ROWS[name]
    return int(row["balls"]), float(row["ball_mm"]), float(row["pitch_mm"])


def from_source(source):
    return [name for name, row in ROWS.items() if row["source"] == source]


def misfit(name, balls, ball_mm, pitch_mm):
    dynamic_n = 1.3 * np.interp(ball_mm / pitch_mm, RATIOS, FC) * balls ** (2 / 3) * ball_mm**1.8
    static_n = np.interp(ball_mm / pitch_mm, RATIOS, F0) * balls * ball_mm**2
    return max(abs(np.array([dynamic_n, static_n]) / 1000 / RATINGS_KN[name] - 1))


@pytest.mark.parametrize(
    "name", [name for name, row in ROWS.items() if re.fullmatch(r"6\d{3}", row["number"])]
)
def test_the_balls_fit_between_the_standard_rings(name):
    balls, ball_mm, pitch_mm = geometry(name)
    series, code = name[-4:-2], int(name[-2:])
    bore_mm, outside_mm = (10, 12, 15, 17)[code] if code < 4 else 5 * code, OUTSIDE_MM[series][code]
    assert sizes()[name[-4:]].outside_mm == outside_mm
    assert pitch_mm == pytest.approx((bore_mm + outside_mm) / 2, rel=0.03)
    assert 0.23 < ball_mm / (outside_mm - bore_mm) < 0.33
    # With no filling slot, the balls go in as one crescent of a little over half a turn.
    assert 170 < math.degrees(2 * (balls - 1) * math.asin(ball_mm / pitch_mm)) < 200


@pytest.mark.parametrize("name", from_source("Timken"))
def test_rows_from_timken_give_timkens_coefficients(name):
    orders = find_bearing(name).orders
    assert (orders.outer, orders.inner, orders.ball / 2) == pytest.approx(TIMKEN[name], abs=2e-3)


@pytest.mark.parametrize("name", ["6202", "6307", "6308"])
def test_timken_has_the_ball_count_of_three_inferred_rows(name):
    orders = find_bearing(name).orders
    assert (orders.outer, orders.inner) == pytest.approx(TIMKEN[name][:2], rel=0.025)


@pytest.mark.parametrize("name", from_source("ratings"))
def test_inferred_rows_give_the_listed_ratings_and_no_other_count_does_as_well(name):
    balls, ball_mm, pitch_mm = geometry(name)
    ours = misfit(name, balls, ball_mm, pitch_mm)
    sizes_mm = np.arange(8, 80) * 25.4 / 64
    others = min(
        misfit(name, count, size_mm, pitch_mm) for count in (balls - 1, balls + 1) for size_mm in sizes_mm
    )
    assert ours < 0.02
    assert others > 1.5 * ours


@pytest.mark.parametrize("name", ROWS)
def test_every_row_is_found_by_its_name_and_gives_the_orders_of_its_geometry(name):
    balls, ball_mm, pitch_mm = geometry(name)
    ratio = ball_mm / pitch_mm * math.cos(math.radians(float(ROWS[name]["angle_deg"])))
    bearing = find_bearing(name)
    assert bearing.name == name
    assert astuple(bearing.orders) == pytest.approx(
        (
            balls * (1 - ratio) / 2,
            balls * (1 + ratio) / 2,
            (1 - ratio**2) * pitch_mm / ball_mm,
            (1 - ratio) / 2,
        )
    )
