"""What a broker allows. Section numbers are those of MQTT 5.

With MQTT 3.1.1 a broker states no limits, and just hangs up. So after a connection is refused or lost, the
daemon first connects for a moment with MQTT 5 to ask. It gives up nothing unless the broker says so.
"""

from dataclasses import dataclass

from paho.mqtt.properties import Properties

from monitor.config.mqtt import MqttConfig
from monitor.mqtt.client import greet
from pipelines.errors import InputError

ANSWER_S = 2.0  # a broker that does not speak MQTT 5 may say nothing, while the daemon waits to reconnect
_HEADER_BYTES = 10  # the most that a PUBLISH of ours has besides its topic and payload (3.3)


@dataclass(frozen=True, slots=True)
class Limits:
    """The defaults are what holds where a broker states nothing (3.2.2.3)."""

    retain: bool = True
    qos: int = 2
    keepalive_s: int | None = None
    packet_bytes: int | None = None
    in_flight: int = 65_535

    @classmethod
    def stated(cls, properties: Properties) -> Limits:
        """Read a broker's answer to a connection."""
        usual = cls()
        return cls(
            bool(getattr(properties, "RetainAvailable", usual.retain)),
            getattr(properties, "MaximumQoS", usual.qos),
            getattr(properties, "ServerKeepAlive", usual.keepalive_s),
            getattr(properties, "MaximumPacketSize", usual.packet_bytes),
            getattr(properties, "ReceiveMaximum", usual.in_flight),
        )

    def is_too_large(self, topic: str, payload: bytes) -> bool:
        """Whether the broker would end the connection over this message."""
        limit = self.packet_bytes
        return limit is not None and _HEADER_BYTES + len(topic.encode()) + len(payload) > limit


def ask_limits(config: MqttConfig, session: str) -> Limits:
    """Connect for a moment with MQTT 5, under the daemon's own client id and with no will. It blocks.

    MQTT 3.1.1 has no way to state a limit: a broker just hangs up on a client that goes past one. So does
    a proxy with no broker behind it, which is why nothing is given up unless the broker itself says so.
    Nothing is read past the broker's answer, so the session keeps its messages.
    """
    try:
        client, properties = greet(
            config.model_copy(update={"protocol": "5"}), session=session, wait_s=ANSWER_S
        )
    except InputError:
        return Limits()
    client.disconnect()
    return Limits.stated(properties)
