"""Durations and dates as people type them. What could mean two things is refused."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from pipelines.errors import InputError

_UNITS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|weeks?": 604_800,
}
_DAYS_AGO = {"tomorrow": -1, "today": 0, "yesterday": 1}
_DATES = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ("%Y %m", "%b %Y", "%B %Y")
_CLOCK = re.compile(r"(.*?)(?:[ ,t]+(\d\d?):(\d\d)(?::(\d\d))?)?", re.DOTALL)


def parse_duration_s(text: str) -> float:
    """Read "8h", "90 min", "1.5 Days" or "1d 12h"."""
    term = r"(\d{1,9}(?:\.\d+|,\d\d?)?) *([a-z]+) *"
    typed = text.strip().lower()
    terms = re.findall(term, typed) if re.fullmatch(f"(?:{term})+", typed) else []
    sizes_s = [
        float(count.replace(",", ".")) * size_s
        for count, unit in terms
        for spellings, size_s in _UNITS.items()
        if re.fullmatch(spellings, unit)
    ]
    if len(sizes_s) != len(terms) or not sum(sizes_s):
        raise InputError(f"cannot read the duration {text!r}: expected one such as 30m, 8h, 3d or 2w")
    return sum(sizes_s)


def parse_time(text: str, *, end: bool = False) -> str:
    """Return a time in ISO 8601, local unless it has a zone. With `end`, a day or a month means its end."""
    typed = text.strip().lower()
    try:
        with suppress(ValueError):
            if re.match(r"\d{4}-?\d\d-?\d\d[t ]", typed):
                return datetime.fromisoformat(typed.upper()).astimezone().isoformat()
        day, hour, minute, second = _CLOCK.fullmatch(typed).groups()  # type: ignore[union-attr]
        spans = _spans(day)
        if len(spans) > 1:
            raise InputError(
                f'{text!r} could be in either of two months: put the year first, as in "2027-01-05"'
            )
        ((start, after),) = spans
        if hour is not None:
            moment = start.replace(hour=int(hour), minute=int(minute), second=int(second or 0))
        else:
            moment = after - timedelta(microseconds=1) if end else start
        return moment.astimezone().isoformat()
    except InputError:
        raise
    except ValueError, OverflowError, OSError:
        raise InputError(
            f"cannot read the time {text!r}: expected a real date with its year, "
            'as in "2027-01-05 08:00" or "5 Jan 2027"'
        ) from None


def parse_past(text: str | None, *, end: bool = False) -> str | None:
    """Return the same, or for "30d" or "2 weeks ago" the time so long ago."""
    if text is None:
        return None
    with suppress(InputError, OverflowError):
        ago = timedelta(seconds=parse_duration_s(text.strip().lower().removesuffix(" ago")))
        return (datetime.now().astimezone() - ago).isoformat()
    return parse_time(text, end=end)


def _spans(day: str) -> set[tuple[datetime, datetime]]:
    """Return each day or month that a date could mean: its start, and that of the next."""
    if day in _DAYS_AGO:
        day = f"{datetime.now() - timedelta(days=_DAYS_AGO[day]):%Y-%m-%d}"
    words = re.sub(r"[\s,./-]+", " ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", day))
    spans = set()
    for form in (*_DATES, *_MONTHS):
        with suppress(ValueError):
            start = datetime.strptime(words, form)
            after = (
                (start + timedelta(days=31)).replace(day=1) if form in _MONTHS else start + timedelta(days=1)
            )
            if not ("." in day and form == "%m %d %Y"):  # where dots are used, the day comes first
                spans.add((start, after))
    return spans
