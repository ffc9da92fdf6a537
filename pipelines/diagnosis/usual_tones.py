"""How strong each tone usually is on one axis, in one operating state."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pipelines.measuring.tones import OTHER, Tone

ENOUGH = 24  # readings, which a state that was mature before it had any tones still takes in


@dataclass(slots=True)
class UsualTones:
    """Levels are by `Tone.key`, in the baseline's calibration."""

    description: str = ""  # of the machine: under another, the same lines are other tones
    count: int = 0
    highest: dict[str, float] = field(default_factory=dict)  # that two readings in a row have reached
    latest: dict[str, float] = field(default_factory=dict)

    def learn(self, tones: Iterable[Tone], gain: float, *, mature: bool) -> None:
        """Take in a reading that showed nothing wrong. `gain` brings it to the baseline's calibration."""
        if mature and self.count >= ENOUGH:
            self.latest = {}
            return
        now = {tone.key: float(f"{tone.at_most * gain:.3g}") for tone in tones if tone.kind != OTHER}
        for key in now.keys() & self.latest.keys():
            self.highest[key] = max(self.highest.get(key, 0.0), min(now[key], self.latest[key]))
        self.count, self.latest = self.count + 1, now
