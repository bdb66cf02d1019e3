// The buttons that answer a label, each with its key.

import { byId, el, spoken } from "./dom.js";

// R, S, T and U are the page's own, and 0 is "none of these".
const optionKeys = [..."123456789abcdefghijklmnopqvwxyz"];

function button(key, text, onclick) {
  const made = el("button", { type: "button", onclick }, key && key !== text && el("kbd", {}, key === "enter" ? "↵" : key.toUpperCase()), el("span", {}, text));
  if (key) made.dataset.key = key;
  return made;
}

function numberField({ min, max, integer }, give) {
  const input = el("input", { id: "number", type: "number", min, max, step: integer ? 1 : "any", required: true, placeholder: `${min} to ${max}`, ariaLabel: "Your answer" });
  const save = () => input.reportValidity() && give(input.valueAsNumber);
  return [input, button("enter", "Save", save)];
}

function multiSelect(schema, give) {
  const picked = new Set();
  const save = Object.assign(button("enter", "Save", () => give([...picked])), { className: "primary", disabled: true });
  const toggles = schema.options.map((option, n) => {
    const toggle = button(optionKeys[n], spoken(schema, option), () => {
      if (!picked.delete(option)) picked.add(option);
      toggle.ariaPressed = picked.has(option);
      save.disabled = picked.size === 0;
    });
    return Object.assign(toggle, { ariaPressed: false });
  });
  return [...toggles, button("0", spoken(schema, []), () => give([])), save];
}

function controls(schema, give) {
  const choice = (key, value) => button(key, spoken(schema, value), () => give(value));
  switch (schema.type) {
    case "boolean":
      return schema.true_is_pass ? [choice("p", true), choice("f", false)] : [choice("y", true), choice("n", false)];
    case "categorical":
      return schema.options.map((option, n) => choice(optionKeys[n], option));
    case "multi_select":
      return multiSelect(schema, give);
  }
  const { min, max, integer } = schema.scale;
  if (!integer || min < 0 || max > 10 || max - min > 9) return numberField(schema.scale, give);
  return Array.from({ length: max - min + 1 }, (_, n) => choice(String((min + n) % 10), min + n));
}

// offer shows a label's answers. give gets the one that the reviewer picks.
export function offer(schema, give) {
  const shown = controls(schema, give);
  byId("choices").replaceChildren(...shown);
  byId("choices").className = schema.type + (shown.length > 6 ? " many" : "");
  byId("filter").hidden = !(schema.options?.length > 9);
  byId("filter").value = "";
  byId("number")?.focus({ preventScroll: true });
}

// press clicks the answer that has this key, and reports whether there is one.
export function press(key) {
  const found = [...byId("choices").children].find(child => child.dataset.key === key);
  found?.click();
  return Boolean(found);
}

function filter() {
  const wanted = byId("filter").value.toLowerCase();
  for (const child of byId("choices").children) {
    child.hidden = !child.lastChild.textContent.toLowerCase().includes(wanted);
  }
}

// pickFirstMatch clicks the first answer that the search has left, and ends the search.
export function pickFirstMatch() {
  const first = byId("filter").value && byId("choices").querySelector("button:not([hidden])");
  byId("filter").value = "";
  filter();
  if (first) first.click();
}

byId("filter").addEventListener("input", filter);
