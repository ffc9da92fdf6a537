"""CTC Connect gateways: `dyn/vib/notify`.

Written from CTC's manual at second hand, through a user's notes on a live gateway (GitHub:
jacedeno/access360-5-ways-to-visualize). `Fs` is the rate, and an axis of zeros is left out.

Pieces that a relay has swapped cannot be put right, nor always be noticed. A reading whose length is not
`Samples` gives no frame.
"""

from typing import Any

from monitor.ingest.decoder import Decoder, Reading
from monitor.ingest.samples import XYZ, row_of, stack
from monitor.ingest.values import as_id, as_rate_hz, as_time_s, parse_json
from pipelines.errors import Dropped
from pipelines.signals.frame import Frame

MAX_PIECES = 32  # the gateway cuts a reading into 10 at most
_OPEN, _CLOSE = b"{}"
_CLOSING = "closing"  # the name of the earliest piece that could be the last; the others are numbered


class Ctc(Decoder):
    """A reading in g, whole or as pieces of its JSON text.

    Pieces carry no number. The first and last are known by their braces, and may come at any time; those
    between are joined as they came, which is as they were sent, since MQTT keeps a publisher's order.
    """

    bursts = True

    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        document = parse_json(payload)
        if type(document) is not dict or (number := document.get("MultiPart_ID")) is None:
            return [_reading(document, arrival_s)]
        if type(text := document.get("Data")) is not str or not text:
            raise Dropped("malformed", "a piece has no Data")
        parts, key, data = self.shared.parts, (topic, as_id(number)[:64]), text.encode()
        earlier = parts.peek(key)
        if data in earlier.values() and data.strip(b"0., "):  # an unused axis can fill two pieces with zeros
            raise Dropped("duplicate", "this piece has already been received")
        if len(earlier) >= MAX_PIECES:
            raise Dropped("too_large", f"a reading has over {MAX_PIECES} pieces")
        name = _CLOSING if text.rstrip()[-1:] == "}" and _CLOSING not in earlier else len(earlier)
        if _CLOSING not in (pieces := parts.add(key, name, data, arrival_s)):
            return []
        try:
            reading = _joined(list(pieces.values()), arrival_s)
        except Dropped as error:
            if error.reason == "malformed":  # more pieces may make it whole
                return []
            parts.refuse(key, error)
            raise
        parts.release(key)
        return [reading]


def _joined(arrived: list[bytes], arrival_s: float) -> Reading:
    pieces = sorted(arrived, key=lambda piece: (piece[-1] == _CLOSE) - (piece[0] == _OPEN))
    if not pieces[0].lstrip().startswith(b"{") or not pieces[-1].rstrip().endswith(b"}"):
        raise Dropped("malformed", "the first or last piece is missing")
    whole = parse_json(b"".join(pieces))
    # With a middle piece missing the text may still be JSON, and only the count tells.
    if pieces != arrived and "Samples" not in _fields(whole):
        raise Dropped("malformed", "the pieces came out of order, and there is no count to check them by")
    return _reading(whole, arrival_s)


def _fields(document: Any) -> dict[str, Any]:
    fields = document.get("Reading", document) if type(document) is dict else None
    if type(fields) is not dict:
        raise Dropped("malformed", "expected an object with a Reading")
    return fields


def _reading(document: Any, arrival_s: float) -> Reading:
    fields = _fields(document)
    rows = {name: row_of(row) for name in XYZ if (row := fields.get(name.upper())) is not None}
    # A single-axis sensor fills only one of them. The first sample nearly always tells.
    rows = {name: row for name, row in rows.items() if len(row) and (row[0] or row.any())} or rows
    if not rows:
        raise Dropped("no_waveform", "the reading has no X, Y or Z")
    samples = stack(list(rows.values()))
    if type(count := fields.get("Samples")) is int and count != samples.shape[1]:
        raise Dropped("malformed", f"there are {samples.shape[1]} samples, but Samples is {count}")
    time_s = None if fields.get("Time") is None else as_time_s(fields["Time"])
    frame = Frame(samples, as_rate_hz(fields.get("Fs")), "g", None, time_s, None, tuple(rows), arrival_s)
    return as_id(fields.get("Serial")), frame
