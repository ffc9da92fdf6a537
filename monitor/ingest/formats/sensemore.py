"""Sensemore Senseway gateways: a request, binary chunks that count down, and `done`.

Written from Sensemore's docs (GitHub: sensemore/code.sensemore.io). Chunks and `done` may come in any order
if `done` has `CHUNK_COUNT` or the request was heard; otherwise `done` must be last. The range comes from
either of them. Magnetometer samples are left out.
"""

import re
from collections import OrderedDict
from typing import Any

import numpy as np

from monitor.config.format import Format
from monitor.config.topics import SENSOR
from monitor.ingest.decoder import Decoder, Reading, Shared
from monitor.ingest.samples import XYZ, unpack
from monitor.ingest.values import as_number, as_rate_hz, as_time_s, find, parse_json
from pipelines.errors import Dropped
from pipelines.signals.frame import Frame

_TOPIC = re.compile(r"/device/([^/]+/measure/[^/]+)(?:/(done)|/chunk/([0-9]{1,4}))?\Z")
_REQUEST = re.compile(rb"\s*([1-4])\s*,\s*\d+\s*,\s*(\d{1,9})\s*")  # range index, rate index, samples
_NUMBERS = {str(number): number for number in range(1000)}  # of chunks; higher ones are left to _TOPIC
_COUNTS = np.dtype("<i2")
_SAMPLE_BYTES = 6
_MAX_NOTE_BYTES = 64 << 10  # of a request or `done`, which are read again as chunks come
_MAGNETOMETER, _BOTH = 2, 3  # values of SENSOR_TYPE
_REMEMBERED = 256  # finished measurements, so that a repeated piece starts no new one


class Sensemore(Decoder):
    """The pattern is the first level of the topics: `prod` or `lake`, by firmware."""

    bursts = True

    def __init__(self, layout: Format, pattern: str, shared: Shared) -> None:
        super().__init__(layout, pattern, shared)
        self._finished: OrderedDict[str, None] = OrderedDict()
        self._chunks_on = self._chunks_of = ""  # the latest chunk's topic without its number, and its key

    @staticmethod
    def stem(topic: str) -> str:
        """Return the topic without the measurement's id and the chunk's number. No topic has a + in it."""
        device, _, rest = topic.rpartition("/measure/")
        return f"{device}/+/{rest.partition('/')[2].rstrip('0123456789')}" if device else "+"

    def patterns(self) -> list[str]:
        request = f"{self.pattern}/gateway/+/device/{SENSOR}/measure/+"
        return [request, f"{request}/done", f"{self.pattern}/device/{SENSOR}/measure/+/chunk/+"]

    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        head, _, last = topic.rpartition("/")
        name: int | str | None = _NUMBERS.get(last)
        if name is not None and head == self._chunks_on:  # chunks follow one another
            key = self._chunks_of
        else:
            if (match := _TOPIC.search(topic)) is None:
                raise Dropped("malformed", "expected a chunk's number, up to 9999, at the end of the topic")
            key, done, number = match.groups()
            name = int(number) if number else done or "request"
            if number:
                self._chunks_on, self._chunks_of = head, key
            elif len(payload) > _MAX_NOTE_BYTES:
                raise Dropped("too_large", f"the {name} message is over {_MAX_NOTE_BYTES >> 10} KiB")
            elif not done:
                self._finished.pop(key, None)  # the id may be used again
                if not _REQUEST.fullmatch(payload):
                    return []  # newer firmware states the range in `done`
        if key in self._finished:
            raise Dropped("late", "the measurement that this belongs to is finished")
        stat = _stat(payload) if name == "done" else None
        pieces = self.shared.parts.add(key, name, payload, arrival_s)
        if "done" not in pieces or 0 not in pieces:
            return []
        return self._finish(key, pieces, stat or _stat(pieces["done"]), name == "done", arrival_s)

    def _finish(
        self,
        key: str,
        pieces: dict[int | str, bytes],
        stat: dict[str, Any],
        done_is_latest: bool,
        arrival_s: float,
    ) -> list[Reading]:
        """Return the measurement if all of it is there."""
        request = _REQUEST.fullmatch(pieces.get("request", b""))
        count = len(pieces) - 1 - (request is not None)
        if type(stated := stat.get("CHUNK_COUNT")) is int and count != stated:
            return []
        try:
            chunks = [pieces[number] for number in range(count - 1, -1, -1)]
        except KeyError:
            return []
        # With no count, chunks with higher numbers may be on their way.
        if type(stated) is not int and not (
            sum(map(len, chunks)) >= int(request[2]) * _SAMPLE_BYTES if request else done_is_latest
        ):
            return []
        self._finished[key] = None
        if len(self._finished) > _REMEMBERED:
            self._finished.popitem(last=False)
        try:
            frame = _frame(b"".join(chunks), stat, request and 2 ** int(request[1]), arrival_s)
        except Dropped as error:
            self.shared.parts.refuse(key, error)
            raise
        self.shared.parts.release(key)
        return [(key.partition("/")[0], frame)]


def _stat(done: bytes) -> dict[str, Any]:
    if type(stat := find(parse_json(done), ("STAT",))) is not dict:
        raise Dropped("malformed", "expected STAT in the message on done")
    return stat


def _frame(data: bytes, stat: dict[str, Any], range_g: Any, arrival_s: float) -> Frame:
    samples = unpack(data, _COUNTS, len(XYZ))
    kind = as_number(stat.get("SENSOR_TYPE", 1), "SENSOR_TYPE")
    if kind == _MAGNETOMETER:
        raise Dropped("no_waveform", "the measurement is from the magnetometer")
    if kind == _BOTH:
        ours, theirs = (as_number(stat.get(key), key) for key in ("N_ACC_PER_READ", "N_MAG_PER_READ"))
        if ours < 1 or theirs < 0:
            raise Dropped("malformed", "expected N_ACC_PER_READ to be at least 1")
        samples = np.ascontiguousarray(samples[:, np.arange(samples.shape[1]) % (ours + theirs) < ours])
    rate = stat.get("ACCELEROMETER_CALIBRATED_SAMPLINGRATE", stat.get("CALIBRATED_SAMPLINGRATE"))
    frame = Frame(samples, as_rate_hz(rate), None, None, None, None, XYZ, arrival_s)
    if (range_g := stat.get("ACCELEROMETER_RANGE", range_g)) is not None:
        if not 0 < (range_g := as_number(range_g, "the range")) <= 1000:
            raise Dropped("malformed", f"a range of {range_g:g} g is impossible")
        samples *= range_g * 2 / 65536
        frame.unit = "g"
    if (time := stat.get("MEASUREMENT_START_UNIXTIME")) is not None:
        frame.time_s = as_time_s(time)
    return frame
