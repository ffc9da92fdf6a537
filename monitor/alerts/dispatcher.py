"""Where events become alerts: each is stored first, and then sent on every channel until it is taken."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress

import orjson

from monitor.alarms.alarm import UNSENT, Event
from monitor.alerts.notifications import Recipient
from monitor.alerts.numbers import EventNumbers
from monitor.alerts.outbox import Outbox
from monitor.config.notify import NotifyConfig
from monitor.facade.views import Counters
from monitor.health import Health
from monitor.mqtt.connection import MAX_IN_FLIGHT, Connection
from monitor.store.rows import Stored
from monitor.store.store import Store
from monitor.supervision import Supervisor

DISK_PATIENCE_S = 5.0  # after this, an alert is sent although the disk has not answered

log = logging.getLogger(__name__)


class AlertDispatcher:
    """A channel that is down holds up no other."""

    def __init__(
        self,
        connection: Connection,
        store: Store,
        numbers: EventNumbers,
        tasks: Supervisor,
        counters: Counters,
        health: Health,
    ) -> None:
        self._connection, self._store, self._tasks = connection, store, tasks
        self._counters, self._health = counters, health
        self._broker = Outbox("broker", self._publish, store, health, window=MAX_IN_FLIGHT)
        self._people: dict[str, Outbox] = {}
        self._only_critical = False
        self._numbers = numbers
        self._unstored: list[tuple[int, Event, list[Outbox]]] = []
        self._announced = asyncio.Event()

    @property
    def waiting(self) -> int:
        """The alerts that the broker has not yet taken."""
        return len(self._broker) + len(self._unstored)

    def start(self, config: NotifyConfig, stored: Stored) -> None:
        """Begin with the alerts that the last daemon left unsent."""
        self.configure(config)
        self._numbers.last = stored.last_seq
        outboxes = {self._broker.name: self._broker, **self._people}
        for channel, seq, event in stored.outbox:
            if channel in outboxes:
                outboxes[channel].put(seq, event)
        self._tasks.start("alerts", self._run)
        self._tasks.start("outbox", self._broker.run)

    def configure(self, config: NotifyConfig) -> None:
        """Take a new list of recipients. Those that stay keep what they are owed."""
        self._only_critical = config.min_severity == "critical"
        recipients = {r.name: r for r in (Recipient(url, self._health) for url in config.urls)}
        for name in self._people.keys() - recipients.keys():
            self._people.pop(name).abandon()
            self._tasks.cancel(name)
            self._health.recover(name)
        for name in recipients.keys() - self._people.keys():
            self._people[name] = Outbox(name, recipients[name].send, self._store, self._health)
            self._tasks.start(name, self._people[name].run)

    def announce(self, events: Iterable[Event]) -> None:
        """Store and send events."""
        for event in events:
            alarm, outboxes = event.alarm, [self._broker]
            if alarm.severity == "critical" or event.name == "eased" or not self._only_critical:
                outboxes += self._people.values()
            if event.name in UNSENT:
                outboxes = []
            if event.name != "checked":  # that has only a likeness of the alarm, which has ended
                self._store.changes.alarms[alarm.id] = alarm
            seq = self._numbers.take()
            self._store.changes.events.append((seq, event, [outbox.name for outbox in outboxes]))
            self._unstored.append((seq, event, outboxes))
            self._announced.set()
            self._counters.alerts[event.name] += 1
            level = logging.WARNING if event.name in ("raised", "escalated") else logging.INFO
            log.log(
                level,
                "%s: alarm %s %s, %s: %s",
                alarm.sensor,
                alarm.id,
                event.name,
                alarm.severity,
                alarm.summary,
            )

    async def _run(self) -> None:
        while True:
            await self._announced.wait()
            self._announced.clear()
            count = len(self._unstored)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._store.flush(), DISK_PATIENCE_S)
            for seq, event, outboxes in self._unstored[:count]:
                for outbox in outboxes:
                    outbox.put(seq, event)
            del self._unstored[:count]

    async def _publish(self, event: Event) -> None:
        taken = asyncio.Event()
        self._connection.deliver(
            f"bearingd/alerts/{event.alarm.sensor}", orjson.dumps(event.as_dict()), taken.set
        )
        await taken.wait()
