"""The figure that shows why a verdict was given."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from pipelines.diagnosis.picture import Course, Picture
from pipelines.measuring.levels import VELOCITY_BAND_HZ
from pipelines.plots.figure import save, stacked

# Colour and dashes both, so that the places can be told apart in grey.
_STYLES = {"outer": ("C3", "-"), "inner": ("C0", "--"), "ball": ("C2", "-."), "cage": ("C4", ":")}
_PARTS = {  # their style, and how many multiples are marked
    "shaft": ("C0", "-", 10),
    "twice mains": ("C3", ":", 2),
    "blade pass": ("C2", "--", 3),
    "gear mesh": ("C4", "-.", 3),
    "belt": ("C1", (0, (1, 3)), 4),
}
MIN_COURSE = 10  # verdicts: fewer show no trend


def plot_diagnosis(picture: Picture, course: Course, title: str, path: Path) -> None:
    """Draw the waveform and its spectra, with the lines of bearings and other parts marked, and any trend."""
    has_velocity, has_trend = len(picture.velocity) > 0, len(course.rms) >= MIN_COURSE
    figure, (waveform, spectrum, envelope, *more) = stacked(title, 3 + has_velocity + has_trend)
    unit = picture.unit or "no unit"
    if has_velocity:
        _plot_velocity(more[0], picture)
    if has_trend:
        _plot_course(more[-1], course, unit)
    waveform.plot(np.arange(len(picture.waveform)) / picture.rate_hz, picture.waveform, "k", linewidth=0.4)
    waveform.set(xlabel="time (s)", ylabel=f"waveform ({unit})", xmargin=0)

    spectrum.plot(np.arange(len(picture.spectrum)) * picture.bin_hz, picture.spectrum, "k", linewidth=0.4)
    spectrum.axvspan(*picture.band_hz, color="C1", alpha=0.15, label="denoiser's band")
    spectrum.set(xlabel="frequency (Hz)", ylabel=f"spectrum ({unit})", xlim=(0, picture.rate_hz / 2))
    spectrum.legend(loc="upper right")

    envelope.plot(np.arange(len(picture.envelope)) * picture.bin_hz, picture.envelope, "k", linewidth=0.7)
    envelope.set(xlabel="frequency (Hz)", ylabel="envelope spectrum\n(times the floor)", xmargin=0)
    named = set()
    for line in picture.lines:
        colour, dashes = _STYLES[line.place]
        label = None if line.place in named else line.place + " (found)" * line.found
        named.add(line.place)
        width, alpha = (3, 0.5) if line.found else (1, 0.5)
        envelope.axvline(line.frequency_hz, c=colour, ls=dashes, lw=width, alpha=alpha, label=label, zorder=0)
    if picture.lines:
        envelope.set_xlim(0, 1.05 * max(line.frequency_hz for line in picture.lines))
        envelope.legend(loc="upper right", ncols=len(named))
    save(figure, path)


def _plot_velocity(axes: Axes, picture: Picture) -> None:
    marks = [
        (line, multiple * line.frequency_hz)
        for line in picture.machine_lines
        for multiple in range(1, _PARTS[line.kind][2] + 1)
    ]
    top_hz = min(
        1.1 * max((at_hz for _, at_hz in marks), default=math.inf),
        len(picture.velocity) * picture.bin_hz,
        VELOCITY_BAND_HZ[1],
    )
    axes.plot(np.arange(len(picture.velocity)) * picture.bin_hz, picture.velocity, "k", linewidth=0.7)
    axes.set(xlabel="frequency (Hz)", ylabel="velocity spectrum\n(mm/s, peak)", xlim=(0, top_hz))
    for line, at_hz in marks:
        colour, dashes, _ = _PARTS[line.kind]
        label = f"{line.kind}, {at_hz:.1f} Hz" if at_hz == line.frequency_hz else None
        axes.axvline(
            at_hz,
            c=colour,
            ls=dashes,
            lw=1.5 if label else 1,
            alpha=0.6 if label else 0.3,
            label=label,
            zorder=0,
        )
    if marks:
        axes.legend(loc="upper right", ncols=3)


def _plot_course(levels: Axes, course: Course, unit: str) -> None:
    step, step_s = ("h", 3600) if course.clock_s[-1] > 3600 else ("s", 1)
    times = np.divide(course.clock_s, step_s)
    levels.plot(times, course.rms, "k", linewidth=0.9)
    levels.set(xlabel=f"the whole recording ({step})", ylabel=f"RMS ({unit})", xmargin=0, ylim=(0, None))
    damage = levels.twinx()
    damage.fill_between(times, course.damage, color="C3", alpha=0.25, linewidth=0)
    damage.set(ylabel="evidence of damage (shaded)", ylim=(0, 1))
