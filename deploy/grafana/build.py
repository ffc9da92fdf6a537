"""Writes the three dashboards: python deploy/grafana/build.py [FOLDER]

They are for Grafana 11.6. Run this after a change. Import the results, or provision them with provisioning/.
"""

import sys
from pathlib import Path

from grafana_foundation_sdk.builders import common
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from panels import board, choice, graph, label, number, sheet, timeline, words

from pipelines.signals.units import STANDARD_GRAVITY_M_S2

RMS = "bearingd_sensor_acceleration_rms_meters_per_second_squared"
PEAK = "bearingd_sensor_acceleration_peak_meters_per_second_squared"
VELOCITY = "bearingd_sensor_velocity_rms_meters_per_second"
TONE_VELOCITY = "bearingd_sensor_tone_velocity_meters_per_second"
TONE_G = "bearingd_sensor_tone_acceleration_meters_per_second_squared"
IN_G, IN_MM_S, IN_RPM = f" / {STANDARD_GRAVITY_M_S2}", " * 1000", " * 60"
MM_S = "suffix: mm/s"

SEVERITIES = words((0, "none", "text"), (1, "warning", "orange"), (2, "critical", "red"))
ZONES = words((1, "A", "green"), (2, "B", "green"), (3, "C", "orange"), (4, "D", "red"))
COLOURED = {"custom.cellOptions": {"type": "color-text"}}


def fleet() -> Dashboard:
    chosen = 'site=~"$site", machine=~"$machine"'

    def each(metric: str, scale: str = "") -> str:
        return f"max by (sensor) ({metric}{{{chosen}}}){scale}"

    def count(title: str, standing: str, colour: str = "text"):
        series = f'bearingd_machine_standing{{{chosen}, standing="{standing}"}}'
        return number(title, f"count({series}) or vector(0)", alarm_colour=colour).span(3)

    def per_machine(metric: str) -> str:
        return f"max by (name) ({metric}{{{chosen}}})"

    machines = sheet(
        "Machines, most urgent first",
        f"max by (name, site, criticality, standing) (bearingd_machine_standing{{{chosen}}})",
        {
            "Rank": (per_machine("bearingd_machine_rank"), {"decimals": 0}),
            "Alarm": (per_machine("bearingd_machine_alarm_severity"), {"mappings": SEVERITIES, **COLOURED}),
        },
    ).sort_by([common.TableSortByFieldState().display_name("Rank")])
    sensors = sheet(
        "Sensors, worst first",
        f"max by (sensor, site, machine, condition) (bearingd_sensor_condition{{{chosen}}})",
        {
            "Alarm": (each("bearingd_sensor_alarm_severity"), {"mappings": SEVERITIES, **COLOURED}),
            "Damage evidence": (each("bearingd_sensor_damage_ratio"), {"unit": "percentunit", "decimals": 0}),
            "RMS": (each(RMS, IN_G), {"unit": "accG", "decimals": 3}),
            "Velocity": (each(VELOCITY, IN_MM_S), {"unit": MM_S, "decimals": 1}),
            "ISO zone": (each("bearingd_sensor_iso_zone"), {"mappings": ZONES, **COLOURED}),
            "Speed": (
                each("bearingd_sensor_shaft_speed_hertz", IN_RPM),
                {"unit": "suffix: rpm", "decimals": 0},
            ),
            "Last seen": (
                each("bearingd_sensor_last_seen_timestamp_seconds", " * 1000"),
                {"unit": "dateTimeFromNow"},
            ),
        },
    ).sort_by([common.TableSortByFieldState().display_name("Alarm").desc(True)])
    open_alarms = f"bearingd_alarm_open{{{chosen}}}"
    alarms = (
        f"max by (alarm, machine, sensor, component, kind, fault, condition, severity, state) ({open_alarms})"
    )
    shelved = f"count(bearingd_alarm_shelved_until_timestamp_seconds{{{chosen}}}) or vector(0)"
    conditions = f"count by (condition) (bearingd_sensor_condition{{{chosen}}})"
    return board(
        "fleet",
        "24h",
        [
            choice("site", "bearingd_sensor_info", several=True),
            choice("machine", 'bearingd_sensor_info{site=~"$site"}', several=True),
        ],
        [
            count("Critical machines", "critical", "red"),
            count("Warning", "warning", "orange"),
            count("No signal", "blind", "purple"),
            count("Unknown", "unknown"),
            count("Stopped", "stopped"),
            count("Healthy", "healthy", "green"),
            number("Open alarms", f"count({open_alarms}) or vector(0)").span(3),
            number("Of those, shelved", shelved, alarm_colour="blue").span(3),
            machines.height(10),
            sheet("Open alarms", alarms, {}).height(7),
            sensors,
            graph(
                "Damage evidence, highest ten",
                "percentunit",
                {"{{sensor}}": f"topk(10, {each('bearingd_sensor_damage_ratio')})"},
            ).max(1),
            graph("Sensors by condition", "none", {"{{condition}}": conditions}).decimals(0),
        ],
    )


def sensor() -> Dashboard:
    def its(metric: str, scale: str = "", by: str = "sensor") -> str:
        return f'max by ({by}) ({metric}{{sensor="$sensor"}}){scale}'

    condition = its("bearingd_sensor_condition", by="condition")
    last_seen = its("bearingd_sensor_last_seen_timestamp_seconds", " * 1000")
    evidence = {
        "any damage": its("bearingd_sensor_damage_ratio"),
        "{{fault}}": its("bearingd_sensor_fault_score_ratio", by="fault"),
    }
    shape = {"kurtosis": its("bearingd_sensor_kurtosis"), "crest factor": its("bearingd_sensor_crest_factor")}
    centre, alpha = (its(f"bearingd_sensor_vme_{name}", by="axis") for name in ("centre_hertz", "alpha"))
    return board(
        "sensor",
        "7d",
        [choice("sensor", "bearingd_sensor_info", several=False)],
        [
            label("Condition", condition, "{{condition}}"),
            number("Confidence", its("bearingd_sensor_confidence_ratio"), unit="percentunit"),
            number("Alarm", its("bearingd_sensor_alarm_severity")).mappings(SEVERITIES),
            number("ISO zone", its("bearingd_sensor_iso_zone")).mappings(ZONES),
            number("Last seen", last_seen, unit="dateTimeFromNow"),
            label("Model", its("bearingd_sensor_info", by="model"), "{{model}}"),
            timeline("Condition over time", condition, "{{condition}}"),
            graph("Evidence", "percentunit", evidence).max(1),
            graph("Acceleration", "accG", {"RMS": its(RMS, IN_G), "peak": its(PEAK, IN_G)}),
            graph("Velocity", MM_S, {"RMS": its(VELOCITY, IN_MM_S)}),
            graph("Shaft harmonics and hum", MM_S, {"{{tone}}": its(TONE_VELOCITY, IN_MM_S, by="tone")}),
            graph("Gears, blades, belts and noise floor", "accG", {"{{tone}}": its(TONE_G, IN_G, by="tone")}),
            graph("Impulsiveness", "none", shape),
            graph("Speed", "suffix: rpm", {"shaft": its("bearingd_sensor_shaft_speed_hertz", IN_RPM)}).span(
                8
            ),
            graph("VME centre", "hertz", {"axis {{axis}}": centre}).span(8),
            graph("VME alpha", "none", {"axis {{axis}}": alpha}).span(8),
        ],
    )


def daemon() -> Dashboard:
    chosen = '{job="bearingd", instance=~"$instance"}'

    def total(metric: str) -> str:
        return f"sum({metric}{chosen})"

    def rate(counter: str, by: str = "job") -> str:
        return f"sum by ({by}) (rate({counter}{chosen}[$__rate_interval]))"

    def steps(title: str, counter: str, by: str):
        return graph(title, "suffix: /min", {f"{{{{{by}}}}}": f"{rate(counter, by)} * 60"}).span(8)

    def flag(title: str, metric: str, bad: str, good: str):
        return number(title, f"min({metric}{chosen})").mappings(words((0, bad, "red"), (1, good, "green")))

    buckets = rate("bearingd_verdict_latency_seconds_bucket", "le")
    latency = {f"{percent}%": f"histogram_quantile({percent / 100}, {buckets})" for percent in (50, 99)}
    work = {
        name: rate(f"bearingd_{name}_total") for name in ("messages", "windows", "inferences", "verdicts")
    }
    queues = {
        "blocks": total("bearingd_queue_depth"),
        "tunings": total("bearingd_tunings_waiting"),
        "alerts": total("bearingd_alerts_waiting"),
    }
    sizes = {"memory": total("process_resident_memory_bytes"), "database": total("bearingd_store_bytes")}
    cpu = {
        "main process": rate("process_cpu_seconds_total"),
        "tuning": rate("bearingd_tuning_duration_seconds_sum"),
    }
    return board(
        "daemon",
        "6h",
        [choice("instance", 'up{job="bearingd"}', several=True)],
        [
            flag("Health", "bearingd_healthy", "see /healthz", "healthy"),
            flag("Broker", "bearingd_broker_connected", "lost", "connected"),
            number("Sensors", total("bearingd_sensors")),
            number("Up for", f"time() - max(bearingd_start_time_seconds{chosen})", unit="s"),
            label("Version", f"max by (version) (bearingd_build_info{chosen})", "{{version}}"),
            label("Models", f"max by (model) (bearingd_model_info{chosen})", "{{model}}"),
            graph("Throughput", "suffix: /s", work),
            graph("Latency, from a block's last message to its verdict", "s", latency),
            steps("Messages dropped", "bearingd_messages_dropped_total", "reason"),
            steps("Windows lost", "bearingd_windows_lost_total", "reason"),
            steps("Breaks in signals", "bearingd_signal_breaks_total", "cause"),
            steps("Alerts", "bearingd_alerts_total", "event"),
            steps("Errors", "bearingd_errors_total", "part"),
            steps("Tunings", "bearingd_tuning_duration_seconds_count", "instance"),
            graph("Waiting", "none", queues).span(8),
            graph("Share of a core", "percentunit", cpu).span(8),
            graph("Size", "bytes", sizes).span(8),
        ],
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("dashboards")
    for make in (fleet, sensor, daemon):
        text = JSONEncoder(sort_keys=True, indent=2).encode(make().build())
        (folder / f"{make.__name__}.json").write_text(f"{text}\n")
