"""The plant's report and an alarm's work order: each one HTML file that loads and runs nothing."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from monitor.alarms.alarm import FOUND_WORDS, Alarm, Event
from monitor.alarms.journal import JournalEntry
from monitor.facade.protocol import Facade
from monitor.facade.ranking import BLINDING, MachineView, ranked_machines, staleness_of, standing_of
from monitor.facade.titles import action_of, entry_title, title_of
from monitor.facade.views import SensorView
from monitor.report import charts
from monitor.report.cases import case_of
from monitor.report.clock import WallClock
from monitor.report.tally import WARNED_S, tally
from monitor.store.history import Subject
from pipelines.diagnosis.outlook import duration_words

if TYPE_CHECKING:
    from jinja2 import Environment

FIRST_VISITS = 5  # a week's work
MOST_CHARTED = 100  # machines: about 3 MB, and as many pages as anyone would print


async def plant_report(facade: Facade, since_s: float, clock: WallClock) -> str:
    """Return the report on the time from `since_s` until now."""
    now_s, status, views = time.time(), await facade.status(), await facade.sensors()
    machines, journal = ranked_machines(views, now_s), await facade.journal()
    alarms = [alarm for view in views for alarm in view.alarms] + await facade.cleared(
        since_s=since_s - WARNED_S
    )
    needy = [machine for machine in machines if any(alarm.kind not in BLINDING for alarm in machine.alarms)]
    entries, sections = [entry for entry in journal if entry.time_s >= since_s], []
    for machine in needy[:MOST_CHARTED]:
        its = _entries_of(machine, journal)
        cases = [
            await case_of(facade, alarm, view, its, since_s, clock)
            for alarm, view in machine.concerns
            if alarm.kind not in BLINDING
        ]
        sections.append((machine, cases, [entry for entry in its if entry.time_s >= since_s]))
    in_period = sorted((a for a in alarms if (a.cleared_s or now_s) >= since_s), key=lambda a: -a.raised_s)
    return await _render(
        "report.html",
        clock,
        status=status,
        since_s=since_s,
        machines=machines,
        sensors=len(views),
        standings=Counter(machine.standing for machine in machines),
        first=needy[:FIRST_VISITS],
        later=needy[FIRST_VISITS:],
        tally=tally(alarms, journal, since_s),
        changed=[a for a in in_period if a.kind not in BLINDING and (a.cleared_s or a.raised_s) >= since_s],
        work=[entry for entry in entries[::-1] if entry.kind != "closed"],
        sections=sections,
        unjudged=_by_reason(_unjudged(machines, now_s)),
        outages=_outages((a for a in in_period if a.kind in BLINDING), since_s, now_s),
        limits=_by_reason((view, limit) for view in views for limit in view.verdict.not_watched),
    )


async def work_order(facade: Facade, alarm_id: str, clock: WallClock) -> str:
    """Return the sheet that a fitter takes to the machine."""
    alarm = await facade.alarm(alarm_id)
    view = next((view for view in await facade.sensors() if view.name == alarm.sensor), None)
    journal = await facade.journal(Subject((alarm.sensor,), alarm.machine))
    case = await case_of(facade, alarm, view, journal, alarm.raised_s, clock)
    events = [told for _, told in await facade.history(alarm_id=alarm_id) if isinstance(told, Event)]
    return await _render("work_order.html", clock, case=case, alarm=alarm, view=view, events=events[::-1])


def _entries_of(machine: MachineView, journal: Sequence[JournalEntry]) -> list[JournalEntry]:
    names = {view.name for view in machine.sensors}
    return [e for e in journal if e.sensor in names or (machine.declared and e.machine == machine.name)]


def _unjudged(machines: Sequence[MachineView], now_s: float) -> Iterable[tuple[SensorView, str]]:
    for view in (view for machine in machines for view in machine.sensors):
        faults = [alarm.summary for alarm in view.alarms if alarm.kind in BLINDING]
        why = staleness_of(view, now_s) or " ".join(faults)
        if why or standing_of(view, now_s) in ("blind", "unknown"):
            yield view, why or view.verdict.summary


def _outages(alarms: Iterable[Alarm], since_s: float, now_s: float) -> list[tuple[str, str, int, float]]:
    """Return each sensor and title with the count and the total time of such alarms, the longest first."""
    spans_s = defaultdict(list)
    for alarm in alarms:
        spans_s[alarm.sensor, title_of(alarm)].append(
            (alarm.cleared_s or now_s) - max(alarm.raised_s, since_s)
        )
    return sorted(((*key, len(each), sum(each)) for key, each in spans_s.items()), key=lambda row: -row[3])


def _by_reason(reasons: Iterable[tuple[SensorView, str]]) -> dict[str, list[str]]:
    sensors = defaultdict(list)
    for view, reason in reasons:
        sensors[reason].append(view.name)
    return sensors


async def _render(name: str, clock: WallClock, **values: Any) -> str:
    return await asyncio.to_thread(
        lambda: _environment().get_template(name).render(clock=clock, now_s=time.time(), **values)
    )


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("monitor.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        title_of=title_of, entry_title=entry_title, action=action_of, duration=duration_words
    )
    environment.globals.update(FOUND_WORDS=FOUND_WORDS, margins=charts)
    return environment
