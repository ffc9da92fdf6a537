"""NumPy's .npz: bearingd's own form, a run of snapshots, or any named arrays."""

import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from pipelines.bearings.orders import Orders
from pipelines.errors import InputError
from pipelines.recordings.contents import PIECE_LENGTH, SMALL_BYTES, Channel, Contents, Rows
from pipelines.recordings.formats.npy import variables_of
from pipelines.recordings.formats.variables import REAL_KINDS, interpret
from pipelines.recordings.limits import MAX_CHANNELS, check_count, check_expansion, check_whole

VERSION_KEY = "bearingd_recording"
VERSION = 1
ALARM_MEMBER = "alarm.json"  # beside the arrays of an exported alarm: the alarm, and what it rested on

Stored = np.ndarray[Any, Any]


def read(path: Path) -> Contents:
    """Read the archive's arrays, and tell its layout by their names."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_count(len(members), MAX_CHANNELS, "arrays")
        check_expansion(sum(member.file_size for member in members), path.stat().st_size)
        check_whole(sum(member.file_size for member in members if member.compress_type))
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise InputError("it is compressed in a way that NumPy does not write")
        arrays = {member.filename.removesuffix(".npy"): _array(path, archive, member) for member in members}
    if VERSION_KEY in arrays:
        return _own(arrays)
    if "milli_g" in arrays and "time_s" in arrays and arrays["milli_g"].ndim == 2:
        return _snapshots(arrays)
    return interpret(dict(pair for name in arrays for pair in variables_of(name, arrays[name]).items()))


def has_alarm(path: Path) -> bool:
    """Whether a file that has been read without error is an exported alarm."""
    if path.suffix.lower() != ".npz" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        if ALARM_MEMBER not in archive.namelist():
            return False
        check_whole(archive.getinfo(ALARM_MEMBER).file_size)
    return True


def _array(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Stored:
    """`np.load` maps no member of an archive, and an hour's recording on three axes can take a gigabyte."""
    with archive.open(member) as file:
        old = npy_format.read_magic(file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
        if dtype.hasobject:  # it could run code
            return np.empty(0)
        if member.compress_type or member.file_size <= SMALL_BYTES:
            return np.frombuffer(file.read(), dtype).reshape(shape, order="F" if fortran else "C")
        # The zip's own header has 30 bytes, of which the last four give the lengths of a name and an extra.
        lengths = np.fromfile(path, "<u2", 2, offset=member.header_offset + 26)
        offset = member.header_offset + 30 + int(lengths.sum()) + file.tell()
    return np.asarray(np.memmap(path, dtype, "r", offset, shape, "F" if fortran else "C"))


def _own(arrays: Mapping[str, Stored]) -> Contents:
    """`samples` is (samples, axes). From each `start` on, `rpm` holds; a `time_s` begins a burst there."""
    if (version := arrays[VERSION_KEY].item()) != VERSION:
        raise InputError(f"it is a recording of version {version!r}; this bearingd reads version {VERSION}")
    samples = arrays["samples"]
    length, width = samples.shape
    starts, times_s, speeds = (arrays[name] for name in ("start", "time_s", "rpm"))
    ends = np.append(starts[1:], length)
    names = [str(name) for name in arrays["axes"]] or [str(axis) for axis in range(min(width, 3))]
    if samples.dtype.kind != "f" or starts[0] or (ends <= starts).any() or len(names) != width:
        raise InputError("the file is damaged: its arrays do not fit together")

    def read(indices: Sequence[int]) -> Iterator[Rows]:
        for start, end, time_s, rpm in zip(starts, ends, times_s, speeds, strict=True):
            for at in range(start, end, PIECE_LENGTH):
                part = samples[at : min(at + PIECE_LENGTH, end)]
                yield Rows([part[:, k] for k in indices], None if at > start else _known(time_s), _known(rpm))

    known = speeds[~np.isnan(speeds)]
    return Contents(
        [Channel(name, length) for name in names],
        read,
        float(arrays["rate_hz"].item()),
        str(arrays["unit"].item()) or None,
        float(np.median(known)) if len(known) else None,
        _orders(arrays),
        usual=tuple(range(min(width, 3))),
    )


def _snapshots(arrays: Mapping[str, Stored]) -> Contents:
    """`milli_g` is (snapshots, samples), and `time_s` says when each was taken."""
    signal, times_s = arrays["milli_g"], arrays["time_s"]
    count, length = signal.shape
    if times_s.shape != (count,) or signal.dtype.kind not in REAL_KINDS or not length:
        raise InputError(f"expected numbers in milli_g, and a time in time_s for each of its {count} rows")

    def read(_: Sequence[int]) -> Iterator[Rows]:
        return (Rows([burst], float(time_s)) for burst, time_s in zip(signal, times_s, strict=True))

    rate_hz, rpm = (float(arrays[name].item()) if name in arrays else None for name in ("rate_hz", "rpm"))
    return Contents([Channel("milli_g", count * length)], read, rate_hz, "mg", rpm, _orders(arrays))


def _orders(arrays: Mapping[str, Stored]) -> Orders | None:
    """Outer, inner, ball and cage. The last two are NaN if they are not known."""
    if "orders" not in arrays:
        return None
    outer, inner, *others = arrays["orders"].tolist()
    return Orders(outer, inner, *map(_known, others))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
