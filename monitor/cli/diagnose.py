"""`bearingd diagnose`."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import click
import orjson

from monitor.cli.machine_options import machine_options
from monitor.cli.outputs import PLOT_SUFFIXES, check_output, force_option
from monitor.cli.recording_options import recording_options
from pipelines.diagnosis.offline import final_verdict, verdicts
from pipelines.diagnosis.picture import Course, picture
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict
from pipelines.diagnosis.watch import Watch
from pipelines.errors import InputError
from pipelines.recordings.formats.npz import has_alarm
from pipelines.recordings.reading import expand, open_recording
from pipelines.recordings.recording import Hints, Recording
from pipelines.signals.frame import DATED_S

VALID_S = 30  # as for a streaming sensor
SHOWN_LIMITS = ("velocity", "early")  # the summary names the others, or they hold for every short file


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@machine_options
@recording_options
@click.option("--config", type=Path, metavar="FILE", help="The daemon's config, for --sensor.")
@click.option("--sensor", metavar="ID", help="Judge the files as this sensor of its machine.")
@click.option("--json", "as_json", is_flag=True, help="Print one verdict a line.")
@click.option(
    "--plot",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Draw the evidence: a .png, .svg or .pdf file, or a folder for several.",
)
@force_option
def diagnose(
    files: tuple[Path, ...],
    setup: Setup,
    hints: Hints,
    config: Path | None,
    sensor: str | None,
    as_json: bool,
    plot: Path | None,
    force: bool,
) -> None:
    """Give a verdict for each file, as a fresh daemon would. A bad file does not stop the others."""
    opener: Callable[[Path, Hints], Recording] = open_recording
    if config is not None or sensor is not None:
        from monitor.cli.as_sensor import as_sensor

        setup, opener = as_sensor(config, sensor)
    paths = expand(files)
    plot_paths = _plot_paths(paths, plot)
    for output in filter(None, plot_paths):
        check_output(output, PLOT_SUFFIXES, force=force, inputs=paths)
    failed = False
    for path, plot_path in zip(paths, plot_paths, strict=True):
        try:
            recording = opener(path, hints)
            verdict, own = _judge(path, recording, setup, plot_path)
        except InputError as error:
            click.echo(f"bearingd: {error}", err=True)
            failed = True
            continue
        name = click.format_filename(path)
        if as_json:
            now_s = time.time()
            if (verdict.measured_s or 0.0) < DATED_S:
                verdict = replace(verdict, measured_s=None)
            fields = verdict.as_dict(sensor or click.format_filename(path.stem), now_s, now_s + VALID_S)
            click.echo(orjson.dumps({"file": name} | fields))
        else:
            click.echo(_text(name, verdict))
            if own.model.card.kind == "general" and not own.bearings:
                click.echo("  Give --bearing NAME or --orders, as in --help.")
    sys.exit(2 if failed else 0)


def _judge(path: Path, recording: Recording, setup: Setup, plot: Path | None) -> tuple[Verdict, Setup]:
    course = Course()
    if has_alarm(path):
        from monitor.cli.exported import judge_exported

        verdict, setup = judge_exported(recording, setup)
        assert verdict.measurement is not None
        course.add(verdict.measurement.block, verdict)
    else:
        watch = Watch(setup := setup.or_orders(recording.orders))
        judged = verdicts(recording.frames(), setup, watch)
        verdict = final_verdict(judged if plot is None else course.follow(judged), watch)
    if plot is not None:
        from pipelines.plots.diagnosis import plot_diagnosis

        title = f"{click.format_filename(path.name)}: {verdict.condition}\n{verdict.summary}"
        plot_diagnosis(picture(verdict, setup), course, title, plot)
    return verdict, setup


def _plot_paths(paths: list[Path], plot: Path | None) -> list[Path | None]:
    if plot is None:
        return [None] * len(paths)
    try:
        if plot.suffix and not plot.is_dir():
            if len(paths) == 1:
                return [plot]
            raise InputError(
                f"--plot {plot} names one file, but there are {len(paths)} recordings: name a folder"
            )
        plot.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{plot}: {error.strerror}") from error
    clash = len({path.name for path in paths}) < len(paths)
    return [plot / f"{f'{number}-' * clash}{path.name}.png" for number, path in enumerate(paths, 1)]


def _text(name: str, verdict: Verdict) -> str:
    levels = verdict.levels
    notes = [
        verdict.label not in (verdict.condition, "healthy") and verdict.label,
        verdict.severity,
        verdict.condition != "unknown" and f"confidence {verdict.confidence:.2f}",
        (onset_s := verdict.evidence.get("onset_s")) and f"from {timedelta(seconds=round(onset_s))} on",
    ]
    readings = [
        levels.rms_g is not None and f"RMS {levels.rms_g:.3g} g, peak {levels.peak_g:.3g} g",
        levels.crest and f"crest {levels.crest:.1f}, kurtosis {levels.kurtosis:.1f}",
        levels.zone and f"velocity {levels.velocity_mm_s:.2g} mm/s (zone {levels.zone})",
        verdict.rpm and f"{verdict.rpm:.0f} rpm",
    ]
    noted, read = (", ".join(str(part) for part in parts if part) for parts in (notes, readings))
    lines = [f"{name}: {verdict.condition}" + f" ({noted})" * bool(noted), verdict.summary, read]
    lines[2:2] = [finding.summary for finding in verdict.findings[1:]]
    outlook = next((finding.outlook for finding in verdict.findings), None)
    lines += [outlook.words] if outlook and outlook.pace else []
    lines += [verdict.evidence.get("rests_on", "")]
    lines += [f"Not watched: {note}." for note in verdict.not_watched if note.startswith(SHOWN_LIMITS)]
    return "\n  ".join(filter(None, dict.fromkeys(lines)))
