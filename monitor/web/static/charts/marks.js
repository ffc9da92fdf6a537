// What is drawn under a trace. Each takes the plot and its size in CSS pixels, and places on its x axis.

import { colour } from "./chart.js";

const ROW_PX = 12;
const ROWS = 4;
const GAP_PX = 6;

export const LABELS_PX = ROWS * ROW_PX + 4; // above the plot

// Each line has `at`, `label`, `tone` and, unless it was found, `dashes`. The most important come first:
// a label takes the lowest row in which it is free, and is left out if there is none.
export function markLines(plot, width, height, lines) {
  const { ctx } = plot;
  const rows = Array.from({ length: ROWS }, () => []);
  for (const { at, label, tone, dashes } of lines) {
    const x = plot.valToPos(at, "x");
    if (x < -1 || x > width + 1) continue;
    ctx.strokeStyle = ctx.fillStyle = colour(tone);
    const size = ctx.measureText(label).width;
    const left = Math.max(Math.min(x - 5, width - size), 0);
    const row = rows.findIndex((taken) =>
      taken.every(([from, to]) => left > to + GAP_PX || left + size < from - GAP_PX),
    );
    if (row >= 0) {
      rows[row].push([left, left + size]);
      ctx.fillText(label, left, -4 - row * ROW_PX);
    }
    ctx.globalAlpha = dashes ? 0.8 : 0.25;
    ctx.lineWidth = dashes ? 1 : 6;
    ctx.setLineDash(dashes ?? []);
    ctx.beginPath();
    ctx.moveTo(x, 0);
    ctx.lineTo(x, height);
    ctx.stroke();
    ctx.globalAlpha = 1;
  }
}

export function markBand(plot, width, height, ends, label) {
  const { ctx } = plot;
  const [left, right] = within(plot, width, ends);
  if (right <= left) return;
  ctx.fillStyle = colour("quiet");
  ctx.fillText(label, Math.min(left + 3, width - ctx.measureText(label).width), 2 * ROW_PX);
  markStretches(plot, width, height, [ends]);
}

export function markStretches(plot, width, height, stretches) {
  const { ctx } = plot;
  ctx.beginPath();
  for (const [left, right] of stretches.map((ends) => within(plot, width, ends)))
    ctx.rect(left, 0, right - left, height);
  ctx.fillStyle = `${colour("quiet")}24`;
  ctx.fill();
}

// The members of a cursor's family, each with `at` and `label`. A label that has no room is left out.
export function markTicks(plot, width, height, ticks) {
  const { ctx } = plot;
  let taken = -Infinity;
  ctx.fillStyle = colour("text");
  for (const { at, label, main } of ticks) {
    const x = plot.valToPos(at, "x");
    if (x < 0 || x > width) continue;
    ctx.globalAlpha = main ? 0.9 : 0.35;
    ctx.fillRect(x - 0.5, 0, 1, height);
    ctx.globalAlpha = 1;
    if (x <= taken) continue;
    ctx.fillText(label, x + 3, ROW_PX);
    taken = x + 3 + ctx.measureText(label).width;
  }
}

// A fan from the present level to the range of times at which it is critical.
export function markForecast(plot, width, height, { from_s, earliest_s, likely_s, latest_s, now, critical }) {
  const { ctx } = plot;
  const trace = (...points) => {
    ctx.beginPath();
    for (const [time_s, level] of points) ctx.lineTo(plot.valToPos(time_s, "x"), plot.valToPos(level, "y"));
  };
  ctx.save();
  ctx.clip(new Path2D(`M0 0H${width}V${height}H0z`));
  ctx.strokeStyle = ctx.fillStyle = colour("critical");
  ctx.fillText("Critical", 4, plot.valToPos(critical, "y") + ROW_PX);
  ctx.setLineDash([5, 4]);
  trace([plot.scales.x.min, critical], [plot.scales.x.max, critical]);
  ctx.stroke();
  trace([from_s, now], [likely_s, critical]);
  ctx.stroke();
  ctx.globalAlpha = 0.18;
  trace([from_s, now], [earliest_s, critical], [latest_s, critical]);
  ctx.fill();
  ctx.restore();
}

function within(plot, width, ends) {
  return ends.map((at) => Math.min(Math.max(plot.valToPos(at, "x"), 0), width));
}
