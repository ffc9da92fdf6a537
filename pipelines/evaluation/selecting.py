"""From an index or class folders to labelled clips."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from pipelines.conditions import DAMAGED
from pipelines.errors import InputError
from pipelines.evaluation.clips import Clip
from pipelines.recordings.index import Entry, condition_named
from pipelines.recordings.reading import open_recording
from pipelines.signals.cutter import Cutter
from pipelines.signals.frame import Frame

COLUMNS = (
    "file",
    "rig",
    "specimen",
    "condition",
    "label",
    "rate_hz",
    "rpm",
    "unit",
    "channel",
    "note",
    "fault",
    "load",
)


def select(entries: Sequence[Entry], filters: Iterable[str]) -> list[Entry]:
    """Keep the entries that pass all filters, such as "rig=cwru", "note!=load 2*" or "rpm=900,1500".

    Values are shell patterns in any letter case. `file` matches the file's name, with or without folders.
    """
    kept = list(entries)
    for text in filters:
        column, equals, values = (part.strip() for part in text.casefold().partition("="))
        wanted = not column.endswith("!")
        column = column.rstrip("! ")
        if not equals or column not in COLUMNS:
            raise InputError(
                f"cannot read {text!r}: expected COLUMN=VALUE or COLUMN!=VALUE, of {', '.join(COLUMNS)}"
            )
        patterns = [value.strip() for value in values.split(",")]
        if column == "file":
            patterns += [f"*/{pattern}" for pattern in patterns]
        matches = [any(fnmatchcase(_cell(entry, column), each) for each in patterns) for entry in kept]
        left = [entry for entry, match in zip(kept, matches, strict=True) if match == wanted]
        if not left or not any(matches):  # an exclusion that misses would leave test data in the training
            seen = ", ".join(sorted({repr(_cell(entry, column)) for entry in kept})[:8])
            problem = "leaves no recording" if any(matches) else "matches no recording"
            raise InputError(f"{text!r} {problem}: {column} is {seen}")
        kept = left
    return kept


def _cell(entry: Entry, column: str) -> str:
    if column == "file":
        return entry.path.as_posix().casefold()
    value = getattr(entry if hasattr(entry, column) else entry.hints, column)
    return f"{value:.10g}" if isinstance(value, float) else str(value or "").casefold()


def labelled(entries: Sequence[Entry]) -> list[Entry]:
    """Keep the entries with a label. Where none has one, their conditions serve as labels."""
    kept = [entry for entry in entries if entry.label] or [entry for entry in entries if entry.condition]
    if not kept:
        raise InputError("no recording has a label or a condition")
    return kept


def condition_of(entry: Entry) -> str:
    """Return the condition that is stated, or that a word of the label names. Any other is `abnormal`."""
    if entry.condition:
        return entry.condition
    words = entry.label.replace("-", " ").replace("_", " ").split()
    named = {condition_named(word) for word in words if word.casefold() != "or"} & {"healthy", *DAMAGED}
    if "healthy" in named and len(words) > 1:  # "pump healthy", but also "not ok"
        raise InputError(
            f"label {entry.label!r} may or may not mean healthy: name it healthy or healthy_2, "
            "or state its condition in an index"
        )
    return named.pop() if len(named) == 1 else "abnormal"


def load_clips(entries: Iterable[Entry]) -> list[Clip]:
    """Read recordings, cutting them at their gaps as the daemon would."""
    clips = []
    seen: dict[tuple[Path, object], str] = {}
    used = set()
    entries = list(entries)
    names = _short_names([entry.path for entry in entries])
    for entry, name in zip(entries, names, strict=True):
        label, key = entry.label or entry.condition, (entry.path.resolve(), entry.hints.channel)
        if key in seen:
            if seen[key] != label:
                raise InputError(f"{entry.path} is listed both as {seen[key]} and as {label}")
            continue  # a second copy could end up on the other side of a split
        seen[key] = label
        if name in used:
            name += f" {entry.hints.channel}"
        used.add(name)
        recording = open_recording(entry.path, entry.hints)
        for run in _runs(recording.frames()):
            samples = np.concatenate([frame.samples for frame in run], axis=1, dtype=np.float32)
            rpm = recording.rpm if run[0].rpm is None else run[0].rpm
            orders = entry.orders or recording.orders
            clips.append(
                Clip(
                    name, label, condition_of(entry), samples, recording.rate_hz, rpm, recording.unit, orders
                )
            )
    return clips


def _short_names(paths: Sequence[Path]) -> list[str]:
    """Return the paths less the folders that they all share, since they are written into the model."""
    parts = [path.absolute().parts for path in paths]
    shared = 0
    while all(len(each) > shared + 1 and each[shared] == parts[0][shared] for each in parts) and parts:
        shared += 1
    return ["/".join(each[shared:]).encode(errors="replace").decode() for each in parts]


def _runs(frames: Iterable[Frame]) -> list[list[Frame]]:
    cutter = Cutter()
    runs: dict[int, list[Frame]] = {}
    for frame in frames:
        cutter.push(frame)
        runs.setdefault(cutter.breaks.total(), []).append(frame)
    return list(runs.values())
