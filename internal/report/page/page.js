// The label switcher and the row browser. Text only ever enters the page as text nodes,
// and only one page of rows is in the document at a time.
"use strict";

const PAGE_SIZE = 8;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const rows = JSON.parse(byId("row-data").textContent);
let label = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// The fences of the judge's message become titles. The line before the first is the same in every row.
function evidence(message) {
  const text = message.replace(/^.*\n\n(?=<evidence )/, "").replace(/\n<\/evidence>\s*$/, "");
  const parts = text.split(/(?:^|\n<\/evidence>\n\n)<evidence name="(.*)">\n/);
  const box = element("div", "evidence", ...parts.map((part, i) => (i % 2 ? element("b", "", part) : part)));
  box.tabIndex = 0;
  return box;
}

function passLine(pass, index) {
  if (pass.failure) return `No answer: ${pass.failure}`;
  const confidence = pass.confidence === undefined ? "" : `, confidence ${pass.confidence}`;
  return pass.answers[index] + confidence + (pass.swapped ? " (it saw the outputs swapped, and its reason names them so)" : "");
}

function judgeSide(row, index) {
  const vote = row.labels[index].vote;
  const main = row.passes.find((pass) => pass.answers?.[index] === vote) ?? row.passes[0];
  const others = row.passes.filter((pass) => pass !== main);
  return element("div", "",
    element("h4", "", "Judge"),
    element("b", "", vote ?? "No answer"),
    main?.confidence !== undefined && element("small", "", `confidence ${main.confidence}`),
    main && element("p", "", main.reasoning ?? main.failure),
    others.length > 0 && element("details", "",
      element("summary", "", others.length === 1 ? "1 more call" : `${others.length} more calls`),
      ...others.map((pass) => element("p", "", element("b", "", passLine(pass, index)), "\n", pass.reasoning))));
}

function rowCard(row, index) {
  const answer = row.labels[index];
  const tag = (tone, text) => element("span", `tag ${tone}`, text);
  return element("article", "row",
    element("header", "",
      tag(answer.tone, answer.outcome),
      answer.flipped && tag("caution", "flips"),
      answer.suspect && tag("caution", "label looks wrong"),
      tag("quiet", row.holdout ? "holdout" : "train"),
      element("code", "", row.id)),
    element("div", "sides",
      element("div", "", element("h4", "", "Evidence"), evidence(row.evidence)),
      element("div", "",
        element("h4", "", "Reviewers"),
        element("b", "", answer.truth),
        answer.app && element("small", "", `the app said ${answer.app}`),
        element("p", answer.reason ? "" : "quiet", answer.reason ?? "No reason given.")),
      judgeSide(row, index)),
    answer.bucket && element("p", "reading", element("b", "", answer.bucket), answer.description && " — ", answer.description));
}

function showRows(box, shown, index, summary, page = 0) {
  const pages = Math.ceil(shown.length / PAGE_SIZE);
  const turn = (text, to) => {
    const button = element("button", text.toLowerCase(), text);
    button.disabled = to < 0 || to >= pages;
    button.onclick = () => {
      showRows(box, shown, index, summary, to);
      box.querySelector(`.${button.className}:enabled`)?.focus({ preventScroll: true });
      if (box.getBoundingClientRect().top < 0) box.scrollIntoView();
    };
    return button;
  };
  const pager = (text) => element("div", "pager",
    element("span", "count", text),
    ...(pages > 1 ? [element("span", "", `Page ${page + 1} of ${pages}`), turn("Previous", page - 1), turn("Next", page + 1)] : []));
  const cards = shown.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map((row) => rowCard(row, index));
  box.replaceChildren(pager(summary), ...cards, ...(pages > 1 ? [pager("")] : []));
}

const labelled = () => rows.filter((row) => row.labels[label]);

function searchText(row) {
  row.search ??= [
    row.id, row.evidence,
    ...row.passes.map((pass) => pass.reasoning),
    ...row.labels.flatMap((answer) => [answer?.reason, answer?.description]),
  ].join("\n").toLowerCase();
  return row.search;
}

function filterRows() {
  const [text, bucket, name, side] = ["text", "bucket", "class", "side"].map((id) => byId(`filter-${id}`).value);
  const [errors, flips] = ["errors", "flips"].map((id) => byId(`filter-${id}`).checked);
  const wanted = text.trim().toLowerCase();
  const pool = labelled();
  const shown = pool.filter((row) => {
    const answer = row.labels[label];
    return (!errors || answer.tone !== "good") &&
      (!flips || answer.flipped) &&
      (!bucket || answer.bucket === bucket) &&
      (!name || answer.classes.includes(name)) &&
      (!side || (side === "holdout") === Boolean(row.holdout)) &&
      (!wanted || searchText(row).includes(wanted));
  });
  // Largest error first. A row with no answer has nothing to read, so it comes last.
  const size = (row) => (row.labels[label].vote === undefined ? 0 : row.labels[label].loss);
  if (errors) shown.sort((a, b) => size(b) - size(a));
  showRows(byId("row-list"), shown, label, `${shown.length.toLocaleString("en")} of ${pool.length.toLocaleString("en")} rows`);
}

function offer(select, values) {
  const names = [...new Set(values)].filter(Boolean).sort(new Intl.Collator("en", { numeric: true }).compare);
  select.replaceChildren(select.options[0], ...names.map((name) => new Option(name, name)));
  select.value = "";
  select.hidden = names.length === 0;
}

function showLabel(index) {
  label = index;
  for (const tab of all(".tab")) tab.hidden = Number(tab.dataset.label) !== index;
  for (const button of all(".tabs button")) button.setAttribute("aria-pressed", Number(button.dataset.label) === index);
  if (rows.length === 0) return;
  const answers = labelled().map((row) => row.labels[label]);
  offer(byId("filter-bucket"), answers.map((answer) => answer.bucket));
  offer(byId("filter-class"), answers.flatMap((answer) => answer.classes));
  filterRows();
}

for (const tabs of all(".tabs")) tabs.hidden = false;
for (const button of all(".tabs button")) {
  button.onclick = () => {
    // Sections above change height too, so the button is kept under the pointer.
    const top = button.getBoundingClientRect().top;
    showLabel(Number(button.dataset.label));
    scrollBy(0, button.getBoundingClientRect().top - top);
  };
}
for (const link of all("a[data-bucket]")) {
  link.onclick = () => {
    for (const id of ["text", "class", "side"]) byId(`filter-${id}`).value = "";
    for (const id of ["errors", "flips"]) byId(`filter-${id}`).checked = false;
    byId("filter-bucket").value = link.dataset.bucket;
    filterRows();
  };
}
for (const box of all(".suspects")) {
  const index = Number(box.dataset.label);
  showRows(box, rows.filter((row) => row.labels[index]?.suspect), index, "");
}
if (rows.length > 0) {
  byId("browser").hidden = false;
  byId("filter-errors").checked = labelled().some((row) => row.labels[label].tone !== "good");
  byId("filters").oninput = filterRows;
}
document.body.classList.add("live");
showLabel(0);
