// What a dialog asks for beside a note. Each has its `element`, and `body(form)` gives its part of the request.

import { h } from "../dom.js";
import { FOUND } from "../words.js";

const DURATIONS = {
  3600: "1 hour",
  28800: "8 hours",
  86400: "1 day",
  259200: "3 days",
  604800: "1 week",
  2592000: "30 days",
};

export const duration = {
  element: () =>
    h(
      "label",
      null,
      "For",
      h(
        "select",
        { name: "duration_s" },
        Object.entries(DURATIONS).map(([value, text]) =>
          h("option", { value, defaultSelected: text === "8 hours" }, text),
        ),
      ),
    ),
  body: (form) => ({ duration_s: Number(form.duration_s.value) }),
};

export const newBaseline = {
  element: () =>
    h(
      "label.switch",
      null,
      h("input", { name: "new_baseline", type: "checkbox" }),
      "Learn a new baseline: the machine was replaced, or a sensor was moved",
    ),
  body: (form) => ({ new_baseline: form.new_baseline.checked }),
};

export const workOrder = {
  element: () =>
    h("label", null, "Work order (optional)", h("input", { name: "work_order", maxlength: 100 })),
  body: (form) => ({ work_order: form.work_order.value }),
};

export const when = {
  element: () =>
    h(
      "label",
      null,
      "When (if not now)",
      h("input", { name: "time", type: "datetime-local", max: "9999-12-31T00:00" }),
    ),
  body: ({ time }) => time.value && { time: new Date(time.value).toISOString() },
};

export const found = oneOf("found", "What was found?", FOUND);

export const work = oneOf("event", "What is it?", { note: ["A note"], greased: ["Greasing"] }, "note");

// `choices` gives each value its words, and maybe what follows from it.
function oneOf(name, question, choices, usual) {
  const choice = ([value, [words, effect]]) =>
    h(
      "label.switch",
      null,
      h("input", { type: "radio", name, value, required: true, defaultChecked: value === usual }),
      h("span", null, words, effect && h("small", null, effect)),
    );
  return {
    element: () => h("fieldset", null, h("legend", null, question), Object.entries(choices).map(choice)),
    body: (form) => ({ [name]: form[name].value }),
  };
}
