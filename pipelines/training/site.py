"""Trains a site model on labelled clips of one machine.

The network has a spectrum branch, which sums the evidence of a block's windows and gives most of the
accuracy in noise, and an MRCNN on each window, denoised and wide-band. Their fusion is calibrated on fresh
variants of the training data. It sees up to 0.44 of its sample rate: above that, recorders differ by their
anti-alias filters, which would give away how a class was recorded.

Training varies the speed, the spectrum's envelope, the background and the noise. The denoiser's parameters
are drawn without regard to the class, so stale ones hide nothing. If a class is itself close to white noise,
white noise is that class.

The shipped `cwru` model has the drive-end channel of the nine faults at 0, 1 and 2 hp (12 kHz) and at 0 hp
(48 kHz), and healthy record 97. It needs both rates, whose spectra differ far more than loads do. It calls
none of CWRU's other faults healthy, but takes the 0.007 inch outer-race fault at 3 o'clock for `ball_021` or
`abnormal`. To rebuild it:

    bearingd fetch cwru --out cwru 97 105 106 107 109 118 119 120 122 130 131 132 135 169 170 171 174
    bearingd fetch cwru --out cwru 185 186 187 189 197 198 199 201 209 210 211 213 222 223 224 226
    bearingd fetch cwru --out cwru 234 235 236 238
    bearingd train cwru --holdout 0 --steps 4000 --force -o pipelines/models/shipped/cwru.onnx
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from pipelines.arrays import Floats
from pipelines.conditions import DAMAGED
from pipelines.denoise.denoiser import Denoiser
from pipelines.denoise.methods import DENOISERS
from pipelines.errors import InputError
from pipelines.evaluation.clips import Clip, conditions_by_label
from pipelines.models.network import Card
from pipelines.models.site import MIN_RATE_SHARE
from pipelines.models.site_inputs import INPUTS_VERSION, band_limited
from pipelines.signals.block import block_length
from pipelines.signals.frame import WINDOW
from pipelines.signals.noise import add_noise
from pipelines.signals.resample import resample
from pipelines.signals.spectrum import block_spectrum
from pipelines.training.export import export
from pipelines.training.fitting import fit
from pipelines.training.mrcnn import PAPER
from pipelines.training.site_calibration import calibrate, foreign_limits, looks_white, template_settings
from pipelines.training.site_examples import Stock
from pipelines.training.site_foreign import ForeignSpectra
from pipelines.training.site_network import DIRECTIONS, SiteNetwork
from pipelines.training.site_recipe import Recipe
from pipelines.training.site_variants import Variants

# Narrower than the paper's: half the CPU, for about a point of accuracy deep in noise.
WIDE_BAND = replace(PAPER, channels=2, widths=(16, 16, 32))
SPECTRUM_BATCH, WINDOW_BATCH = 256, 32

# All else is in proportion to the MRCNN's steps.
SPECTRUM_STEPS_PER_STEP = 2
VARIANTS_PER_STEP = 3
FOREIGN_PER_STEP = 2
STEPS_PER_CALIBRATION_BLOCK = 4
STEPS_PER_VME_TUNING, STEPS_PER_OTHER_TUNING = 50, 500  # VME takes milliseconds to tune, VMD seconds


def train_site(clips: Sequence[Clip], path: Path, recipe: Recipe, *, progress: bool = False) -> None:
    """Train on all of `clips`, and write the model to `path`."""
    conditions = _classes(clips)
    labels, steps = list(conditions), recipe.steps
    rate_hz = recipe.rate_hz or min(clip.rate_hz for clip in clips)
    full_windows = block_length(rate_hz) // WINDOW
    signals = [_signals(clips, label, rate_hz) for label in labels]
    variants = Variants(signals, [condition == "healthy" for condition in conditions.values()])
    white_is_known = any(looks_white(each, full_windows) for each in signals)
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)

    def title(text: str) -> str | None:
        return text.ljust(8) if progress else None

    def turns(text: str, count: int) -> Iterable[int]:
        """Go round the classes."""
        targets = [turn % len(labels) for turn in range(count)]
        return track(targets, title(text) or "", console=Console(stderr=True), disable=not progress)

    denoisers = [DENOISERS["vme"].type(), DENOISERS[recipe.denoiser].type()]
    tunings = 1 + steps // (STEPS_PER_VME_TUNING if recipe.denoiser == "vme" else STEPS_PER_OTHER_TUNING)
    denoisers += [
        _tuned(variants.draw(target, rng), rate_hz, recipe, rng) for target in turns("Tuning", tunings)
    ]
    size = max(VARIANTS_PER_STEP * steps, 20 * len(labels))
    stock = Stock(variants, turns("Varying", size), size, rng)
    sources = [source for each in variants.sources for source in each]
    foreign = ForeignSpectra(sources, FOREIGN_PER_STEP * steps, rng, white=not white_is_known)

    basis = torch.from_numpy(stock.basis(DIRECTIONS))
    form = PAPER if recipe.paper else WIDE_BAND
    network = SiteNetwork(len(labels), basis, form, full_windows, spectral=not recipe.paper)
    fit(
        network.spectrum,
        stock.spectra(SPECTRUM_BATCH, full_windows, foreign),
        steps=SPECTRUM_STEPS_PER_STEP * steps,
        learning_rate=1e-2,
        weight_decay=0.1,
        title=title("Spectrum"),
    )
    windows = stock.windows(WINDOW_BATCH, denoisers, wide_band=not recipe.paper)
    fit(network.mrcnn, windows, steps=steps, learning_rate=3e-3, title=title("MRCNN"))
    targets = turns("Weighing", max(steps // STEPS_PER_CALIBRATION_BLOCK, 2 * len(labels)))
    examples = calibrate(network, variants, targets, denoisers, rng)

    settings = {
        "inputs": INPUTS_VERSION,
        "rate_hz": rate_hz,
        "wide_band": not recipe.paper,
        "full_windows": full_windows,
        "foreign_limits": [[1, 0]] if white_is_known else foreign_limits(network, full_windows, rng),
        **template_settings(signals, [row for clip in clips for row in _rows(clip)], full_windows),
    }
    data = [{"name": clip.name, "label": clip.label, "seconds": round(clip.duration_s, 2)} for clip in clips]
    training = {"recipe": asdict(recipe), "data": data}
    conditions["unknown"] = "unknown"
    card = Card("site", list(conditions), list(conditions.values()), recipe.denoiser, settings, training)
    export(network, examples, card, path, free_axes={"windows": 1})


def _classes(clips: Sequence[Clip]) -> dict[str, str]:
    """Return each label's condition, if they are fit to train on."""
    conditions = conditions_by_label(clips)
    for label, condition in conditions.items():
        if condition != "healthy" and condition not in DAMAGED:
            raise InputError(
                f"label {label!r} cannot be trained on: bearingd finds {condition!r} by itself. "
                f"Leave it out with --where 'condition!={condition}'"
            )
    if len(conditions) < 2:
        raise InputError(f"training needs at least two labels, but got {', '.join(conditions) or 'none'}")
    return conditions


def _signals(clips: Sequence[Clip], label: str, rate_hz: float) -> list[Floats]:
    """Return each axis of a label's clips that holds a window, at the model's rate and with an RMS of 1."""
    signals = []
    for clip in clips:
        if clip.label == label and clip.duration_s * rate_hz >= WINDOW:
            if clip.rate_hz < MIN_RATE_SHARE * rate_hz:
                raise InputError(
                    f"{clip.name}: {clip.rate_hz:g} Hz is too slow for a model at {rate_hz:g} Hz"
                )
            signals += [resample(row, rate_hz=clip.rate_hz, to_hz=rate_hz) for row in _rows(clip)]
    if not signals:
        raise InputError(
            f"label {label!r} has nothing to train on: it needs {WINDOW / rate_hz:.3g} s of signal "
            "that is not constant and has no gap"
        )
    return [signal / signal.std() for signal in signals]


def _rows(clip: Clip) -> list[Floats]:
    """Return the axes that are not constant, centred, and scaled so that their squares fit float32."""
    return [
        (row - row.mean(dtype=float).astype(row.dtype)) / span
        for row in clip.samples
        if (span := np.ptp(row))
    ]


def _tuned(signal: Floats, rate_hz: float, recipe: Recipe, rng: np.random.Generator) -> Denoiser:
    """Return what a sensor would be tuned to on this signal, in more or less noise."""
    noisy = add_noise(signal, snr_db=rng.uniform(-10, 20), rng=rng)
    view = band_limited(block_spectrum(noisy), len(noisy), ratio=1)
    return DENOISERS[recipe.denoiser].tune(view, rate_hz, seed=recipe.seed)
