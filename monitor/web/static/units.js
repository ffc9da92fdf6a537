// The reader's units and scale. The address holds them, and this browser remembers the latest choice.

import { amend, here } from "./address.js";
import { amount } from "./words.js";

const MM_PER_INCH = 25.4;

// The first choice of each is its default.
export const SETTINGS = {
  frequency: { hz: "Hz", cpm: "CPM", orders: "Orders" },
  velocity: { mm: "mm/s", in: "in/s" },
  scale: { linear: "Linear", log: "Log" },
};

export function setting(name) {
  const choices = Object.keys(SETTINGS[name]);
  return [here().query[name], localStorage.getItem(name), ...choices].find((each) => choices.includes(each));
}

export function choose(name, choice) {
  localStorage.setItem(name, choice);
  amend({ [name]: choice });
}

// The unit in which to show what the daemon gives in `unit`, and the factor that leads there.
export function shownAs(unit) {
  return unit === "mm/s" && setting("velocity") === "in" ? ["in/s", 1 / MM_PER_INCH] : [unit ?? "", 1];
}

export function measure(value, unit) {
  const [name, factor] = shownAs(unit);
  return amount(value == null ? null : value * factor, name);
}

// How frequencies are shown at a shaft speed. Orders need one.
export function frequencyScale(rpm) {
  const name = setting("frequency") === "orders" && !rpm ? "hz" : setting("frequency");
  const [perHz, suffix] = { hz: [1, " Hz"], cpm: [60, " CPM"], orders: [60 / rpm, "×"] }[name];
  const text = (hz) =>
    (name === "cpm" ? `${Math.round(60 * hz)} CPM` : `${hz.toFixed(1)} Hz`) +
    (rpm ? ` (${((60 * hz) / rpm).toFixed(2)} × shaft)` : "");
  return { name, perHz, suffix, text };
}
