"""`bearingd evaluate`."""

import math
from pathlib import Path

import click
import orjson

from monitor.cli.machine_options import machine_options
from monitor.cli.recording_options import recording_options
from pipelines.diagnosis.setup import Setup
from pipelines.errors import InputError
from pipelines.evaluation.clips import split_in_time
from pipelines.evaluation.machine_faults import SOUND, name_faults, tally, tally_as_text
from pipelines.evaluation.report import as_dict, as_text
from pipelines.evaluation.scoreboard import board_as_text, read_conditions, scoreboard
from pipelines.evaluation.scoring import score
from pipelines.evaluation.selecting import labelled, load_clips, select
from pipelines.recordings.index import read_index
from pipelines.recordings.recording import Hints

where_option = click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Use only these rows, as in rig=cwru, rpm=900,1500 or 'note!=load 2*'. Repeat to narrow further.",
)


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@machine_options
@where_option
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="Use only this share at the end of each recording: what `train --split time` has held out.",
)
@click.option("--snr", type=click.FloatRange(-60, 120), metavar="DB", help="Add white noise at this SNR.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=1, help="Passes, each with fresh noise.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the noise.")
@click.option("--alone", is_flag=True, help="Judge each block without the evidence of the blocks before it.")
@click.option(
    "--beside",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CSV",
    help="Another tool's verdicts (columns file, condition), to show beside those of a general model.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@recording_options
def evaluate(
    data: Path,
    setup: Setup,
    where: tuple[str, ...],
    holdout: float,
    snr: float | None,
    repeats: int,
    seed: int,
    alone: bool,
    beside: tuple[Path, ...],
    as_json: bool,
    hints: Hints,
) -> None:
    """Score a model on DATA, a CSV index or a folder with one folder for each class.

    A general model, on whole recordings without added noise, is also scored by one verdict for each
    recording: with a wrong speed too, and beside a plain comb detector.

    An index with a column `fault` instead is scored by what each recording is called after four days of the
    healthy one at its speed and load.
    """
    if math.isnan(holdout + (snr or 0)):
        raise InputError("--holdout and --snr take numbers")
    index = read_index(data, hints)
    entries = select(index, where)
    if any(entry.fault for entry in entries) and not any(entry.label or entry.condition for entry in entries):
        if snr is not None or holdout < 1 or alone or beside or repeats > 1:
            raise InputError(
                "an index of machines' faults takes no --snr, --holdout, --repeats, --alone or --beside"
            )
        sound = [entry for entry in index if entry.fault == SOUND]
        named = name_faults([entry for entry in entries if entry.fault], sound, setup)
        click.echo(orjson.dumps({"faults": tally(named)}) if as_json else tally_as_text(named))
        return
    chosen = [entry for entry in entries if entry.label or entry.condition]
    if setup.model.card.kind == "site" or not chosen:
        chosen = labelled(entries)
    if left_out := len(entries) - len(chosen):
        click.echo(f"Left out {left_out} recordings that have no label.", err=True)
    whole = setup.model.card.kind == "general" and holdout == 1 and snr is None
    if beside and not whole:
        raise InputError(
            "--beside compares whole recordings: it needs a general model, no --snr and no --holdout"
        )
    others = {path.stem: read_conditions(path, data) for path in beside}
    clips = split_in_time(load_clips(chosen), holdout=holdout)[1]
    scores = score(clips, setup, snr_db=snr, repeats=repeats, seed=seed, alone=alone)
    board = scoreboard([entry for entry in chosen if entry.condition], setup, others) if whole else {}
    if as_json:
        click.echo(orjson.dumps(as_dict(scores) | {"recordings": board}))
    else:
        click.echo(as_text(scores) + (f"\n\n{board_as_text(board)}" if board else ""))
