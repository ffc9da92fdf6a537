// The report and the spreadsheets, for a range of days.

import { url } from "../api.js";
import { Component, h, show } from "../dom.js";
import { iso, nowS } from "../words.js";

const USUAL_DAYS = 30;
const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;

// A link that saves one of the daemon's files, with its times in the reader's zone.
export function fileLink(label, parts, query) {
  return h("a.button", { key: label, href: url(parts, { ...query, tz }), download: "" }, label);
}

// `scope` is {machine}, {sensor} or empty. `q` narrows the alarms.
export function exportButton(scope = {}, q = null) {
  return h(
    "button",
    { key: "export", onClick: () => show("action", h(Export, { key: {}, scope, q })) },
    "Export",
  );
}

class Export extends Component {
  state = { from: localDate(nowS() - USUAL_DAYS * 86400), to: localDate(nowS()) };

  componentDidMount() {
    this.base.showModal();
  }

  render({ scope, q }, { from, to }) {
    const name = scope.machine ?? scope.sensor;
    const at = (date, clock) => {
      const time_s = Date.parse(`${date}T${clock}`) / 1000;
      return time_s ? iso(time_s) : null;
    };
    const days = { since: at(from, "00:00"), until: at(to, "24:00") };
    const field = (label, key) => {
      const onInput = ({ target }) => this.setState({ [key]: target.value });
      return h(
        "label",
        null,
        label,
        h("input", { type: "date", value: this.state[key], max: "9999-12-31", onInput }),
      );
    };
    const links = [
      fileLink("Trends (CSV)", ["trend.csv"], { ...scope, ...days }),
      fileLink("Alarms (CSV)", ["alarms.csv"], { ...scope, ...days, q }),
      !name && fileLink("Report, up to now", ["report.html"], { since: days.since }),
    ];
    return h(
      "dialog",
      { "aria-labelledby": "action-title" },
      h(
        "form",
        { method: "dialog" },
        h("h2", { id: "action-title" }, `Export: ${name ?? "the whole plant"}`),
        h("div.line", null, field("From", "from"), field("To", "to")),
        q && h("p.quiet", null, `Of the alarms, only those that match “${q}”.`),
        from && to && from > to
          ? h("p.refusal", { role: "alert" }, "The first day is after the last.")
          : h("div.line", null, links),
        h("div.buttons", null, h("button", null, "Done")),
      ),
    );
  }
}

function localDate(time_s) {
  return new Date(1000 * time_s).toLocaleDateString("sv"); // Sweden writes dates as ISO 8601 does
}
