"""NCD wireless vibration sensors, as NCD's Node-RED library writes their time-domain data.

The source is that library (GitHub: ncd-io/node-red-enterprise-sensors). The data may be in `msg.payload` or
`msg.data`, by index or by axis. An `fft_confidence` under 100% means that radio packets were lost.
"""

from monitor.ingest.decoder import Decoder, Reading
from monitor.ingest.samples import XYZ, samples_of
from monitor.ingest.values import as_id, as_number, as_rate_hz, as_time_s, parse_json
from pipelines.errors import Dropped
from pipelines.signals.frame import Frame


class Ncd(Decoder):
    """`data` in g, by index or by axis; either alone (`msg.payload`) or under `sensor_data` (`msg.data`).

    A radio's first or only probe goes by its MAC address, and a second by that and `-2`.
    """

    bursts = True

    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        document = parse_json(payload)
        fields = document.get("sensor_data", document) if type(document) is dict else None
        if type(fields) is not dict:
            raise Dropped("malformed", "expected an object with odr and data")
        if "data" not in fields:
            raise Dropped("no_waveform", "the message has only processed values: switch on raw data")
        if (kind := str(fields.get("probe_type", "accel")).lower()) != "accel":
            raise Dropped(
                "no_waveform", f"the measurement is not acceleration: its probe_type is {kind[:40]!r}"
            )
        # The library joins whatever radio packets it got, and states their share.
        share = as_number(str(fields.get("fft_confidence", 100)).rstrip("%"), "fft_confidence")
        if share < 100 or "error" in fields:
            raise Dropped("incomplete", f"the gateway got only {share:g}% of the measurement")
        samples, names = samples_of(fields["data"])
        if not names or not {name.lower() for name in names} <= set(XYZ):
            raise Dropped("no_waveform", "the measurement is not acceleration: it has no x, y or z")
        time_s = None if document.get("received") is None else as_time_s(document["received"], "ms")
        frame = Frame(samples, as_rate_hz(fields.get("odr")), "g", None, time_s, None, names, arrival_s)
        address, probe = as_id(fields.get("mac_address", document.get("addr"))), as_id(fields.get("probe", 1))
        return [(address if probe == "1" else f"{address}-{probe}", frame)]
