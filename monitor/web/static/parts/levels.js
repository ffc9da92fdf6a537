// The overall levels of a verdict, or of one axis.

import { h } from "../dom.js";
import { measure } from "../units.js";

export const LEVELS = {
  rms_g: ["RMS", "g"],
  peak_g: ["Peak", "g"],
  velocity_mm_s: ["Velocity", "mm/s"],
  kurtosis: ["Kurtosis", ""],
  crest: ["Crest factor", ""],
  rpm: ["Speed", "rpm"],
};

export function levelList(levels) {
  const items = Object.entries(LEVELS).map(([name, [label, unit]]) => {
    const zone = name === "velocity_mm_s" && levels.zone && `, zone ${levels.zone}`;
    return h("div", null, h("dt", null, label, zone), h("dd", null, measure(levels[name], unit)));
  });
  return h("dl.levels", null, items);
}
