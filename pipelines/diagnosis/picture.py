"""What a verdict was drawn from, in a form that can be plotted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from pipelines.arrays import Floats
from pipelines.diagnosis.limits import levels_of
from pipelines.diagnosis.named_lines import (
    FaultLine,
    MachineLine,
    fault_lines,
    machine_lines,
    neighbour_lines,
    unexplained_hz,
)
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.snapshot import Snapshot
from pipelines.diagnosis.verdict import Levels, Verdict
from pipelines.errors import InputError
from pipelines.measuring.amplitudes import (
    envelope_amplitudes,
    envelope_band_hz,
    true_amplitudes,
    velocity_amplitudes,
)
from pipelines.measuring.measurement import Row, axis_name, measure_rows
from pipelines.models.general import envelope_hz
from pipelines.signals.block import Block
from pipelines.signals.units import G_PER_UNIT

LEAST_ENVELOPE_HZ = 1000.0  # the range that portable analysers show by default


@dataclass(slots=True)
class Course:
    """How a recording went: a value for each verdict."""

    clock_s: list[float] = field(default_factory=list)
    rms: list[float] = field(default_factory=list)  # of the loudest axis, in the recording's unit
    damage: list[float] = field(default_factory=list)

    def follow(self, judged: Iterable[tuple[Block, Verdict]]) -> Iterator[tuple[Block, Verdict]]:
        """Pass the verdicts on, and note each."""
        for block, verdict in judged:
            self.add(block, verdict)
            yield block, verdict

    def add(self, block: Block, verdict: Verdict) -> None:
        """Note one."""
        self.clock_s.append(block.clock_s)
        self.rms.append(float(block.samples.std(axis=1).max()))
        self.damage.append(verdict.damage)


@dataclass(frozen=True, slots=True)
class Picture:
    """One axis of one block. All its spectra start at 0 Hz and have a value every `bin_hz`."""

    waveform: Floats  # less its mean, in `unit`
    rate_hz: float
    unit: str | None
    bin_hz: float
    spectrum: Floats  # peak amplitudes, in `unit`
    band_hz: tuple[float, float]  # what the denoiser keeps
    envelope: Floats  # heights over the floor, which is 1; empty if the block is too short
    lines: list[FaultLine]
    other_line_hz: float | None  # a strong line of the envelope spectrum that nothing explains
    axis: str  # empty if the sensor has one, and does not name it
    axes: list[str]  # all that the block has
    levels: Levels  # of this axis alone
    measured_s: float
    rpm: float | None
    velocity: Floats  # peak amplitudes in mm/s; empty if the unit is not known
    envelope_amplitudes: Floats  # peak, in `unit`
    envelope_band_hz: tuple[float, float]  # that those are taken from
    machine_lines: list[MachineLine]
    neighbour_lines: list[MachineLine]  # of the bearings at the machine's other sensors
    unexplained_hz: float | None  # a strong line of the velocity spectrum that no part explains
    condition: str  # of its verdict
    summary: str


def picture(verdict: Verdict, setup: Setup, axis: str | None = None) -> Picture:
    """Return the picture of an axis, or of the one that the verdict speaks of. That must have a block."""
    return picture_of(Snapshot.of(verdict), setup, axis)


def axis_of(snapshot: Snapshot, axis: str | None) -> tuple[str, list[str]]:
    """Return that axis or else the one that the verdict speaks of, and all axes. Raises `InputError`."""
    block, verdict, _ = snapshot
    names = [axis_name(block, index) for index in range(len(block.samples))]
    if axis is None:
        return verdict.axis if verdict.axis in names else names[0], names
    if axis not in names:
        raise InputError(f"that signal has no axis {axis!r}, only {', '.join(map(repr, names))}")
    return axis, names


def picture_of(
    snapshot: Snapshot, setup: Setup, axis: str | None = None, neighbours: Iterable[Setup] = ()
) -> Picture:
    """Return the same of a signal that has been kept. `neighbours` are its machine's other sensors."""
    block, verdict, denoisers = snapshot
    axis, names = axis_of(snapshot, axis)
    index, rate_hz = names.index(axis), block.rate_hz
    evidence = verdict.evidence if axis == axis_of(snapshot, None)[0] else {}
    signal = block.samples[index]
    waveform = signal - np.float32(signal.mean(dtype=np.float64))
    row = Row(block, index, denoisers[index], envelope_hz(block.rpm, setup.bearings))
    measured = measure_rows([row])[0][0]
    bins, nothing = len(measured.spectrum), np.empty(0, np.float32)
    heights = nothing if measured.envelope is None else measured.envelope.max(axis=0)
    velocity = velocity_amplitudes(waveform * G_PER_UNIT[block.unit or "g"], bins, rate_hz=rate_hz)
    faults, parts = fault_lines(setup, verdict, evidence.get("lines", ())), machine_lines(setup, verdict.rpm)
    envelope_bins = max(len(heights), round(LEAST_ENVELOPE_HZ / measured.bin_hz) + 1)
    other_line_hz = evidence["other_line"]["frequency_hz"] if "other_line" in evidence else None
    tuned_rate_hz = setup.model.tuning_view(signal, rate_hz)[1]
    low, high = denoisers[index].band
    return Picture(
        waveform=waveform,
        rate_hz=rate_hz,
        unit=block.unit,
        bin_hz=measured.bin_hz,
        spectrum=true_amplitudes(waveform, bins),
        band_hz=(low * tuned_rate_hz, high * tuned_rate_hz),
        envelope=heights,
        lines=faults,
        other_line_hz=other_line_hz,
        axis=axis,
        axes=names,
        levels=levels_of([measured.reading], block.unit, setup),
        measured_s=block.time_s,
        rpm=verdict.rpm,
        velocity=velocity if block.unit else nothing,
        envelope_amplitudes=envelope_amplitudes(waveform, bins, rate_hz=rate_hz)[:envelope_bins],
        envelope_band_hz=envelope_band_hz(rate_hz),
        machine_lines=parts,
        neighbour_lines=neighbour_lines(setup, verdict.rpm, neighbours),
        unexplained_hz=unexplained_hz(velocity, measured.bin_hz, parts, faults, other_line_hz),
        condition=verdict.condition,
        summary=verdict.summary,
    )
