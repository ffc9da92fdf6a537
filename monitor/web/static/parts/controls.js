// Controls that several views have.

import { amend } from "../address.js";
import { h } from "../dom.js";

export const PAGE = 100; // rows

// A row of buttons of which one is pressed. `options` is a list of [value, label].
export function chooser(label, options, chosen, onChange) {
  return h(
    "div.chooser",
    { role: "group", "aria-label": label },
    options.map(([value, text]) =>
      h("button", { key: value, "aria-pressed": value === chosen, onClick: () => onChange(value) }, text),
    ),
  );
}

// The same as a list, for many options.
export function picker(label, options, chosen, onChange, { labelled = true } = {}) {
  const list = h(
    "select",
    {
      "aria-label": label,
      value: chosen,
      onChange: ({ target }) => onChange(options[target.selectedIndex][0]),
    },
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );
  return h("label.picker", null, labelled && h("span", null, label), list);
}

export function toggle(label, checked, onChange) {
  const box = h("input", { type: "checkbox", checked, onChange: ({ target }) => onChange(target.checked) });
  return h("label.switch", null, box, label);
}

export function searchBox(query, placeholder) {
  return h("input.search", {
    type: "search",
    value: query.q ?? "",
    maxlength: 200,
    placeholder,
    "aria-label": "Find",
    onInput: ({ target }) => amend({ q: target.value, limit: null }),
  });
}

export function limitOf(query) {
  return Number.parseInt(query.limit) > 0 ? Number.parseInt(query.limit) : PAGE;
}

export function showMore(shown, total) {
  const button = h("button", { onClick: () => amend({ limit: shown + PAGE }) }, "Show more");
  return shown < total && h("p.footer", null, `The most urgent ${shown} of ${total}. `, button);
}
