// The dialog behind every button that changes something.
// It lists the alarms that the change applies to, and the daemon refuses the change if they are no longer so.

import { href } from "../address.js";
import { Failure, get, post } from "../api.js";
import { Component, h, show } from "../dom.js";
import { badge, counted, dotted, sentence } from "../words.js";
import { duration, found, newBaseline, when, work, workOrder } from "./fields.js";

const SLOW_MS = 2000;

// An action on alarms is sent once for each of them. One on a machine or sensor `clears` some of its alarms.
// The request holds the note, `body` and what `fields` ask for.
const ACTIONS = {
  ack: {
    verb: "Acknowledge",
    help: "Tells others that this has been seen. The alarm stays open, and asks again if it gets worse.",
    route: "ack",
  },
  shelve: {
    verb: "Shelve",
    help: "Keeps this alarm quiet for a while, as it stands. A worse or a different fault still alarms.",
    route: "shelve",
    fields: [duration],
  },
  unshelve: {
    verb: "Unshelve",
    help: "Ends the shelving now. The alarm then asks for attention again.",
    route: "shelve",
    body: { duration_s: 0 },
  },
  note: {
    verb: "Add a note",
    help: "Goes into this alarm's history, and changes nothing else.",
    route: "note",
  },
  close: {
    verb: "Close alarm",
    help: "Records what was found at the machine. The report counts hits and false alarms from this.",
    route: "close",
    fields: [found, workOrder],
  },
  log: {
    verb: "Log work",
    help: "Goes into the history and is marked on the trend. It changes no alarm.",
    route: "journal",
    fields: [work, when, workOrder],
    clears: () => false,
  },
  repaired: {
    verb: "Report a repair",
    help: "Clears its alarms. What follows is held against the baseline from before the fault, and the history says whether it is better.",
    route: "repaired",
    fields: [newBaseline, workOrder],
    clears: (alarm) => alarm.kind !== "silent",
  },
  forget: {
    verb: "Forget",
    help: "For a sensor that was renamed or removed. Clears its alarms, and deletes its baseline and trend for good.",
    route: "forget",
    clears: () => true,
    next: href(""),
  },
};

let opened = 0;

// `owner` is ["machines" or "sensors", name], for an action on one of those.
export function actionButton(name, alarms, { owner, label } = {}) {
  const onClick = () => show("action", h(Dialog, { key: ++opened, name, owner, alarms }));
  return h(name === "ack" ? "button.primary" : "button", { key: name, onClick }, label ?? ACTIONS[name].verb);
}

export function dismissAction() {
  show("action", null);
}

// Each opening is a component of its own, so a late answer reaches no other dialog.
class Dialog extends Component {
  action = ACTIONS[this.props.name];
  state = { alarms: this.props.alarms.filter(this.action.clears ?? Boolean) };

  componentDidMount() {
    this.base.showModal();
  }

  async submit(form) {
    if (form.token?.value) sessionStorage.setItem("token", form.token.value.trim());
    this.setState({ sending: true, trouble: null });
    const slow = setTimeout(
      () => this.setState({ trouble: "No answer yet. The change may still be made." }),
      SLOW_MS,
    );
    try {
      const parts = (this.action.fields ?? []).map((field) => field.body(form));
      const { effect } = await this.send(
        Object.assign({ note: form.note.value }, this.action.body, ...parts),
      );
      if (effect) return this.setState({ effect });
      if (this.base && this.action.next) location.hash = this.action.next;
      this.base?.close();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      clearTimeout(slow);
      await this.explain(error);
    } finally {
      clearTimeout(slow);
      this.setState({ sending: false });
      dispatchEvent(new Event("acted"));
    }
  }

  async send(body) {
    const seen = (alarms) =>
      alarms.map(({ id, severity, condition, component }) => ({ id, severity, condition, component }));
    const { alarms } = this.state;
    if (this.props.owner)
      return post([...this.props.owner, this.action.route], { ...body, seen: seen(alarms) });
    let answer;
    for (const [index, alarm] of alarms.entries()) {
      this.left = alarms.slice(index);
      answer = await post(["alarms", alarm.id, this.action.route], { ...body, seen: seen([alarm]) });
    }
    return answer;
  }

  async explain({ status, message }) {
    const done = this.left ? this.state.alarms.length - this.left.length : 0;
    let alarms = this.left ?? this.state.alarms;
    let trouble = `Not done: ${message}.`;
    if (status === null || status === 504) trouble = `${message}, so it is not known whether this was done.`;
    else if (status === 503) trouble = `${message}.`;
    else if (status === 401) sessionStorage.removeItem("token");
    else if (status === 404 && this.left)
      [trouble, alarms] = ["Not done: an alarm has cleared meanwhile.", alarms.slice(1)];
    else if (status === 409) alarms = await this.asTheyAreNow(alarms).catch(() => alarms);
    trouble = (done ? `Done for ${counted(done, "alarm")}; those above are left. ` : "") + sentence(trouble);
    this.setState({ trouble, alarms, asksToken: this.state.asksToken || status === 401 });
  }

  // Only the alarm that was refused is shown anew: another that has changed must still be pointed out.
  async asTheyAreNow([refused, ...others]) {
    if (this.props.owner) return (await get(this.props.owner)).alarms.filter(this.action.clears);
    return [await get(["alarms", refused.id]), ...others];
  }

  render({ name, owner }, { alarms, sending, trouble, asksToken, effect }) {
    const { verb, help, fields = [] } = this.action;
    const subject =
      owner?.[1] ??
      (alarms.length === 1 ? (alarms[0].machine ?? alarms[0].sensor) : counted(alarms.length, "alarm"));
    const onSubmit = (event) => {
      event.preventDefault();
      this.submit(event.target.elements);
    };
    const heading = h("h2", { id: "action-title" }, `${verb}: ${subject}`);
    return h(
      "dialog",
      { "aria-labelledby": "action-title" },
      effect
        ? outcome(heading, effect)
        : h(
            "form",
            { onSubmit },
            heading,
            h("p.quiet", null, help),
            alarms.length > 0 && h("ul.concerned", null, alarms.map(concerned)),
            fields.map((field) => field.element()),
            h(
              "label",
              null,
              name === "note" ? "Note" : "Note (optional)",
              h("textarea", {
                name: "note",
                rows: 3,
                maxlength: 2000,
                required: name === "note",
                autofocus: !fields.length,
              }),
            ),
            asksToken &&
              h(
                "label",
                null,
                "The daemon's token",
                h("input", { name: "token", type: "password", autocomplete: "off" }),
              ),
            h("p.refusal", { role: "alert" }, trouble),
            h(
              "div.buttons",
              null,
              h("button", { type: "button", onClick: () => this.base.close() }, sending ? "Close" : "Cancel"),
              h("button.primary", { type: "submit", disabled: sending || !(owner || alarms.length) }, verb),
            ),
          ),
    );
  }
}

function outcome(heading, effect) {
  const done = h(
    "button.primary",
    { ref: (button) => button && queueMicrotask(() => button.focus()) },
    "Done",
  );
  const words = h("p", { role: "status" }, sentence(effect));
  return h("form", { key: "outcome", method: "dialog" }, heading, words, h("div.buttons", null, done));
}

function concerned(alarm) {
  const part = alarm.component || alarm.sensor;
  const facts = dotted(alarm.title, alarm.machine !== part && alarm.machine, part);
  return h("li", { key: alarm.id }, badge(alarm.severity), " ", facts);
}
