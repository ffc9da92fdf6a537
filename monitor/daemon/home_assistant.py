"""Home Assistant's MQTT discovery: a device for each machine, with entities that read its sensors' states.

The problem flag is on while a sensor has an open alarm, shelved or not, or is silent. So it stays on when a
damaged machine stops.
"""

from hashlib import sha256

import orjson

from monitor.sensors.sensor import Sensor

_MEASURED = {"state_class": "measurement"}

# (component, key, name, template, further options)
_ENTITIES: tuple[tuple[str, str, str, str, dict[str, str]], ...] = (
    ("sensor", "condition", "Condition", "value_json.condition", {}),
    ("sensor", "summary", "Summary", "value_json.summary[:255]", {}),  # the longest state that it takes
    ("sensor", "rms", "RMS", "value_json.rms_g", {**_MEASURED, "unit_of_measurement": "g"}),
    (
        "sensor",
        "velocity",
        "Velocity",
        "value_json.velocity_mm_s",
        {**_MEASURED, "unit_of_measurement": "mm/s"},
    ),
    (
        "binary_sensor",
        "problem",
        "Problem",
        "'ON' if value_json.open_alarms or value_json.condition == 'silent' else 'OFF'",
        {"device_class": "problem"},
    ),
    (
        "sensor",
        "findings",
        "Findings",
        "(value_json.findings | map(attribute='component') | join(', '))[:255] or 'none'",
        {},
    ),
    ("sensor", "shelved_until", "Shelved until", "value_json.shelved_until", {"device_class": "timestamp"}),
)


def discovery(sensor: Sensor, instance: str) -> list[tuple[str, bytes]]:
    """Return the topics and payloads to retain."""
    node, machine = f"bearingd_{_digest(sensor.name)}", sensor.watch.setup.machine
    identifier = node if machine is None else f"bearingd_machine_{_digest(machine)}"
    device = {"identifiers": [identifier], "name": machine or sensor.name, "manufacturer": "bearingd"}
    prefix = "" if machine is None else f"{sensor.name} "
    if sensor.config.site:
        device["suggested_area"] = sensor.config.site
    shared = {
        "device": device,
        "state_topic": sensor.state_topic,
        "availability_topic": f"bearingd/status/{instance}",
    }
    return [
        (
            f"homeassistant/{component}/{node}/{key}/config",
            orjson.dumps(
                {"name": prefix + name, "unique_id": f"{node}_{key}", "value_template": _template(value)}
                | shared
                | more
            ),
        )
        for component, key, name, value, more in _ENTITIES
    ]


def _digest(name: str) -> str:
    """Its topics allow only [A-Za-z0-9_-], and replacing other characters could make two names one."""
    return sha256(name.encode()).hexdigest()[:16]


def _template(value: str) -> str:
    """The empty message that deletes a state is no JSON, and may come before its entities have gone."""
    return f"{{{{ ({value}) if value_json is defined else None }}}}"
