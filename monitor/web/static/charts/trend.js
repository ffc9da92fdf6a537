// One level of one or several sensors, by the time of its measurement, with what happened meanwhile.
// One sensor is drawn against the evidence for damage, and several against the machine's speed.

import { amend } from "../address.js";
import { absent, get } from "../api.js";
import { h } from "../dom.js";
import { chooser, picker } from "../parts/controls.js";
import { measure, shownAs } from "../units.js";
import { amount, day, moment, nowS, percent, title } from "../words.js";
import { Chart, axis, colour, valueAxis } from "./chart.js";
import { eventsOf } from "./events.js";
import { LABELS_PX, markForecast, markLines, markStretches } from "./marks.js";
import { SERIES, seriesOf } from "./series.js";

const SPANS = [
  [3600, "1 h"],
  [86400, "1 d"],
  [604800, "7 d"],
  [2592000, "30 d"],
  [7776000, "90 d"],
  [null, "All"],
];
// Of each sensor's line in turn: the name of a colour, and dashes.
const PENS = [["trace"], ["compared", [7, 3]], ["third", [2, 3]], ["fourth", [7, 3, 2, 3]]];
const UNJUDGED = ["stopped", "sensor_fault", "silent"];
const LEAST_GAP_S = 300; // stored points are a minute apart at best
const LEAST_SPAN_S = 10;
const AHEAD = 0.5; // of the span: the most that a forecast adds to it
const HEIGHT = 260;
const LISTED = 5; // events of alarms, and as many others

export function spanOf(query) {
  return SPANS.find(([span_s]) => span_s === Number(query.span))?.[0] ?? null;
}

export async function loadTrack(name, query) {
  const columns = await get(["sensors", name, "trend"], { span_s: spanOf(query) }).catch(absent);
  return { name, rows: columns ? withGaps(columns) : [] };
}

// Properties:
//   tracks, events     from `loadTrack` and `loadEvents`
//   findings           whose forecasts are drawn, each with the time `measured`
//   pins               more lines to mark: see `markLines`
//   onPick(time_s, event)   `event` is given if one was chosen
export function Trend({ query, tracks, events, findings, pins = [], onPick }) {
  const span_s = spanOf(query);
  const several = tracks.length > 1;
  const [longest] = tracks.toSorted((a, b) => b.rows.length - a.rows.length); // it gives the speed and the stops
  const all = tracks.flatMap((track) => track.rows);
  const forecasts = findings.filter((finding) => finding.forecast && finding.measured);
  const { known, usual } = seriesOf(all, findings);
  const level = Object.hasOwn(SERIES, query.level) ? query.level : usual;
  const [name, unit] = SERIES[level];
  const [shownUnit, factor] = shownAs(unit);
  const fans = forecasts.filter(({ course }) => course.level === level).map((each) => fanOf(each, factor));
  const end_s = Math.max(...tracks.map(({ rows }) => rows.at(-1)?.time_s ?? 0), span_s ? nowS() : 0);
  const first_s = Math.min(...tracks.map(({ rows }) => rows[0]?.time_s ?? Infinity), end_s - LEAST_SPAN_S);
  const start_s = span_s ? end_s - span_s : first_s;
  const marks = eventsOf(events, tracks).filter(({ at }) => at >= start_s - 1);
  const ahead_s = Math.min(
    Math.max(end_s, ...fans.map((fan) => fan.latest_s)),
    end_s + AHEAD * (end_s - start_s),
  );
  const top = Math.max(0, ...fans.map((fan) => fan.critical));
  const levels = [...new Set([...known, level])].map((each) => [each, SERIES[each][0]]);
  const column = (rows, key, factor = 1) => [
    rows.map((row) => row.time_s),
    rows.map((row) => (row[key] == null ? null : row[key] * factor)),
  ];
  return h(
    Chart,
    {
      heading: several ? "Trends" : "Trend",
      controls: h(
        "div.buttons",
        null,
        picker("Level", levels, level, (level) => amend({ level }), { labelled: false }),
        chooser("Span", SPANS, span_s, (span) => amend({ span })),
      ),
      caption: all.length
        ? [
            `${name}${shownUnit && ` in ${shownUnit}`}. On the right: ${several ? `the speed at ${longest.name}, in rpm` : "evidence for damage"}.`,
            stops(longest.rows).length > 0 && " Grey: stopped.",
            fans.length > 0 && " Red fan: when it may turn critical.",
            " Click a day to see its spectrum.",
          ]
        : "There are no readings in this span.",
      keys: "Enter shows that time's spectrum.",
      height: HEIGHT,
      wide: true,
      layout: [tracks.map((track) => track.name), top].join(),
      options: () => options(tracks.length, top),
      inputs: [tracks, level, factor, JSON.stringify([marks, pins, fans])],
      data: () =>
        uPlot.join([
          column(longest.rows, several ? "rpm" : "damage"),
          ...tracks.map(({ rows }) => column(rows, level, factor)),
        ]),
      extent: [start_s, Math.max(ahead_s, ...marks.map(({ at }) => at))],
      frame: span_s,
      readout: (index, plot) => readout(tracks, longest, plot.data[0][index], level, unit),
      onPick: (index, plot) => onPick(plot.data[0][index]),
      marks(plot, ...size) {
        markStretches(plot, ...size, stops(longest.rows));
        for (const fan of fans) markForecast(plot, ...size, fan);
        markLines(plot, ...size, [
          ...pins,
          ...marks
            .toReversed()
            .sort((a, b) => b.ofAlarm - a.ofAlarm)
            .map((mark) => ({ ...mark, dashes: [3, 3] })),
        ]);
      },
    },
    several && h("div.legend", null, tracks.map(legendEntry)),
    marks.length > 0 &&
      h(
        "div.moments",
        { role: "group", "aria-label": "Show the spectrum at" },
        listed(marks).map((mark) => momentButton(mark, onPick)),
      ),
  );
}

function fanOf({ forecast, course, measured }, factor) {
  const from_s = Date.parse(measured) / 1000;
  const times = Object.entries(forecast).map(([name, ahead_s]) => [name, from_s + ahead_s]);
  return {
    ...Object.fromEntries(times),
    from_s,
    now: course.now * factor,
    critical: course.critical * factor,
  };
}

function readout(tracks, longest, time_s, level, unit) {
  const off = (row) => Math.abs(row.time_s - time_s);
  const nearest = tracks.map(({ rows }) => rows.reduce((a, b) => (off(b) < off(a) ? b : a), rows[0]));
  const row = nearest[tracks.indexOf(longest)];
  const when = moment(1000 * time_s, "medium");
  if (tracks.length > 1) {
    const values = nearest.map((each, index) => `${tracks[index].name} ${measure(each?.[level], unit)}`);
    return `${when}: ${values.join(", ")}${row?.rpm == null ? "" : `, at ${amount(row.rpm, "rpm")}`}`;
  }
  if (!row.condition) return "No readings";
  const evidence = row.damage == null ? "" : `, ${percent(row.damage)} evidence`;
  return `${when}: ${measure(row[level], unit)}. ${title(row.condition)}${evidence}`;
}

// Routine notes do not crowd out an alarm.
function listed(events) {
  const latest = (ofAlarm) => events.filter((event) => event.ofAlarm === ofAlarm).slice(-LISTED);
  return [...latest(true), ...latest(false)].sort((a, b) => a.at - b.at);
}

function momentButton(event, onPick) {
  const { at, name, tone } = event;
  const properties = {
    key: `${at} ${name}`,
    class: tone,
    title: name,
    onClick: () => onPick(at, event),
  };
  return h("button", properties, h("time", null, day(1000 * at)), " ", name);
}

function legendEntry({ name }, index) {
  const [tone, dashes] = PENS[index % PENS.length];
  const line = h("path", { d: "M0 4h26", stroke: colour(tone), "stroke-dasharray": dashes?.join(" ") });
  return h("span", { key: name }, h("svg", { width: 26, height: 8, "aria-hidden": true }, line), name);
}

// The stretches in which the machine stood, each as [from, to]. A reading stands for half the way to its neighbours.
function stops(rows) {
  const edge = (index, step) => (rows[index].time_s + (rows[index + step] ?? rows[index]).time_s) / 2;
  return rows.flatMap((row, index) =>
    row.condition === "stopped" ? [[edge(index, -1), edge(index, 1)]] : [],
  );
}

function options(count, leastTop) {
  const tone = colour(count > 1 ? "quiet" : "warning");
  const beside = { scale: "beside", stroke: `${tone}88`, width: 1, points: { show: false } };
  const pens = Array.from({ length: count }, (_, index) => PENS[index % PENS.length]);
  const fromZero = (least) => (_, __, top) => [0, 1.1 * Math.max(top, least) || 1];
  const right = { scale: "beside", side: 1, grid: { show: false } };
  return {
    padding: [LABELS_PX, 0, 0, 0],
    series: [
      {},
      count > 1 ? beside : { ...beside, fill: `${tone}18` },
      ...pens.map(([name, dash]) => ({
        stroke: colour(name),
        dash,
        width: 1.5,
        points: { size: 4, space: 14 },
      })),
    ],
    scales: { y: { range: fromZero(leastTop) }, beside: { range: count > 1 ? fromZero(0) : [0, 1] } },
    axes: [
      axis({
        size: 42,
        space: 90,
        values: (_, ticks, __, ___, step_s) => ticks.map((tick) => tickLabel(tick, step_s)),
      }),
      valueAxis(),
      count > 1
        ? { ...valueAxis(), ...right }
        : axis({ ...right, size: 48, values: (_, ticks) => ticks.map(percent) }),
    ],
  };
}

// Breaks the line where a pause is far longer than those beside it, so that an outage is not drawn as data.
function withGaps(columns) {
  const times = columns.time_s;
  const step = (index) => times[index] - times[index - 1] || 0;
  return times.flatMap((time_s, index) => {
    const row = Object.fromEntries(Object.entries(columns).map(([key, values]) => [key, values[index]]));
    if (UNJUDGED.includes(row.condition) || (row.condition !== "healthy" && !row.damage)) row.damage = null;
    const outage = step(index) > Math.max(LEAST_GAP_S, 5 * step(index - 1), 5 * step(index + 1));
    return outage ? [{ time_s: time_s - step(index) / 2 }, row] : [row];
  });
}

// Two lines, of which the second has the year.
function tickLabel(time_s, step_s) {
  const day = { day: "numeric", month: "short" };
  const clock = {
    hour: "2-digit",
    minute: "2-digit",
    second: step_s < 60 ? "2-digit" : undefined,
    hourCycle: "h23",
  };
  const lines = step_s < 86400 ? [clock, { ...day, year: "numeric" }] : [day, { year: "numeric" }];
  return lines.map((parts) => new Date(1000 * time_s).toLocaleString(undefined, parts)).join("\n");
}
