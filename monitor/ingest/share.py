"""Which process watches which sensor. Each works it out from the config alone, and so does a NATS cluster.

The part is the 32-bit FNV-1a hash of a text, modulo the number of parts, as in NATS's `partition`. The text
is the name of the sensor's declared machine, or else the level of its topic that holds `{sensor}`, or else
its topic as configured. An MQTT filter cannot select by hash, so without a broker that divides the sensors,
each process receives the unlisted sensors of all and leaves the others' undecoded.

The broker knows nothing of machines. A worker therefore also subscribes, one by one, to its machines'
sensors in other parts, or to all parts of their topic if QoS 1 allows too few filters. Whoever takes part 0
also subscribes to the part after the last, to notice a broker that has more parts.
"""

from collections.abc import Iterable
from typing import Any

from paho.mqtt.matcher import MQTTMatcher

from monitor.config.format import OUR_TOPIC
from monitor.config.schema import Config
from monitor.config.sensor import SensorConfig
from monitor.config.topics import SENSOR, as_filter, as_regex, is_literal

PREFIX = "bearingd/parts/"  # a broker that divides the sensors puts this and the part before their topics
MAX_SINGLE_FILTERS = 32  # by default NATS allows a session 63 with QoS 1, and speeds need some too


class NotOurs(Exception):
    """The message is another process's to count."""


class Share:
    """The sensors of one worker, counted from 0. Workers take the instance's parts in turn.

    A declared machine has one part, for all its sensors.
    """

    def __init__(self, config: Config, worker: int = 0) -> None:
        self.worker = worker
        self._config = config
        self._of = config.share.of if config.share else config.workers
        self._all = config.share.parts if config.share else tuple(range(config.workers))
        self._parts = self._all[worker :: config.workers]

    def part(self, sensor: SensorConfig, own_id: str | None) -> int:
        """Return the part of the sensor that has these keys and calls itself `own_id`."""
        if self._of == 1:
            return 0
        if sensor.machine in self._config.machines:
            return _fnv1a(sensor.machine) % self._of
        if not is_divisible(sensor):
            return _fnv1a(sensor.pattern) % self._of
        return self.brokers_part(sensor.pattern, own_id or "")

    def brokers_part(self, pattern: str, own_id: str) -> int:
        """Return the part that a broker puts a sensor's messages in. It knows nothing of machines."""
        level = next(level for level in pattern.split("/") if SENSOR in level)
        return _fnv1a(level.replace(SENSOR, own_id).replace(".", "//")) % self._of  # as NATS spells it

    def takes(self, sensor: SensorConfig, own_id: str | None) -> bool:
        """Whether this worker reads that sensor's messages."""
        return self.part(sensor, own_id) in self._parts

    def holds(self, name: str) -> bool:
        """Whether this worker watches the sensor of that name."""
        return self.worker_of(name) == self.worker

    def worker_of(self, name: str) -> int | None:
        """Return the worker that watches a sensor, or None if another instance does."""
        sensor = self._config.sensor(name)
        part = self.part(sensor, sensor.id or name)
        return self._all.index(part) % self._config.workers if part in self._all else None

    def divided(self, sensors: Iterable[SensorConfig], wanted: Iterable[str]) -> list[str]:
        """Return the patterns under which a broker that divides such sensors sends what this worker wants.

        Those are its own parts, and in other parts the sensors that their machines have drawn here.
        """
        if self._config.share is None:
            return []
        mapped = {sensor.pattern for sensor in sensors if is_divisible(sensor)}
        # The part after the last shows a broker that makes more of them than the instances take.
        parts = (*self._parts, self._of) if 0 in self._parts else self._parts
        whole = [f"{PREFIX}{part}/{pattern}" for pattern in mapped for part in parts]
        matcher: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        for pattern in mapped | {OUR_TOPIC}:  # the shipped cluster divides ours, whatever its format
            matcher[as_filter(pattern)] = pattern
        single: dict[str, str] = {}  # each with the pattern that it falls under
        for text in wanted:
            for pattern in matcher.iter_match(text):
                if (match := as_regex(pattern).fullmatch(text)) is None:
                    continue
                if not is_literal(match[1]):
                    whole.append(f"{PREFIX}+/{text}")
                elif (part := self.brokers_part(pattern, match[1])) not in parts or pattern not in mapped:
                    single[f"{PREFIX}{part}/{text}"] = pattern
        if self._config.mqtt.qos and len(single) > MAX_SINGLE_FILTERS:
            return whole + [f"{PREFIX}+/{pattern}" for pattern in set(single.values())]
        return whole + list(single)

    def split(self, topic: str) -> tuple[str | None, str]:
        """Return the part that the broker has put a message in, if any, and the topic that it was sent to."""
        if self._config.share is None or not topic.startswith(PREFIX):
            return None, topic
        part, _, sent_to = topic.removeprefix(PREFIX).partition("/")
        return part, sent_to


def for_one_process(config: Config, name: str | None = None) -> Config:
    """Return the config for a command that reads every sensor, or the named one, whoever else watches it."""
    update: dict[str, object] = {"workers": 1}
    parts = tuple(range(config.share.of)) if config.share else ()
    if name is not None:
        sensor = config.sensor(name)
        update |= {"sensors": {name: sensor}, "max_unlisted_sensors": 0}
        parts = (Share(config).part(sensor, sensor.id or name),)
    if config.share:
        update["share"] = config.share.model_copy(update={"parts": parts})
    return config.model_copy(update=update)


def is_divisible(sensor: SensorConfig) -> bool:
    """Whether a topic alone says whose message it is, so that a broker can divide such sensors."""
    return SENSOR in sensor.pattern and not sensor.format.names_sensor and sensor.format.type != "sparkplug"


def _fnv1a(text: str) -> int:
    """The 32-bit hash behind `partition` in NATS's subject mappings."""
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value
