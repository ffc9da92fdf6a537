"""From blocks to verdicts. The daemon, `diagnose` and `evaluate` all come through `judge`."""

from collections.abc import Sequence
from functools import cache

from pipelines.detectors.observations import Observations
from pipelines.diagnosis.decision import decide
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict
from pipelines.diagnosis.watch import Watch
from pipelines.measuring.measurement import AxisMeasurement, Measurement, Row, measure_rows
from pipelines.models.model import Assessment
from pipelines.signals.block import Block

BATCH_SAMPLES = 800_000  # a batch has a fixed cost of about 30 windows; larger ones only take memory
LANES = 4  # rows that scipy transforms at once; each row left over costs nearly as much as those
KEPT_BYTES = 32 << 20  # above all the arrays of one batch


def judge(jobs: Sequence[tuple[Watch, Block]]) -> list[Verdict]:
    """Return a verdict for each block. One sensor's blocks must be in order; sensors may be mixed."""
    return [conclude(*each) for each in examine(jobs)]


def examine(
    jobs: Sequence[tuple[Watch, Block]],
) -> list[tuple[Watch, Measurement, list[tuple[Assessment, ...]]]]:
    """Do the array work, in batches. It adds to no evidence, so after a failure it can be done again."""
    _keep_freed_memory()
    groups: dict[tuple[int, float, int], list[tuple[int, Setup, Row]]] = {}
    for number, (watch, block) in enumerate(jobs):
        setup = watch.setup
        fault_hz = setup.model.envelope_hz(block.rpm, setup.bearings)
        group = groups.setdefault((id(setup.model), block.rate_hz, block.samples.shape[1]), [])
        group += [
            (number, setup, Row(block, n, axis.denoiser, fault_hz))
            for n, axis in enumerate(watch.axes(block))
        ]
    measured: list[list[AxisMeasurement]] = [[] for _ in jobs]
    assessed: list[list[tuple[Assessment, ...]]] = [[] for _ in jobs]
    for (_, _, length), group in groups.items():
        size = batch_rows(length)
        for start in range(0, len(group), size):
            numbers, setups, rows = zip(*group[start : start + size], strict=True)
            axes, batch = measure_rows(rows)
            assessments = setups[0].model.assess(batch, [setup.bearings for setup in setups])
            for number, axis, its_assessments in zip(numbers, axes, assessments, strict=True):
                measured[number].append(axis)
                assessed[number].append(its_assessments)
    return [
        (watch, Measurement(block, tuple(axes)), assessments)
        for (watch, block), axes, assessments in zip(jobs, measured, assessed, strict=True)
    ]


def conclude(
    watch: Watch, measurement: Measurement, assessments: Sequence[tuple[Assessment, ...]]
) -> Verdict:
    """Return the verdict on one block that has been examined."""
    seen = [Observations(measurement, index, bearings) for index, bearings in enumerate(assessments)]
    return decide(watch, watch.axes(measurement.block), measurement, seen)


def batch_rows(length: int) -> int:
    """Return how many rows of this length are best judged together."""
    return max(LANES * round(BATCH_SAMPLES / length / LANES), 1)


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from handing each batch's arrays back to the kernel, which costs a quarter of the time.

    It keeps twice the largest block that has been freed, of up to 32 MiB (mallopt(3), M_MMAP_THRESHOLD).
    This block is never touched, so it takes no memory.
    """
    bytes(KEPT_BYTES // 2)
