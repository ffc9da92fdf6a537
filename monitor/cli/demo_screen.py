"""What the demo shows: a live table in a terminal, and elsewhere a line for each change."""

import time
from collections import deque
from typing import Self

from rich.console import Group
from rich.live import Live

from monitor.cli.tables import Record, machine_table, make_console, plain, sensors_of


class Screen:
    """Use it as `with`. The last table stays when it ends. Any thread may append to `alerts`."""

    def __init__(self, introduction: list[str], page_url: str, broker_url: str) -> None:
        self.alerts: deque[Record] = deque()
        self.began_s = time.monotonic()
        self._console = make_console()
        self._live = Live(console=self._console, auto_refresh=False)
        self._conditions: dict[str, str] = {}
        for line in introduction:
            self._console.print(plain(line))
        self._console.print(plain(f"The page: {page_url}/  (Ctrl-C stops)", "bold"))
        self._console.print(plain(f"The report: bearingd report -o report.html --url {page_url}"))
        self._console.print(plain(f"Metrics: {page_url}/metrics  Broker: {broker_url}"), end="\n\n")

    def begin(self, machines: list[Record]) -> None:
        """Say which machines need work already, and count the seconds from now."""
        for place, machine in enumerate((each for each in machines if each["action"]), 1):
            self._console.print(plain(f"{place}. {machine['name']}: {machine['why']} {machine['action']}."))
        self.began_s = time.monotonic()

    def show(self, machines: list[Record]) -> None:
        """Show the machines as they are now, and the alerts that have arrived."""
        for sensor in () if self._console.is_terminal else sensors_of(machines):
            name, condition = sensor["sensor"], sensor["condition"]
            if sensor["reporting"] and self._conditions.get(name) != condition:
                self._conditions[name] = condition
                self._say(f"{name}: {condition}. {sensor['summary']}")
        while self.alerts:
            alert = self.alerts.popleft()
            what = f"{alert['sensor']}: {alert['condition']}, {alert['severity']}"
            if alert["machine"]:
                what += f", on {alert['machine']}"
            self._say(f"ALERT {alert['event']} for {what}. {alert['summary']}", "bold yellow")
        self._live.update(Group("", machine_table(machines, seen=False)), refresh=True)

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(plain(f"{time.monotonic() - self.began_s:4.0f} s  {text}", style))

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()
        if not self._console.is_terminal:
            self._console.line()
