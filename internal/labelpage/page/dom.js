// Building the page. Text only ever enters as text nodes, so a row cannot become markup.

export const byId = id => document.getElementById(id);

// el makes an element. Children that are false or null are left out.
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(child => child || child === 0));
  return element;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// visible spells out the characters that hide or reorder text.
export const visible = text => text.replace(/[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));

// spoken writes an answer as its button does.
export function spoken(schema, value) {
  if (typeof value === "boolean") return (schema.true_is_pass ? ["Fail", "Pass"] : ["No", "Yes"])[+value];
  if (Array.isArray(value)) return visible(value.join(" + ")) || "None of these";
  return visible(String(value ?? "No answer"));
}

function turn({ speaker, text, code }) {
  const body = el(code ? "pre" : "p", { dir: "auto" }, visible(text));
  if (speaker === "system" && text.length > 400) {
    return el("details", { className: "turn system" }, el("summary", {}, `system · ${count(text.length, "character")}`), body);
  }
  const known = ["user", "assistant"].includes(speaker) ? speaker : "";
  return el("div", { className: speaker ? `turn ${known}` : "" }, speaker && el("h4", {}, visible(speaker)), body);
}

const section = ({ title, role, turns }) => el("section", { className: role }, el("h3", {}, visible(title)), turns.map(turn));

function span({ name, kind, depth, failed, reviewed, sections }) {
  const details = el("details", { className: "span", open: failed || reviewed || kind === "retrieval" || kind === "tool" },
    el("summary", {}, el("b", {}, visible(name)), el("span", { className: "tag quiet" }, visible(kind)),
      failed && el("span", { className: "tag bad" }, "error"), reviewed && el("span", { className: "tag good" }, "the span to label")),
    (sections ?? []).map(section));
  details.style.setProperty("--depth", Math.min(depth, 6));
  return details;
}

function trace(spans, n, traces) {
  const toggle = el("button", { type: "button", className: "plain", onclick: toggleSpans }, el("kbd", {}, "T"), " Open or close all");
  return el("section", { className: "trace" },
    el("h3", {}, traces.length > 1 ? `Trace ${n + 1} of ${traces.length}` : "Trace", n === 0 && toggle), (spans ?? []).map(span));
}

// reading shows a row: what the app was given, what it produced, and its steps.
export function reading({ sections, traces }) {
  const part = (className, children) => children?.length > 0 && el("div", { className }, children);
  return el("div", { className: "sides" },
    part("given", sections?.filter(s => s.role !== "output").map(section)),
    part("produced", sections?.filter(s => s.role === "output").map(section)),
    part("steps", traces?.map(trace)));
}

export function toggleSpans() {
  const spans = [...document.querySelectorAll("main:not([hidden]) .span")];
  const open = spans.some(details => !details.open);
  for (const details of spans) details.open = open;
}

// send posts a step to the server. It shows what went wrong, and then returns null.
export async function send(step, request = {}) {
  let trouble = "judgefit label has stopped. Every earlier answer is saved. Run the command again to go on.";
  try {
    const response = await fetch(step, { method: "POST", body: JSON.stringify(request) });
    if (response.ok) {
      byId("trouble").hidden = true;
      return await response.json();
    }
    if (response.status !== 403) trouble = await response.text();
  } catch {
    // Nothing is listening, which the message above says.
  }
  byId("trouble").replaceChildren(el("p", {}, step === "answer" && el("b", {}, "This answer was not saved. "), trouble));
  byId("trouble").hidden = false;
  return null;
}
