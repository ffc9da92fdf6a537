"""One machine, as the daemon holds it: a declared one, or a sensor that is a machine of its own."""

from collections.abc import Iterable, Mapping, Sequence

from monitor.alarms.alarm import FOUND_WORDS, REAL, SILENT, Alarm, Event, Found
from monitor.alarms.machine_alarms import MachineAlarms, checked_note
from monitor.sensors.sensor import Sensor
from pipelines.diagnosis import closing
from pipelines.diagnosis.baseline import OperatingPoint
from pipelines.diagnosis.finding import DAMAGE, SENSOR_FAULT
from pipelines.diagnosis.machine import MachineWatch, repair
from pipelines.diagnosis.verdict import Verdict
from pipelines.errors import InputError

LIVE_S = 10.0  # a sensor whose signal came later than this is catching up, or being replayed
CAUGHT_UP_S = 600.0  # unless it has sent nothing for this long: then its gateway delivers late


class Machine:
    """Keeps its alarms in step with its findings."""

    __slots__ = ("alarms", "sensors", "watch")

    def __init__(self) -> None:
        self.sensors: dict[str, Sensor] = {}
        self.watch = MachineWatch()
        self.alarms = MachineAlarms()

    def add(self, sensor: Sensor, alarms: Iterable[Alarm], points: Mapping[str, OperatingPoint]) -> None:
        """Take a sensor and its open alarms.

        One whose finding the sensor does not know is taken on trust, at its entry in `points`.
        """
        self.sensors[sensor.name], sensor.alarms = sensor, self.alarms
        self.watch.add(sensor.watch)
        known = {finding.id for finding in sensor.watch.findings}
        for alarm in alarms:
            self.alarms.open[alarm.id] = alarm
            if alarm.kind != SILENT and alarm.id not in known:
                sensor.watch.assume(alarm.finding, points.get(alarm.id))

    def remove(self, sensor: Sensor) -> None:
        """Let a sensor go."""
        del self.sensors[sensor.name]
        sensor.watch.leave_group()

    def observe(self, sensor: Sensor, verdict: Verdict, time_s: float) -> list[Event]:
        """Return what a verdict has brought about."""
        measured_s, findings = verdict.measured_s or time_s, self.watch.findings
        if not (self.alarms.open or findings or verdict.repair):
            return []
        events = self.alarms.heard(sensor.name, time_s)
        if verdict.repair is not None:
            events += [
                Event(
                    "checked",
                    time_s,
                    Alarm.of(finding, measured_s, verdict.repair.summary, sensor.watch.since_s),
                )
                for finding in verdict.repair.findings
            ]
        return events + self.alarms.follow(findings, time_s, measured_s)

    def repaired(
        self, sensors: Sequence[Sensor], note: str, time_s: float, *, relearn: bool, work_order: str = ""
    ) -> list[Event]:
        """Clear these sensors' alarms, but for a silence. With `relearn`, their baselines go too."""
        note, events = checked_note(note), []
        for sensor in sensors:
            findings = sensor.watch.findings
            events += self.alarms.end(findings, "Reported as repaired.", note, time_s, work_order=work_order)
            repair(sensor.watch, _repair_time_s(sensor, time_s))
            if relearn:
                sensor.watch.reset_baseline()
        return events

    def close(
        self, alarm_id: str, found: Found, work_order: str, note: str, time_s: float
    ) -> tuple[Event, str]:
        """End an open alarm by what was found. Return its event, and a sentence on what follows."""
        alarm, note = self.alarms.open[alarm_id], checked_note(note)
        if alarm.kind == SILENT:
            raise InputError("a silence ends when the sensor reports: shelve it, or forget the sensor")
        sensor = self.sensors[alarm.sensor]
        watch = sensor.watch
        finding = next(each for each in watch.findings if each.id == alarm_id)
        if found in REAL or finding.kind == SENSOR_FAULT:
            closing.mend(watch, finding, _repair_time_s(sensor, time_s))
            effect = "If the fault is still there, it alarms again."
        elif found == "nothing" or finding.kind != DAMAGE:
            closing.dismiss(watch, finding)
            effect = "The evidence is kept, and it alarms again if it grows."
        elif closing.teach(watch, finding):
            effect = "These levels are now normal for this speed and load, beside those from before."
        else:
            effect = (
                "Fault lines cannot be taught as normal, so it alarms again if they are still there. "
                'Close it with "nothing" to hear only of growth.'
            )
        why = f"Closed: {FOUND_WORDS[found]}."
        (event,) = self.alarms.end([finding], why, note, time_s, found=found, work_order=work_order)
        return event, effect


def _repair_time_s(sensor: Sensor, time_s: float) -> float:
    """Return the time of measurement from which readings count. A backlog may still lag."""
    clock = sensor.cutter.clock
    received_s = clock.received_s or 0.0
    live = clock.end_s is not None and (
        received_s - clock.end_s < LIVE_S or time_s - received_s > CAUGHT_UP_S
    )
    return max(time_s * live, clock.end_s or 0.0)
