// Every machine, most urgent first.

import { amend, href } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { limitOf, searchBox, showMore } from "../parts/controls.js";
import { exportButton, fileLink } from "../parts/downloads.js";
import { row, table } from "../parts/table.js";
import { STANDINGS, criticality, dotted, link, shape } from "../words.js";

export const title = () => "Fleet";

export function load({ query }) {
  const standing = Object.hasOwn(STANDINGS, query.standing) ? query.standing : null;
  return get(["machines"], { q: query.q, standing, limit: limitOf(query) });
}

export function View({ query, counts, total, machines, well }) {
  const tiles = Object.entries(counts).map(([standing, count]) => tile(standing, count, query));
  return h(
    "div.stack",
    null,
    h("div.tiles", { role: "group", "aria-label": "Machines by state" }, tiles),
    h(
      "div.toolbar",
      null,
      searchBox(query, "Find a machine, sensor, site, bearing or fault"),
      fileLink("Report", ["report.html"]),
      exportButton(),
    ),
    h(
      "section.card.flush",
      null,
      table("Machine", machines.map(machineRow)),
      showMore(machines.length, total),
      total === 0 && h("p.footer", null, nothing(query, well)),
    ),
  );
}

function tile(standing, count, query) {
  const pressed = standing === query.standing;
  const onClick = () => amend({ standing: pressed ? null : standing, limit: null });
  return h(
    "button.tile",
    { key: standing, class: count ? standing : "none", "aria-pressed": pressed, onClick },
    h("strong", null, count),
    h("span", null, shape(standing), STANDINGS[standing]),
  );
}

function machineRow(machine) {
  const { name, declared, site, sensors } = machine;
  const who = [
    link(declared ? "machine" : "sensor", name),
    h("small", null, dotted(site, !declared && sensors[0].machine, criticality(machine))),
    declared && h("div.points", null, sensors.map(point)),
  ];
  return row(`${declared} ${name}`, who, sensors, machine);
}

function point({ sensor, standing }) {
  const properties = {
    key: sensor,
    href: href("sensor", sensor),
    "aria-label": `${sensor}: ${STANDINGS[standing]}`,
  };
  return h("a", properties, shape(standing), sensor);
}

function nothing(query, well) {
  if (query.q || query.standing) return "No machine matches.";
  if (!well) return "No machine is known, but the daemon is not well: see above.";
  return [
    "No sensor has reported yet. ",
    h("code", null, "bearingd inspect"),
    " shows what arrives at the broker.",
  ];
}
