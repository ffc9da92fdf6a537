"""Finds machines, sensors and alarms by the words that the page shows of them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from monitor.alarms.alarm import FOUND_WORDS, Alarm, Event
from monitor.alarms.journal import JournalEntry
from monitor.facade.ranking import Standing
from monitor.facade.titles import entry_title, title_of
from monitor.facade.views import SensorView

Words = Iterable[str | None]


def matches(query: str, words: Words) -> bool:
    """Whether each word of the query is in one of `words`, whatever their case, accents and hyphens."""
    if not query:
        return True
    text = "\n".join(_folded(word) for word in words if word)
    return all(_folded(term) in text for term in query.split())


def sensor_words(view: SensorView, standing: Standing) -> Words:
    """Yield what a sensor is found by. Sentences are left out: their numbers would match any name's."""
    yield from (view.name, view.site, view.machine, view.verdict.condition, *view.bearings)
    yield from (standing, "no signal" if standing == "blind" else None)
    for alarm in view.alarms:
        yield from alarm_words(alarm, view)


def alarm_words(alarm: Alarm, view: SensorView | None) -> Words:
    """Yield what an alarm is found by."""
    yield from (alarm.sensor, alarm.machine, alarm.component, title_of(alarm), alarm.note)
    yield from (alarm.kind, alarm.condition, alarm.severity, alarm.state)
    yield from (alarm.work_order, alarm.found and FOUND_WORDS[alarm.found])
    if view is not None:
        yield from (view.site, view.machine)


def history_words(told: Event | JournalEntry, views: Mapping[str, SensorView]) -> Words:
    """Yield what a line of the history is found by."""
    if isinstance(told, JournalEntry):
        yield from (told.machine, told.sensor, told.kind, entry_title(told), told.note, told.work_order)
    else:
        yield told.name
        yield from alarm_words(replace(told.alarm, note=told.note), views.get(told.alarm.sensor))


@lru_cache(maxsize=1 << 15)
def _folded(text: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[\s_-]+", " ", bare)
