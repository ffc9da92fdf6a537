// What a trend can show. Each is a column of the API's trend, with its name and unit.

import { LEVELS } from "../parts/levels.js";

export const SERIES = {
  ...LEVELS,
  load: ["Load", ""],
  shaft_1x_mm_s: ["1× shaft", "mm/s"],
  shaft_2x_mm_s: ["2× shaft", "mm/s"],
  shaft_3x_mm_s: ["3× shaft", "mm/s"],
  harmonics_mm_s: ["Higher harmonics", "mm/s"],
  half_harmonics_mm_s: ["Half harmonics", "mm/s"],
  twice_mains_mm_s: ["2× mains", "mm/s"],
  mesh_g: ["Gear mesh", "g"],
  sidebands_g: ["Mesh sidebands", "g"],
  blade_pass_g: ["Blade pass", "g"],
  belt_g: ["Belt harmonics", "g"],
  floor_g: ["High-frequency floor", "g"],
};

// Where a fault shows best: in which series, and in which spectrum. A damaged bearing shows in RMS and envelope.
const SIGNS = {
  imbalance: ["shaft_1x_mm_s", "velocity"],
  misalignment: ["shaft_2x_mm_s", "velocity"],
  looseness: ["harmonics_mm_s", "velocity"],
  electrical: ["twice_mains_mm_s", "velocity"],
  belt: ["belt_g", "velocity"],
  gear: ["sidebands_g", "acceleration"],
  lubrication: ["floor_g", "acceleration"],
  flow: ["rms_g", "acceleration"],
  change: ["rms_g", "acceleration"],
};

// The series that these rows have values for, and the one to open on. Kurtosis needs no unit.
export function seriesOf(rows, findings) {
  const known = Object.keys(SERIES).filter((name) => rows.some((row) => row[name] != null));
  const wanted = [
    findings[0]?.forecast && findings[0].course.level,
    SIGNS[findings[0]?.fault]?.[0],
    "rms_g",
    "kurtosis",
  ];
  return { known, usual: wanted.find((name) => known.includes(name)) ?? "rms_g" };
}

export function spectrumFor([worst]) {
  return SIGNS[worst?.fault]?.[1] ?? "envelope";
}
