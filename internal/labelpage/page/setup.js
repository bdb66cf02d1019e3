// The form that asks which label to work on, what its answers are, and who is labelling.

import { byId, count, el, reading, send, visible } from "./dom.js";

const form = byId("setup-form");
const field = name => form.elements.namedItem(name);

function fillDefinition(schema) {
  field("name").value = schema.name;
  field("description").value = schema.description ?? "";
  field("type").value = schema.true_is_pass ? "verdict" : schema.type || "boolean";
  field("options").value = (schema.options ?? []).join("\n");
  field("min").value = schema.scale?.min ?? 1;
  field("max").value = schema.scale?.max ?? 5;
  field("integer").checked = !schema.scale || Boolean(schema.scale.integer);
  showTypeFields();
}

function showTypeFields() {
  byId("options").hidden = !["categorical", "multi_select"].includes(field("type").value);
  byId("scale").hidden = field("type").value !== "numeric";
}

function readDefinition() {
  const schema = { name: field("name").value, description: field("description").value.trim(), type: field("type").value };
  if (schema.type === "verdict") Object.assign(schema, { type: "boolean", true_is_pass: true });
  if (!byId("options").hidden) schema.options = field("options").value.split("\n").map(line => line.trim()).filter(Boolean);
  if (!byId("scale").hidden) schema.scale = { min: Number(field("min").value), max: Number(field("max").value), integer: field("integer").checked };
  return schema;
}

function describe({ schema, labelled }) {
  const answers = {
    boolean: schema.true_is_pass ? "pass or fail" : "yes or no",
    numeric: `${schema.scale?.min} to ${schema.scale?.max}`,
  }[schema.type] ?? count(schema.options?.length ?? 0, "choice");
  return `${answers} · ${count(labelled, "row")} labelled`;
}

function example({ example, unshown }) {
  return el("div", {}, el("h2", {}, "One of the rows"), reading(example), unshown && el("p", { className: "soft" },
    `Not shown: ${visible(unshown.join(", "))}. To show a column, to you and to the judge, run the command with --context-column NAME.`));
}

// ask shows the form, and resolves to the label's name and the reviewer's.
export function ask(overview, label, reviewer) {
  const { labels, proposal, queueURL, rows } = overview;
  let chosen; // null stands for a new label
  const showDefinition = shown => {
    byId("definition").hidden = byId("definition").disabled = !shown;
    byId("edit").hidden = shown || Boolean(queueURL);
  };
  const choose = offer => {
    chosen = offer;
    fillDefinition(offer?.schema ?? proposal);
    field("name").readOnly = Boolean(offer);
    showDefinition(!offer?.ready);
  };
  // A column that is filled on every row may be no label at all, so a new label comes before it.
  const likeliest = labels.find(offer => offer.schema.name === (label || proposal.name))
    ?? (proposal.name ? null : labels.findLast(offer => offer.defined) ?? labels.find(offer => queueURL || offer.labelled < rows || offer.reviewed) ?? null);
  const radio = (offer, title, about) => el("label", { className: "offer" },
    el("input", { type: "radio", name: "label", checked: offer === likeliest, onchange: () => choose(offer) }), el("b", {}, title), el("small", {}, about));

  byId("setup-source").textContent = `${visible(overview.source)} has ${count(rows, "row")}. `
    + (queueURL ? "They are labelled in Datadog, and this page links to each." : "Your answers go in a file beside it.");
  byId("setup-labels").replaceChildren(...labels.map(offer => radio(offer, visible(offer.schema.name), describe(offer))));
  if (!queueURL) byId("setup-labels").append(radio(null, "A new label", ""));
  byId("setup-labels").hidden = labels.length === 0;
  byId("example").replaceChildren(overview.example ? example(overview) : "");
  field("reviewer").value = reviewer || overview.likelyReviewer;
  field("type").onchange = showTypeFields;
  byId("edit").onclick = () => {
    showDefinition(true);
    field("description").focus();
  };
  choose(likeliest);
  byId("setup").hidden = false;
  field(byId("definition").hidden ? "reviewer" : "name").select();

  return new Promise(resolve => {
    form.onsubmit = async event => {
      event.preventDefault();
      const name = byId("definition").hidden ? chosen.schema.name : (await send("define", readDefinition()))?.label;
      if (!name) return;
      document.activeElement.blur();
      byId("setup").hidden = true;
      resolve({ label: name, reviewer: field("reviewer").value.trim() });
    };
  });
}
