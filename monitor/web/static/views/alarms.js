// The open alarms, to be worked through, and the history of all alarms.

import { amend } from "../address.js";
import { get } from "../api.js";
import { Component, h } from "../dom.js";
import { actionButton } from "../parts/actions.js";
import { alarmCard } from "../parts/alarm.js";
import { chooser, limitOf, searchBox, showMore, toggle } from "../parts/controls.js";
import { exportButton } from "../parts/downloads.js";
import { historyCard, loadHistory } from "../parts/history.js";

const STATES = { "": "All", active: "New", acknowledged: "Acknowledged", shelved: "Shelved" };
const ORDERS = [
  ["", "Most urgent"],
  ["newest", "Newest"],
];

export const title = () => "Alarms";

export async function load({ query }) {
  const order = query.order === "newest" ? "newest" : "urgent";
  const [{ alarms }, history] = await Promise.all([
    get(["alarms"], { q: query.q, order }),
    loadHistory({}, query),
  ]);
  return { alarms, history };
}

export class View extends Component {
  state = { ticked: [] }; // alarms, as they were then

  render({ query, alarms, history, well }, { ticked }) {
    const inState = (state) => alarms.filter((alarm) => !state || alarm.state === state);
    const states = Object.entries(STATES).map(([state, text]) => [state, `${text} ${inState(state).length}`]);
    const found = inState(query.state);
    const shown = found.slice(0, limitOf(query));
    const waiting = shown.filter((alarm) => alarm.state === "active");
    // A tick lapses when its alarm turns into something else.
    const chosen = waiting.filter((alarm) => ticked.some((each) => isSame(each, alarm)));
    const choose = (alarms) => this.setState({ ticked: alarms });
    const tick = (alarm) =>
      h("input", {
        type: "checkbox",
        "aria-label": `Choose ${alarm.title} at ${alarm.sensor}`,
        disabled: alarm.state !== "active",
        checked: chosen.includes(alarm),
        onChange: ({ target }) =>
          choose(waiting.filter((each) => (each === alarm ? target.checked : chosen.includes(each)))),
      });
    return h(
      "div.stack",
      null,
      h("h1", null, "Open alarms"),
      h(
        "div.toolbar",
        null,
        searchBox(query, "Find a machine, sensor, site, bearing, fault or note"),
        exportButton({}, query.q),
      ),
      h(
        "div.heading",
        null,
        chooser("State", states, query.state ?? "", (state) => amend({ state, limit: null })),
        chooser("Order", ORDERS, query.order ?? "", (order) => amend({ order })),
      ),
      waiting.length > 1 &&
        h(
          "div.buttons.choice",
          { key: "choice" },
          toggle(`Choose all ${waiting.length} new`, chosen.length === waiting.length, (all) =>
            choose(all ? waiting : []),
          ),
          chosen.length > 0 && actionButton("ack", chosen, { label: `Acknowledge ${chosen.length} chosen` }),
        ),
      shown.map((alarm) => alarmCard(alarm, [], waiting.length > 1 && tick(alarm))),
      showMore(shown.length, found.length),
      found.length === 0 && h("p.card", null, nothing(query, well)),
      historyCard(history, query),
    );
  }
}

function isSame(one, other) {
  return ["id", "severity", "title"].every((field) => one[field] === other[field]);
}

function nothing(query, well) {
  if (query.q || query.state) return "No alarm matches.";
  return well ? "No alarm is open." : "No open alarm is known, but the daemon is not well: see above.";
}
