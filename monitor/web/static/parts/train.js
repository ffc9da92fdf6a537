// A machine's shafts and what joins them, each with its measuring points and the findings that are laid to it.

import { h } from "../dom.js";
import { measure } from "../units.js";
import { STANDINGS, amount, badge, dotted, link, shape, title } from "../words.js";

export function driveTrain({ shafts }, machine) {
  const sensors = new Map(machine.sensors.map((sensor) => [sensor.sensor, sensor]));
  const speeds = shafts.flatMap((shaft) =>
    shaft.sensors
      .map((point) => sensors.get(point.sensor))
      .map((each) => !each?.stale && each?.rpm / shaft.ratio),
  );
  const firstRpm = speeds.find(Boolean);
  const stages = shafts.map((shaft, index) =>
    h(
      "li",
      { key: shaft.name },
      shaft.drive && drive(shaft, shafts[index - 1].name, machine.alarms),
      shaftBox(shaft, shafts.length > 1, firstRpm, sensors, machine.alarms),
    ),
  );
  return h("section.card", { key: "train" }, h("h2", null, "Drive train"), h("ol.train", null, stages));
}

function drive({ name, driver, drive }, before, alarms) {
  const sizes = {
    belt: `${drive.driver_mm} to ${drive.driven_mm} mm`,
    gears: `${drive.driver_teeth} to ${drive.driven_teeth} teeth`,
  }[drive.kind];
  const its = laidTo([`${drive.kind} from ${driver} to ${name}`], alarms);
  return h(
    "div.drive",
    { class: `${drive.kind} ${its[0]?.severity ?? ""}` },
    h("strong", null, title(drive.kind), driver !== before && ` from ${driver}`),
    h("small", null, sizes),
    its.map(fault),
  );
}

function shaftBox({ name, ratio, blades, sensors: points }, named, firstRpm, sensors, alarms) {
  const its = laidTo([`${name} shaft`, `blades on ${name}`, name], alarms);
  const known = points.filter((point) => sensors.has(point.sensor));
  const severities = [
    ...its.map((alarm) => alarm.severity),
    ...known.map((each) => sensors.get(each.sensor).standing),
  ];
  return h(
    "div.shaft",
    { class: ["critical", "warning", "blind"].find((each) => severities.includes(each)) },
    h("h3", null, named ? name : "Shaft"),
    h("small", null, dotted(firstRpm && amount(firstRpm * ratio, "rpm"), blades && `${blades} blades`)),
    its.map(fault),
    h(
      "ul",
      null,
      known.map((point) => measuringPoint(sensors.get(point.sensor), point.directions, its)),
      known.length === 0 && h("li.quiet", null, "No sensor"),
    ),
  );
}

function measuringPoint({ sensor, standing, stale, bearings, alarms, velocity_mm_s }, directions, ofShaft) {
  const axes = Object.entries(directions).map((pair) => pair.join(" ").trim());
  const own = alarms.filter(({ id }) => ofShaft.every((other) => other.id !== id));
  const velocity = !stale && velocity_mm_s != null && measure(velocity_mm_s, "mm/s");
  return h(
    "li",
    { key: sensor },
    h("div.heading", null, link("sensor", sensor), badge(standing)),
    h("small", null, dotted(bearings.join(", "), velocity, axes.join(", "))),
    own.map((alarm) => h("div", { key: alarm.id }, alarm.title)),
  );
}

function laidTo(components, alarms) {
  return alarms.filter((alarm) => alarm.kind === "damage" && components.includes(alarm.component));
}

function fault({ id, severity, title }) {
  return h(
    "div",
    { key: id },
    h("span.badge", { class: severity, title: STANDINGS[severity] }, shape(severity), title),
  );
}
