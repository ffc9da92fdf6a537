// The table of machines, or of one machine's sensors.

import { h } from "../dom.js";
import { measure } from "../units.js";
import { STANDINGS, ago, amount, badge, bar, sentence, title } from "../words.js";
import { alarmLine } from "./alarm.js";

const HEADINGS = ["Finding", "Damage evidence", "RMS", "Velocity", "Speed", "Seen"];
const SAME_SPEED = 1.05; // estimates of one shaft's speed lie within this ratio

export function table(subject, rows) {
  const headings = ["State", subject, ...HEADINGS].map((text) => h("th", { scope: "col" }, text));
  return h("table.fleet", null, h("thead", null, h("tr", null, headings)), h("tbody", null, rows));
}

// One row for some sensors, worst first. Each reading is the highest of theirs, and `who` starts with the row's link.
export function row(key, who, sensors, { alarms = [], findings = [], action } = {}) {
  const [worst] = sensors;
  const highest = (name, among = sensors) =>
    among.filter((each) => each[name] != null).sort((a, b) => b[name] - a[name])[0];
  const damage = highest("damage", sensors.filter(hasJudgedBearing))?.damage;
  // Impacts that fit no stated bearing are a finding of which the model knows nothing.
  const evidence = damage >= 0.5 || !sensors.some((each) => each.findings.length) ? damage : null;
  const shaken = highest("velocity_mm_s");
  const cell = (label, ...content) => h("td.number", { "data-label": label }, content);
  return h(
    "tr",
    { key, class: `${worst.standing} ${sensors.every((each) => each.stale) ? "old" : ""}`, onClick: open },
    h("td.state", null, badge(worst.standing)),
    h("td.who", null, who),
    h(
      "td.finding",
      null,
      action && h("p.action", null, action),
      alarms.map((alarm) => alarmLine(alarm, findings)),
      latest(worst, sensors.length > 1),
    ),
    h(
      "td.evidence",
      { "data-label": "Damage evidence" },
      evidence == null ? "–" : bar(evidence, "Evidence of damage"),
    ),
    cell("RMS", amount(highest("rms_g")?.rms_g, "g")),
    cell(
      "Velocity",
      measure(shaken?.velocity_mm_s, "mm/s"),
      shaken?.zone && h("small", null, `zone ${shaken.zone}`),
    ),
    cell("Speed", speeds(sensors)),
    cell("Seen", ago(sensors.map((each) => each.last_seen ?? "").sort()[0])),
  );
}

function hasJudgedBearing(sensor) {
  return Object.keys(sensor.scores).length > 0 && !sensor.stale;
}

// What a sensor last said, unless one of its alarms says that already.
function latest(sensor, named) {
  const name = named && `${sensor.sensor}: `;
  if (sensor.stale) return h("small", { key: "latest" }, name, sensor.stale);
  if (sensor.alarms.some((alarm) => alarm.condition === sensor.condition)) return null;
  const condition = title(sensor.condition);
  return h(
    "div",
    { key: "latest" },
    condition !== STANDINGS[sensor.standing] && !sensor.alarms.length && h("strong", null, condition),
    h(
      "small",
      null,
      sensor.standing !== "healthy" && name,
      sensor.alarms.length > 0 && "Latest reading: ",
      sentence(sensor.summary),
    ),
  );
}

function speeds(sensors) {
  const known = sensors.map((each) => each.rpm).filter((rpm) => rpm != null);
  if (!known.length) return amount(null);
  const [low, high] = [Math.min(...known), Math.max(...known)].map(Math.round);
  return `${high > SAME_SPEED * low ? `${low}–` : ""}${high} rpm`;
}

function open({ target, currentTarget }) {
  if (!target.closest("a, button") && getSelection().isCollapsed) currentTarget.querySelector("a").click();
}
