"""Kills a loaded daemon and restarts its broker at random. From the checkout: python -m benchmarks.chaos

    python -m benchmarks.chaos --kills 200 --broker-restarts 50

It holds every alert that was heard against the store, and checks the store's integrity.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.support.chaos import chaos


@click.command()
@click.option("--kills", default=200, show_default=True)
@click.option("--broker-restarts", default=50, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(kills: int, broker_restarts: int, seed: int) -> None:
    """Exit with 1 if an alert was lost, out of order or raised anew, or the store is damaged."""
    with TemporaryDirectory() as folder:
        outcome = chaos(Path(folder), kills=kills, broker_restarts=broker_restarts, seed=seed)
    for failure in outcome.failures:
        click.echo(failure)
    click.echo(
        f"{kills} kills, {broker_restarts} broker restarts: {outcome.alerts} alerts stored, "
        f"{outcome.repeats} heard more than once, {len(outcome.failures)} failures"
    )
    sys.exit(bool(outcome.failures))


if __name__ == "__main__":
    main()
