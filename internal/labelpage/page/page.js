// The labelling loop. The server decides which row comes next, and a row leaves the screen
// only once its answer is on disk.

import { byId, count, el, reading, send, spoken, toggleSpans, visible } from "./dom.js";
import { offer, pickFirstMatch, press } from "./keys.js";
import { ask } from "./setup.js";

const lists = {
  new: { title: "New rows", done: "Every row has a label." },
  opinions: { title: "Second opinion", done: "You have answered every row that others labelled.",
    about: "Somebody else has labelled these rows. Your answers show how often reviewers agree, which is the mark for a judge to reach." },
  disputes: { title: "Disputes", done: "No dispute is left.",
    about: "The reviewers disagree on these rows. Your answer settles each one, and the earlier answers are kept." },
  rechecks: { title: "Second look", done: "You have looked at every row again.",
    about: "Some of these labels may be slips, and the rest are mixed in at random. Answer each as if it were new." },
};

let overview, who, view;
// busy is set while a step is on its way, so that no key lands on a row that is not shown yet.
let busy = false;

const position = () => ({ ...who, list: view?.list ?? "new", row: view?.card?.row, kind: view?.card?.kind });

function show(next, status) {
  view = next;
  showProgress();
  showRow();
  byId("status").textContent = view.notice || status;
  byId("status").className = view.notice ? "caution" : "";
}

async function step(name, request = {}, status = "") {
  if (busy) return;
  busy = true;
  const next = await send(name, { ...position(), ...request });
  busy = false;
  if (next) show(next, status);
}

// catchUp moves on if another tab has answered this row. It holds up no key, and gives way to any step.
async function catchUp() {
  const before = view;
  const next = before?.card && await send("show", position());
  if (next && view === before && !busy && next.card?.row !== before.card.row) show(next, "That row was answered in another tab.");
}

function give(value) {
  const save = assessment => step("answer", { value, assessment, reason: byId("reason").value }, `Saved: ${spoken(view.schema, value)}`);
  if (!view.schema.has_assessment) return save();
  if (view.schema.true_is_pass) return save(value ? "pass" : "fail");
  byId("question").replaceChildren(`${spoken(view.schema, value)}. Does the row pass or fail?`);
  offer({ type: "boolean", true_is_pass: true }, passes => save(passes ? "pass" : "fail"));
}

function showProgress() {
  const { labelled, measurable, classes = {}, half_width: halfWidth, aim, goal, more } = view.progress;
  const named = Object.entries(classes).sort((a, b) => b[1] - a[1])
    .map(([name, n]) => `${n.toLocaleString("en")} ${view.schema.type === "boolean" ? spoken(view.schema, name === "true").toLowerCase() : visible(name)}`);
  byId("count").replaceChildren(el("b", {}, `${labelled.toLocaleString("en")} labelled`), named.length > 0 && named.length <= 4 ? ` · ${named.join(", ")}` : "");
  const enough = halfWidth <= 0.1;
  const now = halfWidth && measurable >= 10 ? `${enough ? "Enough" : "So far, enough"} to measure a judge to ±${(Math.ceil(100 * halfWidth) / 100).toFixed(2)}. ` : "";
  const ahead = `About ${more.toLocaleString("en")} more ${now ? "for" : "to measure a judge to"} ±${aim.toFixed(2)}.`;
  byId("outlook").textContent = now + (more > 0 ? ahead : "");
  Object.assign(byId("bar"), { max: goal, value: measurable, className: enough ? "good" : "" });

  byId("lists").replaceChildren(...Object.entries(lists).filter(([name]) => name === "new" || name === view.list || view.left[name] > 0).map(([name, { title }]) =>
    el("button", { type: "button", id: `list-${name}`, ariaPressed: name === view.list, onclick: () => step("show", { list: name, row: null }) },
      title, el("small", {}, view.left[name].toLocaleString("en")))));
  byId("undo").disabled = !view.canUndo;
}

const answerOf = ({ value, assessment }) => spoken(view.schema, value) + (assessment && !view.schema.true_is_pass ? ` (${assessment})` : "");
const reviewerOf = ({ reviewer, stage }) => (visible(reviewer) || "Unnamed") + (stage === "recheck" ? ", on a second look" : "");

function ratings(all) {
  return el("ul", { className: "ratings" }, all.map(rating => el("li", {},
    el("small", {}, reviewerOf(rating)), el("b", {}, answerOf(rating)), rating.reason && el("p", { dir: "auto" }, visible(rating.reason)))));
}

function listedRow(item) {
  const answers = item.ratings && el("small", {}, item.ratings.map(rating => `${reviewerOf(rating)}: ${answerOf(rating)}`).join(" · "));
  const text = el("span", { dir: "auto" }, visible(item.excerpt || `Interaction ${item.id}`));
  if (item.url) return el("li", {}, el("a", { href: item.url, target: "_blank", rel: "noreferrer" }, text, answers));
  return el("li", {}, el("button", { type: "button", ariaCurrent: item.row === view.card?.row, onclick: () => step("show", { row: item.row }) }, text, answers));
}

const fitCommand = lead => [el("p", {}, lead), el("pre", { className: "command" }, view.fit)];

function showRow() {
  const { card, schema, list, listed } = view;
  byId("about").replaceChildren(card ? lists[list].about ?? "" : "");
  if (overview.queueURL) {
    byId("about").replaceChildren("Label these rows in ", el("a", { href: overview.queueURL, target: "_blank", rel: "noreferrer" }, "your Datadog queue"),
      ", from the top down. Each link opens the row's trace. Run the command again to see your progress.");
  } else if (card?.kind === "settlement" && list === "rechecks") {
    byId("about").replaceChildren("Your answer differs from the label. Which is right?");
  }
  byId("listed").replaceChildren(...(listed ?? []).map(listedRow));
  byId("listed").hidden = !listed;
  byId("row").hidden = !card && Boolean(listed);
  byId("answer").hidden = Boolean(overview.queueURL);
  byId("answer").className = card ? "" : "idle";
  if (card) {
    byId("row").replaceChildren(...(card.ratings ? [ratings(card.ratings)] : []), reading(card), el("code", { id: "row-id" }, visible(card.id)));
    byId("question").replaceChildren(el("b", {}, visible(schema.name)), visible(schema.description ?? ""));
    byId("reason").value = card.reason;
    offer(schema, give);
  } else {
    byId("row").replaceChildren(el("div", { className: "done" }, el("h1", {}, lists[list].done), fitCommand("To fit a judge to these labels, run:")));
    byId("choices").replaceChildren();
  }
  scrollTo(0, 0);
  byId("row").animate({ opacity: [0.55, 1] }, 110); // rows can look alike, so mark the change
}

async function start(label, reviewer, change) {
  byId("work").hidden = byId("answer").hidden = byId("who").hidden = byId("finish").hidden = true;
  byId("lists").replaceChildren();
  view = null;
  overview = await send("overview");
  if (!overview) return;
  who = { label: label || overview.label, reviewer: reviewer || overview.reviewer };
  if (change || !who.label || !who.reviewer) who = await ask(overview, who.label, who.reviewer);
  sessionStorage.setItem(location.pathname, JSON.stringify(who));
  document.title = `${who.label} · ${overview.source} · judgefit`;
  byId("who").textContent = visible(who.reviewer);
  byId("work").hidden = byId("who").hidden = byId("finish").hidden = false;
  await step("show");
  const unfinished = ["disputes", "rechecks"].find(name => view?.left[name] > 0);
  if (view?.left.new === 0 && unfinished) await step("show", { list: unfinished });
}

async function finish() {
  if (!await send("finish")) return;
  byId("work").replaceChildren(el("div", { className: "done" },
    el("h1", {}, `${count(view.progress.labelled, "row")} labelled`), fitCommand("Every answer is saved, and you can close this tab. To fit a judge, run:")));
  byId("answer").hidden = byId("who").hidden = byId("finish").hidden = byId("lists").hidden = true;
  view = null;
}

function nextList(by) {
  const tabs = [...byId("lists").children];
  tabs.at((tabs.findIndex(tab => tab.ariaPressed === "true") + by) % tabs.length).click();
}

const commands = {
  r: () => byId("reason").focus(),
  s: () => byId("skip").click(),
  t: toggleSpans,
  u: () => byId("undo").click(),
  "/": () => byId("filter").focus(),
  "[": () => nextList(-1),
  "]": () => nextList(1),
};

function onKey(event) {
  if (!view || event.metaKey || event.ctrlKey !== event.altKey || event.isComposing) return; // AltGr is both
  const key = event.key.toLowerCase();
  if (event.target === byId("reason") || event.target === byId("filter")) {
    if (key !== "enter" && key !== "escape") return;
    event.preventDefault();
    event.target.blur();
    if (event.target === byId("filter") && key === "enter") pickFirstMatch();
    byId("number")?.focus();
  } else if (key === "enter" && event.target.matches("button, summary, a")) {
    // Enter presses what was reached with Tab.
  } else if (event.repeat || busy) {
    // A key that is held down must not answer rows that nobody has read.
  } else if (Object.hasOwn(commands, key)) {
    event.preventDefault();
    commands[key]();
  } else if (press(key)) {
    event.preventDefault();
  }
}

addEventListener("keydown", onKey);
// A clicked button would keep the focus, and take the next Enter or space.
addEventListener("click", event => event.detail > 0 && event.target.closest("button, summary")?.blur());
addEventListener("focus", catchUp);
byId("skip").onclick = () => view.card && step("skip", {}, "Skipped. It comes back at the end.");
byId("undo").onclick = () => step("undo", {}, "Undone. Answer this row again.");
byId("who").onclick = () => start(who.label, who.reviewer, true);
byId("finish").onclick = finish;

const { label, reviewer } = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};
start(label, reviewer);
