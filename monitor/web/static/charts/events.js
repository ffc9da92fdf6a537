// What is marked on a trend: alarms, what people have done, and when a fault first showed.

import { get } from "../api.js";
import { sentence } from "../words.js";

const CLEARED = 50; // alarms
const FAINT = 0.2; // of evidence; a clearly healthy machine stays below it
const LAPSES = 3; // readings in a row without it, that part an earlier sign from this fault

// `scope` is {machine} or {sensor}.
export async function loadEvents(scope) {
  const [{ alarms }, { entries }] = await Promise.all([
    get(["alarms"], { ...scope, cleared: CLEARED }),
    get(["journal"], scope),
  ]);
  return { alarms: alarms.filter((alarm) => alarm.kind !== "silent"), entries };
}

// Returns them oldest first. Each has a time `at`, a short `label`, a `name`, `ofAlarm`, and a `sensor` if it is about one.
export function eventsOf({ alarms, entries }, tracks) {
  const seconds = (time) => Date.parse(time) / 1000;
  const ofAlarms = alarms.flatMap(({ sensor, title, kind, severity, raised, cleared }) => {
    const at = seconds(raised);
    const rows = tracks.find((track) => track.name === sensor)?.rows ?? [];
    const first_s = kind === "damage" && !cleared && firstSign(rows, at);
    return [
      first_s && { at: first_s, sensor, label: "First sign", name: `First sign: ${title}`, tone: "warning" },
      { at, sensor, label: "▲Alarm", name: `Alarm: ${title}`, tone: severity },
      cleared && { at: seconds(cleared), sensor, label: "Cleared", name: `Cleared: ${title}`, tone: "quiet" },
    ];
  });
  const ofPeople = entries.map(({ time_s, sensor, title, note }) => ({
    at: time_s,
    sensor,
    label: title.split(":")[0],
    name: note ? `${title}: ${note}` : sentence(title),
    tone: "text",
    ofAlarm: false,
  }));
  return [...ofAlarms.filter(Boolean).map((event) => ({ ...event, ofAlarm: true })), ...ofPeople].sort(
    (a, b) => a.at - b.at,
  );
}

// The time from which the evidence has hardly left off, up to an alarm.
function firstSign(rows, raised_s) {
  let [first_s, lapses] = [null, 0];
  for (const { time_s, damage } of rows.toReversed()) {
    if (time_s >= raised_s || damage == null) continue;
    if (damage >= FAINT) [first_s, lapses] = [time_s, 0];
    else if (++lapses === LAPSES) break;
  }
  return first_s;
}
