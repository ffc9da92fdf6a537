"""Sends a real daemon mutated messages. From the checkout: python -m benchmarks.mutations

    python -m benchmarks.mutations --messages 1000000

It fails on any error in the daemon, if a healthy sensor's verdicts differ from those of a run on its own, or
unless sent = received = processed + dropped.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.support.barrage import barrage


@click.command()
@click.option("--messages", default=1_000_000, show_default=True, help="Mutated ones.")
@click.option("--blocks", default=60, show_default=True, help="Of the healthy neighbour, 2 s each.")
@click.option("--seed", default=0, show_default=True)
def main(messages: int, blocks: int, seed: int) -> None:
    """Exit with 1 on an error, a changed verdict of the neighbour, or a message that is not accounted for."""
    with TemporaryDirectory() as folder:
        outcome = barrage(Path(folder), messages=messages, blocks=blocks, seed=seed)
    for failure in outcome.failures:
        click.echo(failure)
    click.echo(
        f"{outcome.sent} sent, {messages} of them mutated: {outcome.received} received, {outcome.processed} "
        f"processed, {sum(outcome.dropped.values())} dropped, {len(outcome.failures)} failures"
    )
    click.echo(", ".join(f"{reason} {count}" for reason, count in sorted(outcome.dropped.items())))
    sys.exit(bool(outcome.failures))


if __name__ == "__main__":
    main()
