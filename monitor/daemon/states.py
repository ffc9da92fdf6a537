"""The retained state topics."""

from collections.abc import Iterable
from itertools import islice

import orjson

from monitor.daemon import home_assistant
from monitor.mqtt.connection import Connection
from monitor.sensors.sensor import Sensor
from pipelines.diagnosis.verdict import iso_time


class States:
    """Sends a state again if it could not be sent, or if the broker may have restarted."""

    def __init__(self, connection: Connection, instance: str, *, discovery: bool) -> None:
        self.discovery = discovery
        self._connection = connection
        self._instance = instance
        self._unsent: dict[Sensor, None] = {}
        self._undeleted: set[str] = set()  # topics
        self._discovered: set[str] = set()

    def publish(self, sensor: Sensor) -> None:
        """Send a sensor's latest verdict."""
        publish = self._connection.publish
        self._unsent.pop(sensor, None)
        if self._undeleted:  # it may have come back, and then the deletions must go first
            self._delete()
        if self.discovery and sensor.name not in self._discovered:
            messages = home_assistant.discovery(sensor, self._instance)
            if all(publish(topic, payload, retain=True) for topic, payload in messages):
                self._discovered.add(sensor.name)
        state = sensor.state.as_dict(sensor.name, sensor.time_s, sensor.valid_until_s)
        alarms = sensor.open_alarms
        state["open_alarms"] = list(dict.fromkeys(alarm.kind for alarm in alarms))
        ends_s = [alarm.shelved_until_s for alarm in alarms if alarm.shelved_until_s is not None]
        state["shelved_until"] = iso_time(int(max(ends_s))) if ends_s else None
        if not publish(
            sensor.state_topic, orjson.dumps(state, option=orjson.OPT_SERIALIZE_NUMPY), retain=True
        ):
            self._unsent[sensor] = None

    def withdraw(self, sensor: Sensor) -> None:
        """Delete what the broker retains of a sensor."""
        self._unsent.pop(sensor, None)
        discovered = home_assistant.discovery(sensor, self._instance) if self.discovery else []
        self._discovered.discard(sensor.name)
        self._undeleted |= {sensor.state_topic, *(topic for topic, _ in discovered)}
        self._delete()

    def resend(self, sensors: Iterable[Sensor]) -> None:
        """Have these sent again. One with no verdict yet leaves standing what an earlier daemon said."""
        self._discovered.clear()
        self._unsent.update((s, None) for s in sensors if s.reporting or s.verdict.condition == "silent")

    def resend_some(self, count: int) -> None:
        """Send some of the states that wait."""
        if self._connection.status.connected:
            self._delete()
            for sensor in list(islice(self._unsent, count)):
                self.publish(sensor)

    def _delete(self) -> None:
        if self._connection.status.connected:
            publish = self._connection.publish
            self._undeleted = {topic for topic in self._undeleted if not publish(topic, b"", retain=True)}
