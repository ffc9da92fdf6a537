// One spectrum with another laid over it, its named lines, and a cursor that shows harmonics or sidebands.

import { Component, h } from "../dom.js";
import { chooser, picker } from "../parts/controls.js";
import { frequencyScale, measure, setting, shownAs } from "../units.js";
import { amount } from "../words.js";
import { Chart, colour, linearAxis, valueAxis } from "./chart.js";
import { nameOf } from "./lines.js";
import { LABELS_PX, markBand, markLines, markTicks } from "./marks.js";

const LOG_DECADES = 4;
const HARMONICS = 10; // that the cursor marks
const SIDEBANDS = 3; // on each side
const LISTED = 7; // rows under the chart
const FAMILIES = [
  ["harmonics", "Harmonics"],
  ["sidebands", "Sidebands"],
];

// Properties:
//   heading, caption, controls, wide   as for Chart
//   picture, other               the signal that is shown, and the one that is compared with it, if any
//   field, unit                  which of their spectra to draw, and its unit
//   lines, band                  what to mark: see lines.js. `band` is [from Hz, to Hz, label]
//   topHz, leastTop              the ends of both axes
export class Spectrum extends Component {
  state = { pinnedHz: null, family: "harmonics", spacing: 0 };

  render({
    heading,
    caption,
    controls,
    wide,
    picture,
    other,
    field,
    unit,
    lines,
    band,
    topHz,
    leastTop = 0,
  }) {
    const scale = frequencyScale(picture.rpm);
    const [, factor] = shownAs(unit);
    const log = setting("scale") === "log";
    const shown = picture[field].slice(0, Math.min(topHz / picture.bin_hz + 1, picture[field].length));
    const compared = other && onGridOf(picture, other, field, shown.length, scale.name === "orders");
    const read = (hz) =>
      [shown, compared].map((values) => values && highestNear(values, hz / picture.bin_hz));
    const family = this.family(shown);
    const place = (line) => ({ ...line, at: line.hz * scale.perHz });
    const drawn = lines.filter((line) => line.label).map(place);
    return h(
      Chart,
      {
        heading,
        caption,
        controls,
        wide,
        keys: "Enter shows a peak's harmonics.",
        layout: [scale.name, log, leastTop].join(),
        frame: [scale.name, field].join(),
        options: () => options(scale.suffix, log, leastTop),
        inputs: [picture, other, field, factor, topHz, JSON.stringify([drawn, family])],
        data: () => [
          shown.map((_, index) => index * picture.bin_hz * scale.perHz),
          ...[compared ?? shown.map(() => null), shown].map((values) =>
            values.map((value) => (value === null || (log && !value) ? null : value * factor)),
          ),
        ],
        peaks: (plot) => plot.data.slice(1),
        readout: (index) => {
          const hz = index * picture.bin_hz;
          const [now, then] = read(hz);
          const { pinnedHz } = this.state;
          const gapHz = pinnedHz && Math.abs(hz - pinnedHz);
          return [
            `${scale.text(hz)}: ${measure(now, unit)}`,
            then != null && `, against ${measure(then, unit)}`,
            `. ${nameOf(hz, lines, picture.bin_hz) ?? ""}`,
            gapHz > picture.bin_hz && ` ${scale.text(gapHz)} from the cursor.`,
          ];
        },
        onPick: (index) =>
          this.setState({ pinnedHz: index ? fundamental(shown, index) * picture.bin_hz : null }),
        marks(plot, ...size) {
          if (band) markBand(plot, ...size, [band[0] * scale.perHz, band[1] * scale.perHz], band[2]);
          markLines(plot, ...size, drawn);
          markTicks(plot, ...size, family.map(place));
        },
      },
      family.length > 0 && this.cursorTable(family, read, scale),
    );
  }

  // The frequencies that go with the pinned one.
  family(shown) {
    const { pinnedHz, family, spacing } = this.state;
    const stepHz = spacings(this.props.picture)[spacing]?.[0];
    if (!pinnedHz) return [];
    const members =
      family === "sidebands" && stepHz
        ? range(-SIDEBANDS, SIDEBANDS).map((n) => ({ hz: pinnedHz + n * stepHz, label: signed(n), main: !n }))
        : range(1, HARMONICS).map((n) => ({ hz: n * pinnedHz, label: `${n}`, main: n === 1 }));
    return members.filter(({ hz }) => hz > 0 && hz < shown.length * this.props.picture.bin_hz);
  }

  cursorTable(members, read, scale) {
    const { picture, other, unit } = this.props;
    const { family, spacing } = this.state;
    const steps = spacings(picture).map(([hz, name], index) => [index, `${name}, ${amount(hz, "Hz")} apart`]);
    const cells = (tag, ...texts) => texts.filter(Boolean).map((text) => h(tag, null, text));
    const [shownUnit, factor] = shownAs(unit);
    const [frequency, perHz] = scale.name === "cpm" ? ["CPM", 60] : ["Hz", 1];
    const headings = [
      "No.",
      frequency,
      picture.rpm && "Order",
      `Shown${shownUnit && `, ${shownUnit}`}`,
      other && "Compared",
    ];
    const rows = members.slice(0, LISTED).map(({ hz, label }) => {
      const [now, then] = read(hz).map((value) => amount(value && value * factor));
      const order = picture.rpm && ((60 * hz) / picture.rpm).toFixed(2);
      return h("tr", { key: label }, cells("td", label, (hz * perHz).toFixed(1), order, now, other && then));
    });
    return h(
      "div.cursor",
      null,
      h(
        "div.buttons",
        null,
        steps.length > 0 && chooser("Cursor", FAMILIES, family, (family) => this.setState({ family })),
        family === "sidebands" && picker("Spacing", steps, spacing, (spacing) => this.setState({ spacing })),
        h("button", { onClick: () => this.setState({ pinnedHz: null }) }, "Remove cursor"),
      ),
      h("table", null, h("tr", null, cells("th", ...headings)), rows),
    );
  }
}

function options(suffix, log, leastTop) {
  const trace = { width: 1, points: { show: false } };
  const linear = (_, __, top) => [0, Math.max(1.08 * top, leastTop) || 1];
  const logarithmic = (_, __, top) => {
    const end = 10 ** Math.ceil(Math.log10(top || 1));
    return [leastTop ? 0.1 : end / 10 ** LOG_DECADES, end];
  };
  return {
    padding: [LABELS_PX, 30, 0, 0],
    series: [
      {},
      { ...trace, stroke: colour("compared"), fill: `${colour("compared")}33` },
      { ...trace, stroke: colour("trace") },
    ],
    scales: { x: { time: false }, y: log ? { distr: 3, range: logarithmic } : { range: linear } },
    axes: [linearAxis(suffix), valueAxis(log)],
  };
}

// Another signal may have other bins. In orders, it is also stretched to this one's speed.
function onGridOf(picture, other, field, count, inOrders) {
  const step = (picture.bin_hz / other.bin_hz) * (inOrders && other.rpm ? other.rpm / picture.rpm : 1);
  const values = other[field];
  return Array.from({ length: count }, (_, index) => {
    const [from, to] = [index - 0.5, index + 0.5].map((edge) => Math.max(Math.ceil(edge * step - 1e-6), 0));
    return to > from && to <= values.length
      ? Math.max(...values.slice(from, to))
      : (values[Math.round(index * step)] ?? null);
  });
}

// A line wanders by a bin from day to day.
function highestNear(values, position) {
  const index = Math.round(position);
  return values[index] == null ? null : Math.max(...values.slice(Math.max(index - 1, 0), index + 2));
}

// Half a bin's error would put the tenth harmonic five bins off, so the harmonics themselves settle the fraction.
function fundamental(values, index) {
  const sum = (at) => range(1, HARMONICS).reduce((all, n) => all + (values[Math.round(n * at)] ?? 0), 0);
  const candidates = range(-12, 12).sort((a, b) => Math.abs(a) - Math.abs(b));
  return candidates.map((step) => index + step / 20).reduce((best, at) => (sum(at) > sum(best) ? at : best));
}

// What modulates a line: the sensor's shaft, the machine's other parts, or a cage. Each is [Hz, name].
function spacings({ rpm, machine_lines, lines }) {
  const parts = machine_lines.filter(({ kind }) => ["shaft", "belt", "twice mains"].includes(kind));
  const cages = lines.filter((line) => line.place === "cage" && line.harmonic === 1);
  const all = [
    [rpm / 60, "This shaft"],
    ...parts.map((part) => [part.frequency_hz, part.kind === "twice mains" ? part.kind : part.component]),
    ...cages.map((cage) => [cage.frequency_hz, `cage of ${cage.bearing}`]),
  ];
  return all.filter(([hz], index) => hz && (!index || Math.abs(hz - all[0][0]) > 1e-6));
}

function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function signed(number) {
  return number > 0 ? `+${number}` : `${number}`;
}
