"""Windows to train and test on: as the first paper makes them, and with no way for the label to leak.

The paper tunes a filter on each class's clean record, shares one draw of noise between training and test,
and has a network for each noise level. The honest protocol tunes on each noisy block, draws fresh noise for
each, and has one network.

There are two controls. With every record replaced by white noise, anything above chance is a leak. With the
healthy class's filter, the network gets all records through one filter, as it would from a live sensor.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipelines.arrays import Floats
from pipelines.evaluation.clips import Clip, split_by_recording, split_in_time, usual_split
from pipelines.signals.frame import WINDOW
from pipelines.signals.noise import add_noise
from pipelines.studies.networks import Labelled
from pipelines.studies.preprocessing import Filter, Tuner
from pipelines.studies.scale import Scale

PURE_NOISE = -np.inf  # as a signal-to-noise ratio
STRIDE = 512  # the paper's
PAPER_TRAIN_SHARE = 0.7  # the rest is all tested on: nothing here is chosen by a validation set
HOLDOUT = 0.3
BLOCK = 4 * WINDOW  # what is tuned on and denoised at once; a record's held-out end has a few
MAX_TEST_BLOCKS = 4  # for each class and draw


@dataclass(frozen=True, slots=True)
class Leaky:
    """The paper's protocol: a filter for each class, one noise, overlapping windows split at random."""

    records: Sequence[Floats]  # one for each class
    seed: int

    def split(self, filters: Sequence[Filter], snr_db: float) -> tuple[Labelled, Labelled]:
        """Return the windows to train on and those to test on."""
        rng = np.random.default_rng(self.seed)
        signals = [
            each(noisy(record, snr_db, rng)) for each, record in zip(filters, self.records, strict=True)
        ]
        windows = _windows([[signal] for signal in signals], STRIDE)
        order = rng.permutation(len(windows.targets))
        cut = round(PAPER_TRAIN_SHARE * len(order))
        return windows[order[:cut]], windows[order[cut:]]


def first_records(clips: Sequence[Clip], scale: Scale) -> list[Floats]:
    """Return as much of each class's first record as the paper's windows cover."""
    length = WINDOW + (scale.windows - 1) * STRIDE
    return [signals[0][:length] for signals in _by_class(clips, labels_of(clips))]


def honest(
    clips: Sequence[Clip], tuner: Tuner, scale: Scale, *, seed: int
) -> tuple[Labelled, dict[float, Labelled]]:
    """Return windows to train on, at all noise levels, and windows to test on at each and in pure noise.

    The recordings are split first. Each block then gets noise of its own and is tuned on by itself.
    """
    if usual_split(clips) == "recording":
        parts = split_by_recording(clips, holdout=HOLDOUT, seed=seed)
    else:
        parts = split_in_time(clips, holdout=HOLDOUT)
    early, late = (_by_class(part, labels_of(clips)) for part in parts)
    rng = np.random.default_rng(seed)

    def prepared(classes: list[list[Floats]], snrs_db: Sequence[float], stride: int) -> Labelled:
        blocks = [[noisy(block, rng.choice(snrs_db), rng) for block in each] for each in classes]
        return _windows(
            [[tuner(block, clips[0].rate_hz)(block) for block in each] for each in blocks], stride
        )

    def anywhere(signals: list[Floats]) -> Floats:
        signal = signals[rng.integers(len(signals))]
        return signal[(start := rng.integers(len(signal) - BLOCK + 1)) : start + BLOCK]

    def side_by_side(signals: list[Floats]) -> list[Floats]:
        blocks = [block for signal in signals for block in sliding_window_view(signal, BLOCK)[::BLOCK]]
        count = min(MAX_TEST_BLOCKS, scale.blocks)
        return [
            blocks[i] for _ in range(scale.test_draws) for i in np.resize(rng.permutation(len(blocks)), count)
        ]

    drawn = [[anywhere(signals) for _ in range(scale.blocks)] for signals in early]
    held = [side_by_side(signals) for signals in late]
    training = prepared(drawn, scale.snrs_db, STRIDE)
    return training, {snr_db: prepared(held, [snr_db], WINDOW) for snr_db in (*scale.snrs_db, PURE_NOISE)}


def labels_of(clips: Sequence[Clip]) -> list[str]:
    """Return the classes in the order in which they are numbered."""
    return list(dict.fromkeys(clip.label for clip in clips))


def noisy(signal: Floats, snr_db: float, rng: np.random.Generator) -> Floats:
    """Add white noise, or at `PURE_NOISE` return noise that owes nothing to the signal."""
    if snr_db == PURE_NOISE:
        return rng.standard_normal(signal.shape, dtype=np.float32)
    return add_noise(signal, snr_db=snr_db, rng=rng)


def _by_class(clips: Sequence[Clip], labels: Sequence[str]) -> list[list[Floats]]:
    return [[clip.samples[0] for clip in clips if clip.label == label] for label in labels]


def _windows(classes: Sequence[Sequence[Floats]], stride: int) -> Labelled:
    """Each window is scaled to an RMS of 1: the added noise follows the record's level, and so names it."""
    cut = [
        np.concatenate([sliding_window_view(signal, WINDOW)[::stride] for signal in each]) for each in classes
    ]
    windows = np.concatenate(cut, dtype=np.float32)
    windows -= windows.mean(axis=1, keepdims=True)
    windows /= windows.std(axis=1, keepdims=True)
    return Labelled(windows[:, None], np.repeat(np.arange(len(cut)), [len(each) for each in cut]))
