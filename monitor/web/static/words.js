// How conditions, numbers and times are put to the reader.

import { href } from "./address.js";
import { h } from "./dom.js";

export const STANDINGS = {
  critical: "Critical",
  warning: "Warning",
  blind: "No signal",
  unknown: "Unknown",
  healthy: "Healthy",
  stopped: "Stopped",
};

// What can be found when an alarm is closed, and what follows from it.
export const FOUND = {
  confirmed: ["The fault was there, and has been repaired"],
  other_fault: ["Another fault was found, and has been repaired"],
  nothing: ["Nothing was found", "It alarms again if it grows."],
  normal_running: ["This is normal running", "The levels are learnt. Fault lines are not, and alarm again."],
};

const UTC_TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;

let skewMs = 0; // ages are reckoned on the daemon's clock, in case this device's is off

export function setClock(daemonTime) {
  skewMs = Date.parse(daemonTime) - Date.now();
}

export function nowS() {
  return (Date.now() + skewMs) / 1000;
}

export function title(word) {
  return sentence(word.replaceAll("_", " "));
}

// One of the daemon's sentences, with its times in the reader's zone.
export function sentence(text) {
  return (text.charAt(0).toUpperCase() + text.slice(1)).replace(UTC_TIME, (time) => moment(time));
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function shape(standing) {
  return h("svg.shape", { class: standing, "aria-hidden": true }, h("use", { href: `#${standing}` }));
}

export function badge(standing) {
  return h("span.badge", { class: standing }, shape(standing), STANDINGS[standing]);
}

// `view` is "machine" or "sensor".
export function link(view, name) {
  return h("a.name", { href: href(view, name) }, name);
}

export function dotted(...parts) {
  return parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
}

export function criticality(machine) {
  return machine.criticality !== "normal" && `${machine.criticality} criticality`;
}

export function amount(value, unit = "") {
  if (value == null) return "–";
  return `${Math.abs(value) >= 99.95 ? value.toFixed(0) : value.toPrecision(3)} ${unit}`.trim();
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function bar(share, label) {
  return h("span.bar", null, h("progress", { max: 1, value: share, "aria-label": label }), percent(share));
}

export function moment(time, timeStyle = "short") {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
}

export function day(time) {
  return new Date(time).toLocaleDateString(undefined, { day: "numeric", month: "short" });
}

// Seconds since 1970, as the API and the address take them.
export function iso(time_s) {
  return new Date(1000 * Math.round(time_s)).toISOString().replace(".000", "");
}

export function ago(time) {
  if (!time) return "never";
  const seconds = nowS() - Date.parse(time) / 1000;
  const [size, unit] =
    seconds >= 172800
      ? [86400, "days"]
      : seconds >= 7200
        ? [3600, "h"]
        : seconds >= 120
          ? [60, "min"]
          : [1, "s"];
  return h(
    "time",
    { datetime: time, title: moment(time) },
    seconds < 5 ? "now" : `${Math.floor(seconds / size)} ${unit} ago`,
  );
}
