"""Plays simulated machines through the diagnosis, as the daemon would, and notes what is said."""

from collections.abc import Callable, Sequence

from pipelines.diagnosis.engine import judge
from pipelines.diagnosis.machine import MachineWatch
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict
from pipelines.diagnosis.watch import Watch
from pipelines.evaluation.plant_scoring import Alarm, History, Said
from pipelines.models.model import Model
from pipelines.signals.block import Block
from pipelines.signals.cutter import Cutter
from pipelines.simulation.plant.machine import PlantMachine

Observer = Callable[[str, Block, Verdict, MachineWatch], None]


def run_plant(
    machines: Sequence[PlantMachine], model: Model, observe: Observer | None = None
) -> list[History]:
    """Return each machine's history. `observe` is called after every verdict, with the sensor's name."""
    runs = [_Run(machine, model) for machine in machines]
    while due := [(run, job) for run in runs if (job := run.next_job())]:
        for (run, (watch, block)), verdict in zip(due, judge([job for _, job in due]), strict=True):
            watch.tune(block)
            run.note(watch.setup.sensor, block, verdict)
            if observe:
                observe(watch.setup.sensor, block, verdict, run.machine_watch)
    return [run.history for run in runs]


class _Run:
    """One machine's way through its bursts. Of the truth it has only the times of the reported repairs."""

    def __init__(self, machine: PlantMachine, model: Model) -> None:
        self.history, self.machine_watch = History(), MachineWatch()
        self._bursts = machine.bursts()
        self._reports_s = [repair.time_s for repair in machine.truth.repairs if repair.reported]
        self._sensors: dict[str, tuple[Cutter, Watch]] = {}
        self._waiting: list[tuple[Watch, Block]] = []
        self._open: dict[str, Alarm] = {}
        for sensor in machine.reporting.sensors:
            setup = Setup(
                model,
                sensor.bearings,
                machine_class=machine.reporting.machine_class,
                sensor=sensor.name,
                machine=machine.name,
                shaft_ratio=sensor.shaft_ratio,
                train=machine.reporting.drive(machine.equipment),
                shaft=sensor.shaft,
            )
            self._sensors[sensor.name] = Cutter(), (watch := Watch(setup))
            self.machine_watch.add(watch)

    def next_job(self) -> tuple[Watch, Block] | None:
        while not self._waiting and (burst := next(self._bursts, None)):
            name, frame = burst
            while self._reports_s and self._reports_s[0] <= frame.arrival_s:
                self.machine_watch.repaired(time_s := self._reports_s.pop(0))
                self._follow_findings(time_s, by_repair=True)
            cutter, watch = self._sensors[name]
            received_s = frame.arrival_s + frame.samples.shape[1] / frame.rate_hz
            self._waiting = [(watch, block) for block in cutter.push(frame, received_s)]
        return self._waiting.pop(0) if self._waiting else None

    def note(self, sensor: str, block: Block, verdict: Verdict) -> None:
        better = None if verdict.repair is None else verdict.repair.better
        began_s = block.time_s - block.duration_s
        self.history.verdicts.append(Said(began_s, sensor, verdict.condition, better))
        self._follow_findings(began_s, by_repair=False)

    def _follow_findings(self, time_s: float, *, by_repair: bool) -> None:
        standing: dict[str, Alarm] = {}
        for finding in self.machine_watch.findings:
            alarm = before = self._open.pop(finding.id, None)
            if before and before.sensor != finding.sensor:
                before.ended_s, before.superseded, alarm = time_s, True, None
            if alarm is None:
                alarm = Alarm(
                    finding.sensor, finding.kind, time_s, summary=finding.summary, moved=bool(before)
                )
                self.history.alarms.append(alarm)
            alarm.fault, standing[finding.id] = finding.fault, alarm
        for alarm in self._open.values():
            alarm.ended_s, alarm.superseded = time_s, by_repair
        self._open = standing
