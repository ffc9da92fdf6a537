from dataclasses import replace

from monitor.alarms.alarm import Alarm
from monitor.facade.ranking import damage_of, ranked_machines, standing_of
from monitor.facade.views import SensorView
from pipelines.diagnosis.outlook import Forecast, Outlook
from pipelines.diagnosis.verdict import Levels, Verdict

NOW_S = 1000.0


def view(name, condition="healthy", rms_g=0.1, alarm=None, **changes):
    """A sensor that reports. `alarm` is its kind, its severity and any more fields."""
    verdict = Verdict(condition, "", levels=Levels(rms_g))
    alarms = () if alarm is None else (Alarm(name, name, alarm[0], condition, alarm[1], "", 0.0, **alarm[2]),)
    times = (NOW_S, NOW_S + 60, NOW_S)
    return replace(
        SensorView(name, None, None, "general", verdict, *times, True, 12e3, (), (), alarms, 0, 0, "", None),
        **changes,
    )


def test_severity_goes_before_criticality_and_that_before_attention_and_level():
    warning = ("damage", "warning", {})
    views = [
        view("z critical", "ball", alarm=("damage", "critical", {}), criticality="low"),
        view("y vital", "ball", alarm=("damage", "warning", {"acknowledged_s": 1.0}), criticality="high"),
        view("x loud", "ball", 1.0, warning),
        view("w faint", "ball", 0.1, warning),
        view("v seen to", "ball", 2.0, ("damage", "warning", {"acknowledged_s": 1.0})),
        view("u silent", "silent"),
        view("pump-18", rms_g=0.1),
        view("Pump-103", rms_g=1.0),
    ]
    assert [machine.name for machine in ranked_machines(views[::-1], NOW_S)] == [each.name for each in views]


def test_only_declared_machines_gather_their_sensors_and_one_blind_sensor_shows():
    views = [
        view("a", machine="fan", declared=True),
        view("b", "silent", machine="fan", declared=True),
        view("fan", machine="fan"),
    ]
    machines = ranked_machines(views, NOW_S)
    assert [(m.standing, [each.name for each in m.sensors]) for m in machines] == [
        ("blind", ["b", "a"]),
        ("healthy", ["fan"]),
    ]


def test_an_old_or_doubted_verdict_is_not_healthy_and_a_shelved_alarm_still_counts():
    assert standing_of(view("a"), NOW_S + 59) == "healthy"
    assert standing_of(view("a"), NOW_S + 61) == "blind"
    assert standing_of(view("a", alarm=("sensor_fault", "warning", {})), NOW_S) == "blind"
    shelved = view("a", "stopped", alarm=("damage", "critical", {"shelved_until_s": 2e3}), connected=False)
    assert standing_of(shelved, NOW_S) == "critical"


def growing(name, severity, days=None, pace="not growing", **changes):
    """A fault that doubles in so many days, and takes as long to be critical."""
    plain = view(name, "ball", alarm=("damage", severity, {"fault": "ball"}), **changes)
    outlook = Outlook("developing", NOW_S, -9.0, pace)
    if days:
        forecast = Forecast(*(days * 86_400 * factor for factor in (0.5, 1, 3)))
        outlook = outlook._replace(
            doubling_s=days * 86_400, forecast=forecast if severity == "warning" else None
        )
    return replace(
        plain, verdict=replace(plain.verdict, findings=(replace(plain.alarms[0].finding, outlook=outlook),))
    )


def test_growth_orders_machines_of_one_severity_and_criticality_hastens_it():
    views = [
        growing("z", "critical", 3),
        growing("y", "critical"),
        growing("x", "warning", 2),
        growing("w", "warning", 12, criticality="high"),
        growing("v", "warning", 8),
        growing("u", "warning", 8, criticality="low"),
        growing("t", "warning", criticality="high"),
        growing("s", "warning", criticality="low"),
        growing("r", "warning", pace="falling", criticality="high"),
    ]
    machines = ranked_machines(views[::-1], NOW_S)
    assert [machine.name for machine in machines] == [each.name for each in views]
    assert machines[4].action == "Plan a bearing replacement"
    assert machines[4].why.endswith("doubling every 8 days. Critical in 4 to 24 days, most likely 8.")


def test_a_sensor_that_only_hears_its_neighbour_shows_no_damage_of_its_own():
    verdict = Verdict("unknown", "", damage=1.0, scores={"ball": 1.0})
    assert [damage_of(view("a", verdict=verdict, echoing=each)) for each in (False, True)] == [1.0, None]
