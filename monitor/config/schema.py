"""The config as a whole."""

import os
import socket
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from monitor.config.http import HttpConfig
from monitor.config.inheriting import on_machine, with_defaults
from monitor.config.machine import MachineConfig
from monitor.config.mqtt import MqttConfig
from monitor.config.names import MAX_NAME_LENGTH, Name
from monitor.config.notify import NotifyConfig
from monitor.config.section import MAY_BE_EMPTY, ConfigPath, Section, error_at
from monitor.config.sensor import SensorConfig
from monitor.config.share import ShareConfig
from monitor.config.topics import SENSOR
from pipelines.diagnosis.setup import Setup

MAX_WORKERS = 256


def _default_state_dir() -> Path:
    # systemd joins several state directories with colons.
    return Path(os.environ.get("STATE_DIRECTORY", "").split(":")[0] or "state")


class Config(Section):
    """Every key has a default, so an empty file is a working config."""

    instance: Name = Field(default_factory=lambda: socket.gethostname()[:MAX_NAME_LENGTH])
    mqtt: MqttConfig = MqttConfig()
    http: HttpConfig = HttpConfig()
    notify: NotifyConfig = NotifyConfig()
    state_dir: ConfigPath = Field(default_factory=_default_state_dir, validate_default=True)
    max_signals_gb: float = Field(default=2.0, ge=0.01, le=1e6)
    workers: int = Field(default=1, ge=1, le=MAX_WORKERS)
    share: ShareConfig | None = None
    max_unlisted_sensors: int = Field(default=5000, ge=0)
    machines: dict[Name, Annotated[MachineConfig, MAY_BE_EMPTY]] = Field(default_factory=dict)
    defaults: SensorConfig = SensorConfig()
    sensors: dict[Name, Annotated[SensorConfig, AfterValidator(SensorConfig.with_rate)]] = Field(
        default_factory=dict
    )

    @property
    def max_signals_bytes(self) -> int:
        """The most that the stored signals may take of the disk."""
        return int(self.max_signals_gb * 1e9)

    @property
    def unlisted(self) -> SensorConfig:
        """The keys of a sensor that is not listed: the defaults, and those of the machine that they name."""
        if self.max_unlisted_sensors and self.defaults.machine in self.machines:
            return on_machine(self.defaults, self.machines, self.defaults, ("defaults",))
        return self.defaults

    def sensor(self, name: str) -> SensorConfig:
        """Return a sensor's keys, with its machine's and the defaults merged in. Its speed is its shaft's."""
        return self.sensors.get(name) or self.unlisted

    def setup(self, name: str = "") -> Setup:
        """Return how a sensor is judged. With no name, it is for all that are not listed."""
        sensor = self.sensor(name)
        setup = replace(sensor.setup(), sensor=name)
        if (machine := self.machines.get(sensor.machine)) is None:
            return setup
        train = machine.train()
        shaft = train.shaft(sensor.shaft if sensor.shaft in machine.shafts else None)
        return replace(setup, machine=sensor.machine, train=train, shaft=shaft.name, shaft_ratio=shaft.ratio)

    @model_validator(mode="before")
    @classmethod
    def _merge_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {
            key: value for key, value in given.items() if value is not None or key not in cls.model_fields
        }
        defaults, sensors = given.get("defaults", {}), given.get("sensors")
        if isinstance(defaults, dict) and isinstance(sensors, dict):
            given["sensors"] = {
                name: with_defaults(defaults, keys or {}) if isinstance(keys, dict | None) else keys
                for name, keys in sensors.items()
            }
        return given

    @field_validator("defaults")
    @classmethod
    def _no_id(cls, defaults: SensorConfig) -> SensorConfig:
        if defaults.id is not None:
            raise ValueError("an id belongs to one sensor: expected it under sensors")
        return defaults

    @field_validator("sensors")
    @classmethod
    def _on_machines(cls, sensors: dict[str, SensorConfig], info: ValidationInfo) -> dict[str, SensorConfig]:
        if not {"machines", "defaults"} <= info.data.keys():  # their own errors are reported
            return sensors
        machines, defaults = info.data["machines"], info.data["defaults"]
        for name in sensors.keys() & machines.keys():
            if sensors[name].machine != name:
                raise error_at((name,), f"a machine has this name: expected another, or machine: {name}")
        return {name: on_machine(sensor, machines, defaults, (name,)) for name, sensor in sensors.items()}

    @field_validator("sensors")
    @classmethod
    def _told_apart(cls, sensors: dict[str, SensorConfig]) -> dict[str, SensorConfig]:
        owners: dict[tuple[str, object], str] = {}
        for name, sensor in sensors.items():
            own_id, layout = sensor.id or name, sensor.format
            part = (layout.names_sensor and own_id, layout.samples, layout.axes, layout.columns)
            topic = sensor.pattern.replace(SENSOR, own_id)
            if (other := owners.setdefault((topic, part), name)) != name:
                raise ValueError(
                    f"{other} and {name} would read the same samples on {topic}: expected {SENSOR} in the "
                    "topic, or a topic or id of its own for each"
                )
        return sensors

    @field_validator("share")
    @classmethod
    def _enough_parts(cls, share: ShareConfig | None, info: ValidationInfo) -> ShareConfig | None:
        if share is not None and len(share.parts) < (workers := info.data.get("workers", 1)):
            raise ValueError(f"expected at least one part for each of the {workers} workers")
        return share

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        unlisted = self.unlisted  # which checks their shaft
        if not self.sensors and not (self.max_unlisted_sensors and unlisted.named_in_messages):
            raise ValueError(
                f"no sensor would be read: expected some under sensors, or {SENSOR} in the topic of defaults "
                "and max_unlisted_sensors above 0"
            )
        if not self.sensors:  # otherwise each may give a rate of its own
            self.defaults.with_rate()
        return self
