"""What is said of a finding's future: its stage, how fast it grows, and when it may be critical."""

from typing import Any, Literal, NamedTuple

Stage = Literal["early", "developing", "advanced"]
Pace = Literal["doubling", "rising unevenly", "rising slightly", "not growing", "falling"]

_UNITS = (("month", 2_629_800.0, 3), ("day", 86_400.0, 2), ("hour", 3600.0, 2), ("minute", 60.0, 0))


class Forecast(NamedTuple):
    """Seconds until a finding is critical."""

    earliest_s: float
    likely_s: float
    latest_s: float

    @property
    def sentence(self) -> str:
        """Such as "Critical in 4 to 30 days, most likely 11"."""
        earliest, likely, latest = map(duration_words, self)
        if (unit := latest.split()[1]) == earliest.split()[1]:
            earliest, likely = (words.removesuffix(f" {unit}") for words in (earliest, likely))
        return f"Critical in {earliest} to {latest}, most likely {likely}."


class Outlook(NamedTuple):
    """As of one reading."""

    stage: Stage
    measured_s: float
    over_db: float  # its level over critical
    pace: Pace | None = None  # None until there are enough readings
    doubling_s: float | None = None  # while it grows steadily
    forecast: Forecast | None = None
    level: tuple[str, float] | None = None  # the name and value of the level that shows it best

    @classmethod
    def restored(cls, stored: list[Any]) -> Outlook:
        """Read its fields as JSON holds them."""
        plain = cls(*stored)
        return plain._replace(
            forecast=plain.forecast and Forecast(*plain.forecast),
            level=plain.level and (plain.level[0], plain.level[1]),
        )

    @property
    def growth(self) -> str | None:
        """Its pace in words, such as "doubling every 9 days"."""
        return self.pace if self.doubling_s is None else f"doubling every {duration_words(self.doubling_s)}"

    @property
    def words(self) -> str:
        """Its stage, its growth and its forecast."""
        now = ", ".join(filter(None, (f"{self.stage.capitalize()} stage", self.growth)))
        return f"{now}. {self.forecast.sentence}" if self.forecast else f"{now}."

    @property
    def critical_level(self) -> float | None:
        """What `level` will read when it is critical, if all levels go on growing alike."""
        return self.level and float(f"{self.level[1] * 10 ** (max(-self.over_db, 0) / 20):.3g}")

    def as_dict(self) -> dict[str, Any]:
        """Return the published form."""
        course = None
        if self.forecast and self.level:
            course = {"level": self.level[0], "now": self.level[1], "critical": self.critical_level}
        return {
            "stage": self.stage,
            "growth": self.growth,
            "doubling_s": self.doubling_s,
            "forecast": self.forecast and self.forecast._asdict(),
            "outlook": self.forecast and self.forecast.sentence,
            "course": course,
        }


def stage_of(severity: str, *, slight: bool = False) -> Stage:
    """A `slight` fault shows by its lines, and has hardly moved the levels."""
    return "advanced" if severity == "critical" else "early" if slight else "developing"


def duration_words(duration_s: float) -> str:
    """Return it in whole minutes, hours, days or months."""
    name, size_s = next((name, size_s) for name, size_s, least in _UNITS if duration_s >= least * size_s)
    count = max(round(duration_s / size_s), 1)
    return f"{count} {name}{'s' * (count != 1)}"
