// One machine: its alarms, its drive train, and its sensors with their trends.

import { href } from "../address.js";
import { absent, get, keeping } from "../api.js";
import { loadEvents } from "../charts/events.js";
import { loadSignals, timeOf } from "../charts/signal.js";
import { Trend, loadTrack } from "../charts/trend.js";
import { h } from "../dom.js";
import { actionButton } from "../parts/actions.js";
import { alarmCard } from "../parts/alarm.js";
import { exportButton } from "../parts/downloads.js";
import { historyCard, loadHistory } from "../parts/history.js";
import { heading, notFound, notWatched } from "../parts/subject.js";
import { row, table } from "../parts/table.js";
import { driveTrain } from "../parts/train.js";
import { counted, criticality, link } from "../words.js";

const TRENDS_EVERY_MS = 10_000;

export const title = ({ name }) => name;

export async function load({ name, query }, earlier) {
  const machine = await get(["machines", name]).catch(absent);
  if (!machine) return { history: await loadHistory({ machine: name }, query).catch(absent) };
  const kept = {};
  const keep = keeping(kept, earlier?.kept);
  const sensors = machine.sensors.toSorted((a, b) => a.sensor.localeCompare(b.sensor));
  const readings = sensors.map(({ sensor, time }) => [
    sensor,
    Math.floor(Date.parse(time) / TRENDS_EVERY_MS),
  ]);
  const [train, tracks, events, history] = await Promise.all([
    keep("train", readings, () => get(["machines", name, "train"])),
    keep("tracks", [readings, query.span], () =>
      Promise.all(sensors.map((each) => loadTrack(each.sensor, query))),
    ),
    loadEvents({ machine: name }),
    loadHistory({ machine: name }, query),
  ]);
  return { machine, train, tracks, events, history, kept };
}

export function View({ name, query, machine, train, tracks, events, history }) {
  if (!machine) return notFound("machine", name, history && historyCard(history, query));
  const { site, standing, sensors, alarms, findings } = machine;
  const onPick = async (time_s, event) => {
    const sensor = event?.sensor ?? sensors[0].sensor;
    const time = timeOf(await loadSignals(sensor), time_s, Boolean(event));
    location.hash = href("sensor", sensor, { time });
  };
  const facts = [site, criticality(machine), counted(sensors.length, "sensor")];
  return h(
    "div.stack",
    null,
    heading(
      name,
      standing,
      facts,
      ["log", "repaired"].map((action) => actionButton(action, alarms, { owner: ["machines", name] })),
      exportButton({ machine: name }),
    ),
    alarms.map((alarm) => alarmCard(alarm, findings)),
    driveTrain(train, machine),
    h(Trend, { key: "trend", query, tracks, events, findings, onPick }),
    h("section.card.flush", { key: "sensors" }, table("Sensor", sensors.map(sensorRow))),
    notWatched(sensors),
    historyCard(history, query),
  );
}

function sensorRow(sensor) {
  const who = [link("sensor", sensor.sensor), h("small", null, sensor.bearings.join(", "))];
  return row(sensor.sensor, who, [{ ...sensor, alarms: [] }]);
}
