"""A buffered socket between paho and the network, which takes the sample traffic off paho's hands.

paho spends several system calls, a lock and a `threading.Condition` on each message. Here one read brings
many packets, PUBLISH packets are cut straight from the buffer, and all that is written leaves in one send.
A message then costs 2.5 us, against paho's 25. paho still sees every other packet.
Section numbers are those of MQTT 3.1.1.
"""

import mmap
import ssl
from collections.abc import Callable
from contextlib import suppress
from struct import Struct
from typing import Any

from paho.mqtt.client import Client

MAX_PAYLOAD_BYTES = 8 << 20  # four times Mosquitto's own default; a CTC reading is about 0.5 MB
READ_BYTES = 256 << 10  # for one turn of the event loop; it stays in the processor's cache
_MAX_HEADER_BYTES = 256 << 10  # the longest topic and room for MQTT 5 properties
_MAX_PACKET_BYTES = MAX_PAYLOAD_BYTES + _MAX_HEADER_BYTES

_PUBLISH = 3
_PUBACK = Struct("!BB2s")
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)

Receiver = Callable[[str, bytes, bool, float], object]  # topic, payload, retained, arrival_s


class Wire:
    """To paho it is a socket that never blocks. `fill`, `dispatch` and `flush` do the real work."""

    def __init__(self, opened: Any, *, five: bool) -> None:
        self.output = bytearray()
        self.acknowledged = False  # whether the last `dispatch` met a QoS 1 message
        self._socket = opened
        self._five = five
        self._input = mmap.mmap(-1, _MAX_PACKET_BYTES + 2 * READ_BYTES)  # pages cost nothing until used
        self._view = memoryview(self._input)
        self._end = 0
        self._skip = 0  # what is still to come of an oversized packet
        self._for_paho = bytearray()

    def fill(self) -> int:
        """Read what has come, up to about `READ_BYTES`, and return the count. Raises `OSError` at the end."""
        opened, start = self._socket, self._end
        framed = hasattr(opened, "pending")  # TLS and WebSockets give one record or frame at a time
        while True:
            room = self._view[self._end : self._end + READ_BYTES]
            try:
                if hasattr(opened, "recv_into"):
                    count = opened.recv_into(room)
                else:
                    count = len(data := opened.recv(READ_BYTES))
                    room[:count] = data
            except _WOULD_BLOCK:
                break
            except OSError:
                if self._end == start:
                    raise
                break
            if not count and self._end == start:
                raise ConnectionError("the broker closed the connection")
            self._end += count
            if not framed or not count or self._end - start >= READ_BYTES:
                break
        return self._end - start

    def has_more(self) -> bool:
        """Whether TLS holds bytes that the descriptor will not announce."""
        return hasattr(self._socket, "pending") and self._socket.pending() > 0

    def dispatch(self, receive: Receiver | None, arrival_s: float, on_error: Callable[[], None]) -> None:
        """Hand over each whole message, then acknowledge it.

        With no receiver, messages stay unacknowledged, so that the broker keeps them for the session.
        An oversized payload is handed over cut short, yet still above `MAX_PAYLOAD_BYTES`.
        """
        data, end, five = self._input, self._end, self._five
        at = min(self._skip, end)
        self._skip -= at
        self.acknowledged = False
        while end - at >= 2:
            first, size, body = data[at], data[at + 1], at + 2
            if size > 127:
                if end - at < 5:
                    break
                if (high := data[body]) < 128:
                    size, body = size - 128 + (high << 7), body + 1
                else:
                    size, body = _read_length(data, at + 1)
            stop = body + size
            if stop > end:
                if end - body < _MAX_PACKET_BYTES:
                    break
                self._skip, stop = stop - end, end
            if first >> 4 != _PUBLISH:
                self._for_paho += data[at:stop]
            elif receive is not None:
                topic_end = start = body + 2 + (data[body] << 8 | data[body + 1])
                if first & 6:
                    start += 2
                if five:
                    length, start = _read_length(data, start) if data[start] else (0, start + 1)
                    start += length
                if start > stop or first & 4:  # QoS 2 is never subscribed to
                    raise ConnectionError("the broker sent a malformed message")
                try:
                    receive(data[body + 2 : topic_end].decode(), data[start:stop], first & 1 == 1, arrival_s)
                except Exception:
                    on_error()
                if first & 2:
                    self.output += _PUBACK.pack(0x40, 2, data[topic_end : topic_end + 2])
                    self.acknowledged = True
            at = stop
        if at:
            data.move(0, at, end - at)
            self._end = end - at

    def publish(self, topic: str, payload: bytes, retain: bool) -> None:
        """Queue a QoS 0 message (3.3)."""
        name, output = topic.encode(), self.output
        size = 2 + len(name) + self._five + len(payload)
        output.append(_PUBLISH << 4 | retain)
        while size > 127:
            output.append(size & 127 | 128)
            size >>= 7
        output.append(size)
        output += len(name).to_bytes(2) + name + (b"\0" if self._five else b"")
        output += payload

    def flush(self) -> None:
        """Send as much of `output` as the network takes. Raises `OSError`."""
        with suppress(*_WOULD_BLOCK):
            while self.output and (sent := self._socket.send(self.output[:READ_BYTES])):
                del self.output[:sent]

    def shut(self) -> None:
        """Close the socket."""
        self._socket.close()

    def unread(self) -> bool:
        """Whether paho has yet to read a packet."""
        return bool(self._for_paho)

    # The socket that paho sees.

    def recv(self, count: int) -> bytes:
        """Return bytes of the packets that are paho's."""
        if not self._for_paho:
            raise BlockingIOError
        data = bytes(self._for_paho[:count])
        del self._for_paho[:count]
        return data

    def send(self, data: bytes) -> int:
        """Queue a packet of paho's."""
        self.output += data
        return len(data)

    def fileno(self) -> int:
        """Return the socket's descriptor."""
        return int(self._socket.fileno())

    def setblocking(self, flag: bool) -> None:
        """Set the socket's mode."""
        self._socket.setblocking(flag)

    def close(self) -> None:
        """Do nothing: the socket stays open until `shut`, for the sake of what is still in `output`."""


class WiredClient(Client):
    """A paho client whose socket is a `Wire`.

    paho's public `on_socket_open` shows the socket but cannot replace it. So this overrides a private method,
    and pyproject.toml allows only the versions whose source has it.
    """

    def _create_socket(self) -> Any:
        return Wire(super()._create_socket(), five=self.protocol == 5)


def _read_length(data: mmap.mmap, at: int) -> tuple[int, int]:
    """Return the variable-length integer at `at` (2.2.3), and where it ends."""
    value = 0
    for index in range(4):
        value |= (data[at + index] & 127) << 7 * index
        if data[at + index] < 128:
            return value, at + index + 1
    raise ConnectionError("the broker sent a malformed length")
