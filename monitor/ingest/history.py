"""What a machine's speed, load or run state was at an earlier time. Times are in seconds since 1970.

When a history is full, older values that lie close together are kept as one. If that is not enough, those
that lasted the shortest for their age are given up, and a burst from such a time gets none.
"""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

UNHEARD = math.nan  # the value at a time that the history does not reach
LEAD_IN_S = 60.0  # a first value also holds for so long before it: drives report at least this often
MAX_SPANS = 2048  # 64 kB, and at most one change in two minutes for three days
THINNED_SPANS = MAX_SPANS * 3 // 4
EXACT_SPANS = MAX_SPANS // 8  # the newest, which are not thinned
MAX_OUTAGES = 1000


class Outages:
    """The times at which there was no broker. The first is all that came before the start."""

    def __init__(self, now_s: float) -> None:
        self._bounds_s = [-math.inf, now_s]  # the beginning and end of each
        self.ended_s = now_s  # the latest one's end, which is infinite while it lasts

    def begin(self, since_s: float) -> None:
        """Note that nothing has been heard since then."""
        if self.ended_s < math.inf:
            self._bounds_s += [max(since_s, self.ended_s), math.inf]
            self.ended_s = math.inf
            del self._bounds_s[1 : -2 * MAX_OUTAGES + 1]  # the oldest become one

    def end(self, now_s: float) -> None:
        """Note that messages come again."""
        if self.ended_s == math.inf:
            self.ended_s = self._bounds_s[-1] = max(now_s, self._bounds_s[-2])

    def covers(self, time_s: float) -> bool:
        """Whether that time lies in one."""
        return bisect_left(self._bounds_s, time_s) % 2 == 1

    def begins_between(self, first_s: float, second_s: float) -> bool:
        """Whether one began between the two times, so that a change may have been missed."""
        first, second = bisect_left(self._bounds_s, first_s), bisect_left(self._bounds_s, second_s)
        return (first + 1) // 2 != (second + 1) // 2


class _Span(NamedTuple):
    """Messages that follow one another and nearly agree. It holds until the next span, or until stale."""

    first_s: float
    last_s: float
    low: float  # UNHEARD, like `high`, where thinning has given the values up
    high: float

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2


class History:
    """It is bounded, and thinning never invents a value: what is kept is within `spread` / 2 of the truth."""

    def __init__(self, outages: Outages, since_s: float, stale_s: float, spread: float) -> None:
        self._outages, self._since_s, self._stale_s, self._spread = outages, since_s, stale_s, spread
        self._columns = [array("d") for _ in _Span._fields]
        self._firsts_s, self._lasts_s = self._columns[:2]

    def __len__(self) -> int:
        return len(self._firsts_s)

    def add(self, time_s: float, value: float) -> None:
        """Take a value that holds from that time on."""
        at, span = bisect_right(self._firsts_s, time_s), _Span(time_s, time_s, value, value)
        if at and time_s < self._lasts_s[at - 1]:  # later messages have spoken for that time
            return
        if at and self._join(self._span(at - 1), span, 0.0):
            self._lasts_s[at - 1] = time_s
            return
        for column, field in zip(self._columns, span, strict=True):
            column.insert(at, field)
        if len(self) > MAX_SPANS:
            self._thin()

    def rewind(self, now_s: float) -> None:
        """Forget what lies after the present, as it does when the system clock has been set back."""
        self._keep(
            span._replace(last_s=min(span.last_s, now_s)) for span in self._spans() if span.first_s <= now_s
        )

    def at(self, time_s: float) -> float | None:
        """Return the value at that time, None if the topic was silent, or `UNHEARD`."""
        after = bisect_right(self._firsts_s, time_s)
        deaf = time_s < self._since_s or self._outages.covers(time_s)
        last_s = self._lasts_s[after - 1] if after else -math.inf
        missed = deaf and time_s > last_s and self._outages.begins_between(last_s, time_s)
        if after and not missed and time_s <= last_s + self._stale_s:
            return self._span(after - 1).value
        if (deaf or not after) and after < len(self) and self._firsts_s[after] - time_s <= LEAD_IN_S:
            return self._span(after).value
        return UNHEARD if deaf else None

    def dump(self) -> list[list[float]]:
        """Return it for orjson, which writes `UNHEARD` as null."""
        return [column.tolist() for column in self._columns]

    def restore(self, columns: list[list[float | None]]) -> None:
        """Undo `dump`."""
        rows = zip(*columns, strict=True)
        self._keep(_Span(*(UNHEARD if field is None else float(field) for field in row)) for row in rows)

    def _span(self, index: int) -> _Span:
        return _Span(*[column[index] for column in self._columns])

    def _spans(self) -> list[_Span]:
        return list(map(_Span, *self._columns, strict=True))

    def _keep(self, spans: Iterable[_Span]) -> None:
        rows = list(spans)
        for number, column in enumerate(self._columns):
            column[:] = array("d", [row[number] for row in rows])

    def _join(self, one: _Span, other: _Span, spread: float) -> _Span | None:
        """Return two spans as one, if their values agree and nothing may have been missed between them."""
        if math.isnan(one.low) or math.isnan(other.low):
            return one._replace(last_s=other.last_s) if math.isnan(one.low) == math.isnan(other.low) else None
        low, high = min(one.low, other.low), max(one.high, other.high)
        if high - low > spread * min(abs(low), abs(high)) or other.first_s - one.last_s > self._stale_s:
            return None
        if self._outages.begins_between(one.last_s, other.first_s):
            return None
        return _Span(one.first_s, other.last_s, low, high)

    def _joined(self, spans: list[_Span], spread: float) -> Iterator[_Span]:
        held = spans[0]
        for span in spans[1:]:
            if (both := self._join(held, span, spread)) is None:
                yield held
            held = both or span
        yield held

    def _thin(self) -> None:
        """Join ever less alike spans. If that is not enough, give up those that are short for their age."""
        spans = self._spans()
        old, new = spans[:-EXACT_SPANS], spans[-EXACT_SPANS:]
        room = THINNED_SPANS - EXACT_SPANS
        for spread in (self._spread / 4, self._spread):
            if len(old) > room:
                old = list(self._joined(old, spread))
        now_s, share = new[-1].last_s, 1 / MAX_SPANS
        while len(old) > room:
            ends_s = [span.first_s for span in (*old[1:], new[0])]
            old = [
                span._replace(low=UNHEARD, high=UNHEARD)
                if end_s - span.first_s <= share * (now_s - span.first_s)
                else span
                for span, end_s in zip(old, ends_s, strict=True)
            ]
            old, share = list(self._joined(old, 0.0)), 2 * share
        self._keep(old + new)
