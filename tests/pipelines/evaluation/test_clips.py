"""Selecting, loading and splitting labelled recordings."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.errors import InputError
from pipelines.evaluation.clips import (
    Clip,
    conditions_by_label,
    split_by_recording,
    split_in_time,
    usual_split,
)
from pipelines.evaluation.selecting import condition_of, load_clips, select
from pipelines.recordings.index import Entry, read_index
from pipelines.recordings.recording import Hints
from pipelines.recordings.writing import write_recording
from pipelines.signals.frame import Frame

ENTRIES = [
    Entry(Path("a/1.mat"), "Pump", hints=Hints(rpm=900.0), note="load 0 hp"),
    Entry(Path("a/11.mat"), "pump", hints=Hints(rpm=1500.0), note="load 2 hp; grade Y"),
    Entry(Path("b/2.mat"), "fan"),
]


def clip(name, samples=(0, 1, 2, 3), label="a", condition="ball"):
    return Clip(name, label, condition, np.float32([samples]), 1000.0)


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        (["rig=PUMP"], [0, 1]),
        (["Rig = pump", "note != load 2*"], [0]),
        (["rpm=900, 1500"], [0, 1]),
        (["rpm="], [2]),
        (["file=1.mat,b/*"], [0, 2]),
    ],
)
def test_filters_select_rows(filters, rows):
    assert select(ENTRIES, filters) == [ENTRIES[row] for row in rows]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rig", "COLUMN=VALUE"),
        ("colour=1", "note"),
        ("rig=mill", "'fan', 'pump'"),
        ("note!=load 2", "matches no"),
    ],
)
def test_a_filter_that_misses_is_an_error(text, cause):
    with pytest.raises(InputError, match=cause):
        select(ENTRIES, [text])


@given(st.lists(st.integers(1, 50), min_size=1, max_size=5), st.floats(0, 1))
def test_a_split_in_time_shares_no_sample_and_loses_none(bursts, holdout):
    total = sum(bursts)
    clips = [clip("r", piece) for piece in np.split(np.arange(total), np.cumsum(bursts)[:-1])]
    first, last = ([v for c in part for v in c.samples[0]] for part in split_in_time(clips, holdout=holdout))
    assert first + last == list(range(total))
    assert abs(len(last) - holdout * total) <= 0.5 + 1e-9


def test_a_split_by_recording_keeps_bursts_together_and_every_label_on_both_sides():
    clips = [clip(f"r{n}") for n in range(4) for _ in range(3)]
    assert usual_split(clips) == "recording"
    clips.append(clip("only", label="b"))
    assert usual_split(clips) == "time"
    kept, held = split_by_recording(clips, holdout=0.25)
    assert {c.name for c in kept} & {c.name for c in held} == {"only"}
    assert [c.label for c in held] == ["a", "a", "a", "b"]
    assert held[-1].samples.tolist() == [[3]]


def test_one_label_cannot_mean_two_conditions():
    with pytest.raises(InputError, match="healthy here, but ball"):
        conditions_by_label([clip("1"), clip("2", condition="healthy")])


@pytest.mark.parametrize(
    ("label", "condition"),
    [("outer-race-small", "outer_race"), ("misaligned", "abnormal"), ("worn or bent", "abnormal")],
)
def test_a_label_of_the_users_own_stands_for_damage(label, condition):
    assert condition_of(Entry(Path("x"), label=label)) == condition


def test_a_label_that_might_mean_healthy_is_not_guessed():
    with pytest.raises(InputError, match="may or may not"):
        condition_of(Entry(Path("x"), label="not ok"))


def test_bursts_become_clips_and_a_file_listed_twice_counts_once(tmp_path):
    (tmp_path / "healthy").mkdir()
    samples = np.random.default_rng(0).standard_normal((3, 2, 3000), dtype=np.float32)
    frames = [
        Frame(s, 1000.0, time_s=t, axes=("x", "y")) for s, t in zip(samples, (0.5, 3.5, 600.5), strict=True)
    ]
    write_recording(tmp_path / "healthy" / "pump.npz", frames)
    clips = load_clips(read_index(tmp_path) * 2)
    assert [(c.name, c.condition, c.samples.shape) for c in clips] == [
        ("pump.npz", "healthy", (2, 6000)),
        ("pump.npz", "healthy", (2, 3000)),
    ]
