// The spectra of many days, one behind the other, with the oldest in front.

import { amend } from "../address.js";
import { get, unavailable } from "../api.js";
import { h } from "../dom.js";
import { chooser } from "../parts/controls.js";
import { frequencyScale, measure, setting } from "../units.js";
import { day, iso, moment, title } from "../words.js";
import { Chart, axis, colour, linearAxis } from "./chart.js";
import { nameOf } from "./lines.js";
import { LABELS_PX, markLines } from "./marks.js";

const SPECTRA = ["envelope", "velocity", "acceleration"];
const HEIGHT = 400;
const PEAK_SHARE = 0.25; // of the chart's height, that the highest peak takes
const FLOOR_MEDIANS = 2; // where a logarithmic row begins: above most of the noise, which would hide the rows behind

export function spectrumOf(query, usual) {
  return SPECTRA.includes(query.waterfall) ? query.waterfall : usual;
}

export function loadWaterfall(name, picture, spectrum, topHz, since_s) {
  const orders = frequencyScale(picture.rpm).name === "orders";
  const top = orders ? (60 * topHz) / picture.rpm : topHz;
  const query = { spectrum, axis: picture.axis, top, orders, since: since_s && iso(since_s) };
  return get(["sensors", name, "waterfall"], query)
    .then((waterfall) => ({ ...waterfall, spectrum, orders }))
    .catch(unavailable);
}

export function Waterfall({ waterfall, picture, lines, onPick }) {
  const { rows, time_s, rpm, condition, step, unit, spectrum, orders } = waterfall;
  const scale = frequencyScale(picture.rpm);
  const perColumn = orders ? step : step * scale.perHz;
  const log = setting("scale") === "log";
  const highest = Math.max(...rows.map((row) => Math.max(...row)));
  const rowAt = ({ cursor, posToVal }) =>
    Math.min(Math.max(Math.round(posToVal(cursor.top, "y")), 0), rows.length - 1);
  const choices = SPECTRA.map((name) => [name, title(name)]);
  const drawn = lines.filter((line) => line.label).map((line) => ({ ...line, at: line.hz * scale.perHz }));
  return h(Chart, {
    heading: "Waterfall",
    controls: chooser("Waterfall of", choices, spectrum, (waterfall) => amend({ waterfall })),
    caption: rows.length
      ? `The trend's span, with the oldest signal in front. The highest peak is ${measure(highest, unit)}. Click a row to show it above.`
      : "No stored signal in this span gives this spectrum.",
    keys: "Up and down choose a day, and Enter shows it.",
    height: HEIGHT,
    wide: true,
    rows: rows.length,
    layout: [scale.name, time_s].join(),
    frame: [scale.name, spectrum].join(),
    options: () => options(scale.suffix, time_s),
    inputs: [waterfall, log, picture.measured_s, JSON.stringify(drawn)],
    data: () => [(rows[0] ?? []).map((_, index) => index * perColumn), (rows[0] ?? []).map(() => 0)],
    peaks: (plot) => [rows[rowAt(plot)] ?? []],
    readout(index, plot) {
      const row = rowAt(plot);
      const hz = index * step * (orders ? rpm[row] / 60 : 1);
      const name = nameOf((index * perColumn) / scale.perHz, lines, perColumn / scale.perHz);
      const where = frequencyScale(rpm[row]).text(hz);
      return `${moment(1000 * time_s[row])}, ${where}: ${measure(rows[row][index], unit)}. ${name ?? ""}`;
    },
    onPick: (_, plot) => onPick(time_s[rowAt(plot)]),
    marks(plot, width, height) {
      const floor = log && FLOOR_MEDIANS * median(rows.map(median));
      const share = (value) =>
        floor
          ? Math.max(Math.log(value / floor), 0) / Math.log(Math.max(highest / floor, 2))
          : value / highest;
      markLines(plot, width, height, drawn);
      plot.ctx.beginPath();
      plot.ctx.rect(0, 0, width, height + 1);
      plot.ctx.clip();
      for (let row = rows.length - 1; row >= 0; row--) {
        const chosen = time_s[row] === picture.measured_s;
        const tone = chosen ? "text" : condition[row] === "stopped" ? "quiet" : "trace";
        const heights = rows[row].map((value) => PEAK_SHARE * height * share(value) || 0);
        ridge(plot, plot.valToPos(row, "y"), heights, tone, chosen ? 1.5 : 0.8);
      }
    },
  });
}

function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

// Its fill hides the rows behind it.
function ridge(plot, base, heights, tone, lineWidth) {
  const { ctx } = plot;
  const [first, last] = [0, heights.length - 1].map((index) => plot.valToPos(plot.data[0][index], "x"));
  Object.assign(ctx, { strokeStyle: colour(tone), fillStyle: colour("card"), lineWidth, lineJoin: "round" });
  ctx.setLineDash([]);
  ctx.beginPath();
  ctx.moveTo(first, base);
  heights.forEach((px, index) =>
    ctx.lineTo(first + ((last - first) * index) / (heights.length - 1), base - px),
  );
  ctx.lineTo(last, base);
  ctx.fill();
  ctx.stroke();
}

function options(suffix, times_s) {
  const label = (row) => (times_s[row] ? day(1000 * times_s[row]) : null);
  const incrs = [1, 2, 5, 7, 10, 14, 20, 28, 50];
  return {
    padding: [LABELS_PX, 30, 0, 0],
    series: [{}, { paths: () => null, points: { show: false } }],
    scales: { x: { time: false }, y: { range: [0, Math.max(times_s.length - 1, 1) / (1 - PEAK_SHARE)] } },
    axes: [
      { ...linearAxis(suffix), grid: { show: false } },
      axis({ size: 56, incrs, grid: { show: false }, values: (_, ticks) => ticks.map(label) }),
    ],
  };
}
