"""Which of a file's channels is the signal.

Times, row numbers and speeds never are. A gyroscope's channel, or a figure such as an RMS, is read only if
the user names it. Of the rest, the only one is taken, or the only one with a unit or a name of acceleration.
Channels are the axes of one sensor if their names differ only in a direction, if there are three and another
column is their magnitude, or if there are just three and their means add up to gravity.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pipelines.errors import InputError
from pipelines.recordings.contents import Channel, Contents
from pipelines.recordings.labels import acceleration_unit, is_vibration, leaf, split_unit, squeeze
from pipelines.signals.acceleration import gravity_of, is_no_waveform
from pipelines.signals.frame import MAX_AXES
from pipelines.signals.units import G_PER_UNIT

MAX_LISTED = 16
COMPARED = 256  # values by which a magnitude is recognised
DERIVED = 0.9  # its correlation with the axes' size, whatever its unit, offset and rounding

_WORDS = (
    "horizontal|horiz|hor|vertical|vertikal|vert|ver|axial|ax|radial|tangential|longitudinal|long|lateral"
    "|transverse|tran|fore-aft|surge|sway|heave"
)
_DIRECTION = re.compile(rf"(?=({_WORDS}|[xyzhva]))")
_DIRECTIONS = ({*"xyz"}, {*"hva"}, {*_WORDS.split("|")})
_NEEDLESS = re.compile(r"^(ch|channel|ai) ?\d+\W*(?=[xyz]$)|radial[\W_]*(?=hor|ver)")
_MAGNITUDE = re.compile(r"abs(olute)?(\b|_)|magnitude|resultant|total|betrag|(\b|_)(mag|norm|rss|sum)$")


def choose(contents: Contents, signals: Sequence[int], wanted: str | int | None) -> tuple[int, ...]:
    """Return the indices of the channels to read. `signals` are those that are no time, speed or text."""
    channels = contents.channels
    if not signals:
        raise InputError(f"it holds no signal, only {_listing(channels, range(len(channels))) or 'a header'}")
    if wanted is not None:
        return _named(channels, signals, str(wanted))
    if contents.usual:
        return contents.usual
    if not (waves := [at for at in signals if not is_no_waveform(channels[at].name, channels[at].unit)]):
        raise InputError(f"none of {_listing(channels, signals)} is acceleration. If one is, add --channel")
    measured = [index for index in waves if not _MAGNITUDE.search(channels[index].name.lower())] or waves
    sets = [list(axes.values()) for axes in _sensors(channels, measured)]
    lone = set(measured).difference(*sets)
    for some in ([channels[index] for index in axes] for axes in sets[:MAX_LISTED]):
        measured = [index for index in measured if index not in lone or not _is_size(channels[index], some)]
    in_g = {index for index in measured if acceleration_unit(channels[index].unit)}
    likely = [index for index in measured if index in in_g or is_vibration(channels[index].name)] or measured
    if len(likely) == 1 and (in_g or not {*"xyz"} <= {channels[index].name.lower() for index in measured}):
        return _alone(channels[likely[0]], likely[0])
    sensors = [tuple(axes.values()) for axes in _sensors(channels, likely)]
    if len(sensors) == 1 and in_g <= {*sensors[0]} and len(sensors[0]) in (MAX_AXES, len(likely)):
        return sensors[0]
    for three in combinations(likely, MAX_AXES) if len(likely) <= MAX_AXES + 1 else ():
        others = [channels[index] for index in signals if index not in three]
        if _are_one_vector([channels[index] for index in three], others, alone=len(likely) == MAX_AXES):
            return three
    found = _listing(channels, signals)
    raise InputError(f"several channels could be meant: {found}. Add --channel NAME or INDEX")


@np.errstate(all="ignore")
def _alone(channel: Channel, index: int) -> tuple[int]:
    """Take the one channel, unless gravity on every third value shows that it is x, y, z, x, y, z..."""
    values = np.asarray([] if channel.head is None else channel.head[:COMPARED], np.float64)
    axes = [values[first::MAX_AXES] for first in range(MAX_AXES)]
    if gravity_of(axes) and max(axis.std() for axis in axes) < 0.75 * values.std():
        raise InputError(f"{channel.name[:60]!r} holds three axes in turn: save each as a column of its own")
    return (index,)


def axis_names(channels: Sequence[Channel]) -> tuple[str, ...]:
    """Return what a verdict calls the chosen channels: their directions, if their names give them."""
    for axes in _sensors(channels, range(len(channels))):
        if len(axes) == len(channels):
            return tuple(sorted(axes, key=axes.__getitem__))
    return tuple(channel.name for channel in channels) if len(channels) > 1 else ()


def _sensors(channels: Sequence[Channel], indices: Sequence[int]) -> list[dict[str, int]]:
    """Find channels whose names differ only in a direction, and return each such set by direction."""
    alike: defaultdict[object, dict[str, int]] = defaultdict(dict)
    seen: Counter[str] = Counter()  # x, y, z, x, y, z are two sensors
    for index in indices:
        name = _NEEDLESS.sub("", channels[index].name[-80:].lower())
        seen[name] += 1
        shape = channels[index].length, channels[index].rate_hz, seen[name]
        for word in _DIRECTION.finditer(name):
            family = next(number for number, words in enumerate(_DIRECTIONS) if word[1] in words)
            alike[name[: word.start(1)], name[word.end(1) :], family, shape][word[1]] = index
    found = [axes for axes in alike.values() if 1 < len(axes) <= MAX_AXES and {*axes} != {"a", "v"}]
    return [dict(sorted(axes.items())) if {*axes} <= {*"xyz"} else axes for axes in found]


@np.errstate(all="ignore")
def _is_size(channel: Channel, axes: Sequence[Channel]) -> bool:
    """Whether a channel follows the size of the axes' vector, with gravity or without."""
    heads = [each.head[:COMPARED] for each in (channel, *axes) if each.head is not None]
    if len(heads) <= len(axes) or len(set(map(len, heads))) > 1 or len(heads[0]) < MAX_LISTED:
        return False
    vectors = np.array(heads[1:], np.float64).T
    size, swing = np.linalg.norm([vectors, vectors - vectors.mean(axis=0)], axis=2)
    return bool((np.corrcoef([heads[0], size, abs(size - np.median(size)), swing])[0, 1:] > DERIVED).any())


@np.errstate(all="ignore")
def _are_one_vector(axes: Sequence[Channel], others: Sequence[Channel], *, alone: bool) -> bool:
    """Whether another channel is the magnitude of these three or, if they are `alone`, gravity is."""
    heads = [axis.head for axis in axes if axis.head is not None]
    if len(heads) < MAX_AXES or len({(axis.length, axis.unit) for axis in axes}) > 1:
        return False
    vectors = np.array(heads, np.float64)
    size = np.linalg.norm(vectors[:, :COMPARED], axis=0)
    sizes = [each.head[:COMPARED] for each in others if each.head is not None and len(each.head) >= len(size)]
    if any(np.abs(other[: len(size)] - size).max() < 0.25 * size.std() for other in sizes):
        return True
    return alone and bool(gravity_of(list(vectors * G_PER_UNIT[acceleration_unit(axes[0].unit) or "g"])))


def _named(channels: Sequence[Channel], signals: Sequence[int], wanted: str) -> tuple[int, ...]:
    names = [wanted] if _matches(channels, wanted) else wanted.split(",")
    chosen = []
    for name in names:
        found = [index for index in _matches(channels, name.strip()) if index in signals]
        if len(found) != 1:
            cause = "is not unique" if found else "is no signal in this file"
            raise InputError(f"--channel {name.strip()!r} {cause}. Found {_listing(channels, signals)}")
        chosen += found
    if len(chosen) > MAX_AXES or len(set(chosen)) < len(chosen):
        raise InputError(f"--channel takes up to {MAX_AXES} different axes of one sensor, not {wanted!r}")
    if len({(channels[index].length, channels[index].rate_hz) for index in chosen}) > 1:
        raise InputError(f"the channels {wanted!r} differ in length or rate")
    return tuple(chosen)


def _matches(channels: Sequence[Channel], wanted: str) -> list[int]:
    """Find channels by index, else by exact name, else by name in any case, without its group or unit."""
    if wanted.isdecimal() and len(wanted) < 9 and int(wanted) < len(channels):
        return [int(wanted)]
    if exact := [index for index, channel in enumerate(channels) if wanted in (channel.name, channel.alias)]:
        return exact
    word = squeeze(split_unit(wanted)[0])
    named = [at for at, each in enumerate(channels) if word in map(squeeze, (each.name, leaf(each.name)))]
    directed = [axes[word] for axes in _sensors(channels, range(len(channels))) if word in axes]
    ending = [at for at, each in enumerate(channels) if re.split(r"[\W_]", each.name.lower())[-1] == word]
    return named or directed or ending


def _listing(channels: Sequence[Channel], indices: Sequence[int]) -> str:
    names = [f"{at} {channels[at].name[:60]!r}".removesuffix(f" '{at}'") for at in indices[:MAX_LISTED]]
    more = f" and {len(indices) - MAX_LISTED} more" if len(indices) > MAX_LISTED else ""
    return ", ".join(names) + more
