"""One sensor's memory: tuning, baselines, and the evidence and findings that are laid to it."""

from collections.abc import Collection

from pipelines.bearings.orders import fault_frequencies
from pipelines.conditions import FAMILIES
from pipelines.denoise.denoiser import Denoiser
from pipelines.denoise.methods import DENOISERS
from pipelines.diagnosis import stored
from pipelines.diagnosis.axis import Axis, Tuning
from pipelines.diagnosis.baseline import Baseline, OperatingPoint
from pipelines.diagnosis.belief import bearing_key
from pipelines.diagnosis.calm import Calm
from pipelines.diagnosis.evidence import Evidence
from pipelines.diagnosis.finding import (
    ABILITY,
    BEARING,
    CHANGE,
    DAMAGE,
    SENSOR_FAULT,
    SIGNAL,
    Finding,
    Symptom,
    worst_first,
)
from pipelines.diagnosis.memory import Memory
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.tone_watch import ToneWatch
from pipelines.diagnosis.tuning import RATE_TOLERANCE, Tuned, TuningJob, is_stale
from pipelines.measuring.measurement import axis_name
from pipelines.signals.block import Block
from pipelines.signals.frame import WINDOW

MAX_AXES = 8  # that are remembered: a sensor whose axes have ever new names must not fill the memory


class Watch(Memory):
    """Hand it to `judge` with each of the sensor's blocks, in order."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.group = [self]  # the watches of its machine's sensors: see MachineWatch
        self.tones, self.calm = ToneWatch(), Calm()
        self._setup = setup
        self._latest: list[Axis] = []

    @property
    def setup(self) -> Setup:
        """How the sensor is judged. A new one keeps baselines and findings, and the tuning if it applies."""
        return self._setup

    @setup.setter
    def setup(self, setup: Setup) -> None:
        old, self._setup, self.calm = self._setup, setup, Calm()
        for axis in self.all_axes:
            if setup.model is not old.model:
                axis.beliefs = {}
            if setup.model.name != old.model.name or axis.denoiser.method != self.method:
                self._forget_tuning(axis)

    @property
    def method(self) -> str:
        """The denoiser's."""
        return self._setup.denoiser or self._setup.model.card.denoiser

    @property
    def findings(self) -> list[Finding]:
        """Those that are laid to this sensor, worst first."""
        found = [each.finding for each in self.evidence.values() if each.finding is not None]
        return sorted((each for each in found if each.dismissal is None), key=worst_first)

    @property
    def denoisers(self) -> list[Denoiser]:
        """The parameters in use, for each axis of the latest block."""
        return [axis.denoiser for axis in self._latest or self.all_axes]

    @property
    def all_axes(self) -> Collection[Axis]:
        """Every axis that it has had."""
        return self.axes_by_name.values()

    @property
    def axis_names(self) -> Collection[str]:
        """Their names."""
        return self.axes_by_name.keys()

    def axes(self, block: Block) -> list[Axis]:
        """Return the memory of each of the block's axes, which goes by its name."""
        known, axes = self.axes_by_name, []
        all_there = str(len(block.samples)) not in known
        for index in range(len(block.samples)):
            name, place = axis_name(block, index), str(index)
            # An axis that had no name, or was stored without one, is known by its place if none is missing.
            by_place = all_there and place in known and place not in (name, *block.axes)
            if name not in known or by_place:
                nameless = known.pop(place) if by_place else None if index else known.pop("", None)
                if nameless is None and name == "" and len(known) == 1:
                    nameless = known.popitem()[1]
                if len(known) >= MAX_AXES:
                    del known[next(iter(known))]
                known[name] = nameless or Axis(DENOISERS[self.method].type())
            axis = known[name]
            if axis.tuning is not None and abs(block.rate_hz / axis.tuning.rate_hz - 1) > RATE_TOLERANCE:
                self._forget_tuning(axis)
            axes.append(axis)
        self._latest = axes
        return axes

    def watches(self, evidence: Evidence) -> bool:
        """Whether its setup still has the bearing that some evidence is about."""
        subjects = {BEARING + bearing_key(bearing) for bearing in (None, *self._setup.bearings)}
        own = (subject for subject, each in self.evidence.items() if each is evidence)
        return all(subject in subjects or not subject.startswith(BEARING) for subject in own)

    def leave_group(self) -> None:
        """Be judged alone from now on."""
        self.group.remove(self)
        self.group = [self]

    def assume(self, finding: Finding, point: OperatingPoint | None = None) -> None:
        """Take on a finding that is known only by its alarm, raised at `point`. It is slow to clear."""
        named = [bearing for bearing in self._setup.bearings if bearing.name == finding.bearing]
        subject = SIGNAL if finding.kind == SENSOR_FAULT else finding.kind
        if finding.kind == DAMAGE:
            subject = (
                CHANGE
                if finding.fault in ("change", *FAMILIES)
                else BEARING + bearing_key(next(iter(named), None))
            )
        if subject in self.evidence and self.evidence[subject].finding is not None:
            subject = ABILITY if subject == SIGNAL else f"{BEARING}{finding.id}"
        symptom = Symptom(
            finding.kind,
            finding.condition,
            finding.severity,
            finding.summary,
            finding.fault,
            finding.axis or "",
            finding.bearing,
            part=finding.part,
        )
        self.evidence[subject] = Evidence(
            symptom, point, votes={symptom.name: 1.0}, relapses=1, finding=finding
        )

    def tuning_job(self, block: Block) -> TuningJob | None:
        """Return a job if, after this judged block, the sensor is untuned or its tuning is stale."""
        if block.samples.shape[1] < WINDOW or not any(is_stale(axis, block.time_s) for axis in self._latest):
            return None
        fit = [
            (n, axis.features_db) for n, axis in enumerate(self.axes(block)) if axis.features_db is not None
        ]
        return TuningJob(
            self.method,
            [self._setup.model.tuning_view(block.samples[index], block.rate_hz) for index, _ in fit],
            fault_frequencies(self._setup.bearings, block.rpm),
            [axis_name(block, index) for index, _ in fit],
            [features_db.copy() for _, features_db in fit],
            block.rate_hz,
            block.time_s,
        )

    def adopt(self, tuned: Tuned) -> None:
        """Use a job's result from the next block on."""
        for name, denoiser, shape_db in zip(tuned.axes, tuned.denoisers, tuned.shapes_db, strict=True):
            if denoiser.method == self.method and (axis := self.axes_by_name.get(name)) is not None:
                axis.denoiser, axis.tuning = denoiser, Tuning(tuned.rate_hz, shape_db, tuned.time_s)

    def tune(self, block: Block) -> None:
        """Do that job at once, if there is one."""
        if job := self.tuning_job(block):
            self.adopt(job.run())

    def reset_baseline(self) -> None:
        """Forget all but the tuning, as for another machine or a sensor that was moved."""
        for axis in self.all_axes:
            axis.baseline, axis.beliefs, axis.onset, axis.recent = Baseline(), {}, None, None
        self.evidence, self.repair, self.calm = {}, None, Calm()

    def dump(self) -> bytes:
        """Return its memory as versioned JSON."""
        return stored.dump(self, self._setup)

    def restore(self, data: bytes) -> None:
        """Undo `dump`, of this or an earlier version. Bad data raises `InputError`, and changes nothing."""
        vars(self).update(vars(stored.load(data, self._setup, self.method)))
        self._latest, self.calm = [], Calm()

    def _forget_tuning(self, axis: Axis) -> None:
        axis.denoiser, axis.tuning = DENOISERS[self.method].type(), None
