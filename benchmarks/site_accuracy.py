"""The accuracy tables of docs/studies.md: python benchmarks/site_accuracy.py INDEX [--seeds N].

The models are of the default recipe, not the shipped file, which has no data held out. All records are
brought to 12 kHz and split before fresh noise is added. Each verdict rests on its own 2 s, and `unknown` is
wrong. Verdicts outnumber the signal: the same stretches are played again with other noise.

In time, ten records at 0 hp are trained on their first 60% and tested on the rest. For an unseen load, two
of 0, 1 and 2 hp are trained on and the third is tested, each in turn, and the healthy record is split in
time.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from pipelines.diagnosis.setup import Setup
from pipelines.evaluation.report import as_text
from pipelines.evaluation.scoring import score
from pipelines.evaluation.selecting import labelled, load_clips, select
from pipelines.models.loading import load_model
from pipelines.recordings.index import read_index
from pipelines.training.site import train_site
from pipelines.training.site_protocols import PURE_NOISE_DB, at_unseen_load, in_noise
from pipelines.training.site_recipe import Recipe


def show(title, results):
    print(f"\n{title}\n| SNR | Window | Verdict | Worst model | Verdicts | Unknown | Confidence | Right |")
    for snr_db, runs in results.items():
        accuracies = [run.verdicts.accuracy for run in runs]
        total = sum(run.verdicts.total for run in runs)
        unknown = sum(n for run in runs for (_, said), n in run.verdicts.counts.items() if said == "unknown")
        confidence, right = np.mean([pair for run in runs for pair in run.confidences] or [(0, 0)], axis=0)
        windows = np.mean([run.windows.accuracy for run in runs])
        print(
            f"| {snr_db} | {windows:.1%} | {np.mean(accuracies):.1%} | {min(accuracies):.1%} | {total} "
            f"| {unknown / total:.1%} | {confidence:.1%} | {right:.1%} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=Recipe().steps)
    options = parser.parse_args()
    recipe, seeds = Recipe(options.steps), range(options.seeds)
    entries = labelled(select(read_index(options.index), ["rig=cwru"]))
    healthy = load_clips(select(entries, ["label=healthy"]))
    loads = [load_clips(select(entries, ["rate_hz=12000", f"note=load {hp} hp*"])) for hp in range(3)]
    faulty_48k = load_clips(select(entries, ["rate_hz=48000", "label!=healthy"]))

    snrs_db = [None, -8, -12, -16, PURE_NOISE_DB]
    show("Split in time", in_noise(loads[0] + healthy, snrs_db, recipe, seeds=seeds, repeats=15))
    snrs_db = [None, 0, -8, -12]
    show("Unseen load", at_unseen_load(loads, healthy, snrs_db, recipe, seeds=seeds, repeats=2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "site.onnx"
        train_site([*healthy, *(clip for load in loads for clip in load)], path, recipe)
        print("\nThe faulty 48 kHz records, unseen\n" + as_text(score(faulty_48k, Setup(load_model(path)))))


if __name__ == "__main__":
    main()
