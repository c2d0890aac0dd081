// Draws status.json. Every name and message becomes a text node, and never markup.
import { keyed, patch } from "./patch.js";

const REFRESH_MILLIS = 3000;
const PATIENCE_MILLIS = 10000;
const MOST_FAULTS = 5;
const TONES = {
  running: "good", current: "good", snapshots: "good",
  loading: "busy", repairing: "busy",
  paused: "idle", stopped: "idle",
  waiting: "bad", silent: "bad", held: "bad", incomplete: "bad", gap: "bad", absent: "bad",
};
const STEPS = { capture: "Source to Kafka", load: "Kafka to Snowflake", apply: "Into the tables" };

const byId = (id) => document.getElementById(id);
const fill = (id, ...children) => patch(byId(id), children);
const headings = [...document.querySelectorAll("th")];
const opened = new Set();
let entries = [];
let sorting = null;
let answeredAt = Date.now();
let nextRefresh;

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.flat().filter((child) => child));
  return element;
}

const count = (n) => (n == null ? "–" : n.toLocaleString("en-US", { maximumFractionDigits: n < 10 ? 1 : 0 }));
const plural = (n, thing) => `${count(n)} ${thing}${n === 1 ? "" : "s"}`;
const time = (at) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
const pill = (state) => el("span", `pill ${TONES[state] ?? ""}`, state);
const prose = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", "", part) : part));

function seconds(n) {
  if (n == null) return "–";
  if (n < 120) return `${n} s`;
  if (n < 7200) return `${Math.floor(n / 60)} min`;
  return n < 172800 ? `${count(n / 3600)} h` : `${count(n / 86400)} days`;
}

function bytes(n) {
  const unit = Math.min(4, Math.floor(Math.log10(Math.max(1, n)) / 3));
  return `${count(n / 1000 ** unit)} ${["B", "kB", "MB", "GB", "TB"][unit]}`;
}

function chart(title, samples, field, format) {
  const known = samples.filter((sample) => sample[field] != null);
  const start = Date.parse(known[0]?.at);
  const span = Date.parse(known.at(-1)?.at) - start || 0;
  const peak = Math.max(0, ...known.map((sample) => sample[field]));
  const points = known
    .map((s) => `${(100 * (Date.parse(s.at) - start)) / (span || 1)},${100 - (92 * s[field]) / (peak || 1)}`)
    .join(" ");
  const shape = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, area, line] = ["svg", "polygon", "polyline"].map(shape);
  svg.setAttribute("viewBox", "0 0 100 101");
  svg.setAttribute("preserveAspectRatio", "none");
  area.setAttribute("points", `0,100 ${points} 100,100`);
  line.setAttribute("points", points);
  svg.append(area, line);
  const range = `peak ${format(peak)} in the last ${seconds(Math.round(span / 1000))}`;
  return el("figure", "", el("figcaption", "", el("b", "", title), range), svg);
}

function step(stage, headline, pending) {
  const facts = [`${count(stage.changesPerSecond)} changes/s`, pending != null && `${count(pending)} waiting`];
  return el("div", `step ${TONES[stage.state]}`,
    el("div", "bar", el("h3", "", STEPS[stage.stage]), el("span", "faint", stage.stage), pill(stage.state)),
    el("p", "big", headline),
    el("p", "faint", facts.filter(Boolean).join(" · ")),
    stage.lastError && el("p", "faint", `Since ${time(stage.lastError.at)}`));
}

function flow(name, paused, remarks, steps, history, lagTitle, lagFormat, gone = 0) {
  return el("section", "",
    el("div", "bar", el("h2", "", name), el("span", "faint aside", remarks.filter(Boolean).join(" · "))),
    paused && el("p", "notice idle", prose(`Paused by ${paused.by}, ${time(paused.at)}. To continue, run \`firn resume ${name}\`.`)),
    gone > 0 ? el("p", "faint", prose(`Gone: ${plural(gone, "table")}. \`firn teardown ${name} --gone\` removes what Firn keeps for gone tables.`)) : null,
    el("div", "flow", steps),
    el("div", "pair",
      chart("Changes per second", history, "changesPerSecond", count),
      chart(lagTitle, history, "lag", lagFormat)));
}

function sourceFlow({ source, paused, log, goneTables, stages, tables }, history) {
  const remarks = [
    plural(tables.length, "table"),
    log && `${bytes(log.bytes)} of ${log.kind} kept at the source`,
    log?.bytesLeft != null && `${bytes(log.bytesLeft)} to its limit`,
    log?.keptSeconds != null && `for ${seconds(log.keptSeconds)}`,
  ];
  const headline = (stage) => (stage.lagSeconds == null ? "Nothing yet" : `${seconds(stage.lagSeconds)} lag`);
  const steps = stages.map((stage) => step(stage, headline(stage), stage.pendingChanges));
  return flow(source, paused, remarks, steps, history[source] ?? [], "Lag from source to table", seconds, goneTables);
}

function blockFlow({ block, paused, load, topics }, history) {
  const lag = topics.reduce((sum, topic) => sum + topic.lag, 0);
  const steps = [step(load, `${plural(lag, "offset")} behind`, null)];
  return flow(block, paused, [plural(topics.length, "raw topic")], steps, history[block] ?? [], "Offsets behind", count);
}

// One line of the list. `details` holds pairs of a label and a text; an absent text is left out.
function tableEntry(table, now) {
  const { snapshot, unloaded, lastVerify } = table;
  const differs = lastVerify?.differences > 0;
  const left = snapshot?.secondsLeft == null ? "" : `, ${seconds(snapshot.secondsLeft)} left`;
  return {
    name: table.table,
    target: table.target,
    state: table.state,
    mode: table.mode,
    progress: snapshot?.rows && `${Math.min(99, Math.floor((100 * snapshot.rows) / snapshot.estimatedRows))}%${left}`,
    marks: [
      table.behind && ["idle", "behind"],
      differs && ["bad", "differs"],
      table.overflows > 0 && [table.overflowFault ? "bad" : "idle", plural(table.overflows, "overflow")],
      table.lostVersions && ["idle", "lacks versions"],
    ].filter(Boolean),
    fault: TONES[table.state] === "bad" ? (table.note ?? table.state)
      : differs ? `Verify found ${plural(lastVerify.differences, "difference")}. Run \`firn verify --repair\`.`
      : table.overflowFault,
    lag: table.lagSeconds,
    behind: table.behind,
    pending: table.pendingChanges,
    rate: table.changesPerSecond,
    verified: lastVerify && Math.max(0, Math.round((now - Date.parse(lastVerify.at)) / 1000)),
    details: [
      ["Target", table.target],
      ["Mode", table.mode],
      ["Note", table.note],
      ["Shows the source at", table.sourceTime && time(table.sourceTime)],
      ["Snapshot", snapshot && `${count(snapshot.rows)} of about ${plural(snapshot.estimatedRows, "row")}, ${bytes(snapshot.bytes)}${left}`],
      ["Waiting in Kafka", plural(unloaded.changes, "change") + (unloaded.changes ? `, for ${seconds(unloaded.lagSeconds)}` : "")],
      ["Kafka may delete them in", unloaded.retentionSecondsLeft != null && seconds(unloaded.retentionSecondsLeft)],
      ["Waiting in the change log", plural(table.pendingChanges - unloaded.changes, "change")],
      ["Topic", table.topic + (table.topicBytes == null ? "" : `, ${bytes(table.topicBytes)}`)],
      ["Overflows", count(table.overflows)],
      ["Dead letters", count(table.deadLetters)],
      ["Last verify", lastVerify ? `${plural(lastVerify.differences, "difference")} in ${plural(lastVerify.rows, "row")}, ${time(lastVerify.at)}` : "never"],
      ...table.schemaChanges.map((change) => ["Schema change", `${change.description}, ${time(change.time)}`]),
    ],
  };
}

function topicEntry(topic) {
  return {
    name: topic.topic,
    target: topic.table,
    state: topic.state,
    fault: topic.notes[0] ?? (topic.deadLetters > 0 && "It has dead letters. See `firn dead-letters list`."),
    mode: "raw",
    marks: [],
    pending: topic.lag,
    details: [
      ["Target", topic.table],
      ...topic.notes.map((note) => ["Note", note]),
      ["Last landed", topic.landedAt ? time(topic.landedAt) : "never"],
      ["Dead letters", count(topic.deadLetters)],
    ],
  };
}

const keyOf = (entry) => `${entry.mode === "raw" ? entry.target : ""} ${entry.name}`;

function rows(entry) {
  const key = keyOf(entry);
  const button = el("button", "", entry.name);
  button.value = key;
  button.setAttribute("aria-expanded", opened.has(key));
  const row = el("tr", "entry",
    el("td", "", button),
    el("td", "wide faint", entry.target ?? "–"),
    el("td", "wide faint", entry.mode),
    el("td", "", pill(entry.state), entry.progress && ` ${entry.progress}`,
      entry.marks.flatMap(([tone, text]) => [" ", el("span", `pill ${tone}`, text)])),
    el("td", `number lag ${entry.behind ? "idle" : ""} ${entry.lag >= 60 ? "long" : ""}`, seconds(entry.lag)),
    el("td", "wide number", count(entry.pending)),
    el("td", "wide number", count(entry.rate)),
    el("td", "wide number faint", entry.verified == null ? "–" : `${seconds(entry.verified)} ago`));
  keyed(key, row);
  if (!opened.has(key)) return [row];
  const pairs = entry.details.filter(([, text]) => text);
  const cell = el("td", "", el("dl", "", pairs.flatMap(([label, text]) => [el("dt", "", label), el("dd", "", prose(text))])));
  cell.colSpan = headings.filter((heading) => heading.checkVisibility()).length;
  return [row, keyed(`${key} details`, el("tr", "details", cell))];
}

const urgency = (entry) => (entry.fault ? 0 : entry.state === "gone" ? 4 : TONES[entry.state] !== "good" ? 1 : entry.marks.length ? 2 : 3);

// What needs a look comes first, unless a column was chosen. A row without that value comes last.
function compare(one, other) {
  if (!sorting) return urgency(one) - urgency(other);
  const [a, b] = [one, other].map((entry) => entry[sorting.field]);
  if (a == null || b == null) return (a == null) - (b == null);
  return sorting.direction * (typeof a === "number" ? a - b : a.localeCompare(b));
}

// Rows keep their places under the pointer, or a click would miss its row.
function ordered(shown) {
  const sorted = shown.toSorted(compare);
  if (!byId("tables").matches(":hover, :active")) return sorted;
  const places = new Map([...byId("tables").rows].map((row, place) => [row.dataset.key, place]));
  const place = (entry) => places.get(keyOf(entry)) ?? places.size;
  return sorted.sort((one, other) => place(one) - place(other));
}

function sortBy(heading) {
  const { field } = heading.dataset;
  const first = heading.classList.contains("number") ? -1 : 1;
  if (sorting?.field !== field) sorting = { field, direction: first };
  else sorting = sorting.direction === first ? { field, direction: -first } : null;
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  if (sorting) heading.setAttribute("aria-sort", sorting.direction > 0 ? "ascending" : "descending");
  drawList();
}

function drawList() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const shown = entries.filter(({ name, target, mode, state, marks }) =>
    words.every((word) => [name, target, mode, state, ...marks.map(([, text]) => text)].join(" ").toLowerCase().includes(word)));
  const focused = document.activeElement.closest("#tables button")?.value;
  fill("count", shown.length < entries.length ? `${count(shown.length)} of ${count(entries.length)}` : count(entries.length));
  fill("tables", ...ordered(shown).flatMap(rows));
  [...byId("tables").querySelectorAll("button")].find((button) => button.value === focused)?.focus({ preventScroll: true });
}

function faults(status) {
  const stages = [
    ...status.sources.flatMap(({ source, stages }) => stages.map((stage) => [source, stage])),
    ...status.topicBlocks.map(({ block, load }) => [block, load]),
  ];
  return [
    ...stages
      .filter(([, stage]) => stage.problem || stage.state === "silent")
      .map(([name, stage]) => [`${name}: ${stage.stage}`, stage.problem ?? `It has been silent since ${time(stage.lastSeen)}. See whether its process is up.`]),
    ...status.sources.flatMap(({ source, faults }) => faults.map((fault) => [source, fault])),
    ...entries.filter((entry) => entry.fault).map((entry) => [entry.name, entry.fault]),
    ...status.sources
      .filter((source) => source.deadLetters > source.tables.filter((table) => table.state === "incomplete").reduce((sum, table) => sum + table.deadLetters, 0))
      .map((source) => [source.source, `It has ${plural(source.deadLetters, "dead letter")}. See \`firn dead-letters list\`.`]),
  ];
}

function drawVerdict(tone, text, found) {
  byId("verdict").className = `pill ${tone}`;
  fill("verdict", text);
  document.title = `${text} · Firn`;
  fill("faults",
    ...found.slice(0, MOST_FAULTS).map(([what, why]) => keyed(`${what} ${why}`, el("li", "", el("b", "", what), " · ", prose(why)))),
    ...(found.length > MOST_FAULTS ? [el("li", "", `${count(found.length - MOST_FAULTS)} more are marked below.`)] : []));
}

function drawCost({ secondsPerDay, warehouseSeconds, resumes, observedSeconds, autoSuspendSeconds }, bill) {
  const credits = (part) => part.toFixed(2);
  fill("cost",
    el("p", "big", secondsPerDay == null ? `${seconds(warehouseSeconds)} so far` : `About ${seconds(secondsPerDay)} a day`),
    el("p", "faint", resumes
      ? `Estimated from Firn's statements in the last ${seconds(observedSeconds)}: ${plural(resumes, "resume")}, with AUTO_SUSPEND = ${autoSuspendSeconds || "never"}.`
      : "Firn has woken no warehouse in the last day."),
    el("p", "", `${bill.early ? "So far at least" : "About"} ${credits(bill.credits)} credits a day: warehouse ${credits(bill.warehouse)}, streaming ${credits(bill.streaming)}, storage ${credits(bill.storage)}.`),
    ...bill.notes.map((note) => el("p", "faint", note)));
}

function draw({ status, history }) {
  entries = [
    ...status.sources.flatMap((source) => source.tables.map((table) => tableEntry(table, Date.parse(status.at)))),
    ...status.topicBlocks.flatMap((block) => block.topics.map(topicEntry)),
  ];
  const found = faults(status);
  const stages = [...status.sources.flatMap((source) => source.stages), ...status.topicBlocks.map((block) => block.load)];
  const resting = [...stages, ...entries].find(({ state }) => TONES[state] === "idle");
  const busy = entries.find(({ state }) => TONES[state] === "busy");
  const behind = entries.filter((entry) => entry.behind);
  if (found.length) drawVerdict("bad", plural(found.length, "problem"), found);
  else if (status.needsAttention) drawVerdict("bad", "Needs attention", [["Firn", "`firn status` says why."]]);
  else if (resting) drawVerdict("idle", `Partly ${resting.state}`, []);
  else if (behind.length) drawVerdict("idle", `${plural(behind.length, "table")} behind`, []);
  else if (busy) drawVerdict("busy", `Partly ${busy.state}`, []);
  else drawVerdict("good", "All is well", []);
  fill("name", status.name === "firn" ? "" : status.name);
  fill("updated", `As of ${time(status.at)}`);
  fill("flows",
    ...status.sources.map((source) => sourceFlow(source, history)),
    ...status.topicBlocks.map((block) => blockFlow(block, history)));
  drawList();
  drawCost(status.cost, status.bill);
  const commands = status.commands.slice(0, 5).map(({ at, by, command, unfinished }) =>
    el("p", "", el("code", "", command), el("span", "faint", ` by ${by}, ${time(at)} `), unfinished && el("span", "pill idle", "not finished")));
  fill("commands", ...(commands.length ? commands : [el("p", "faint", "No command has changed anything.")]));
}

function drawOutdated(problem) {
  if (problem) drawVerdict("bad", "Out of date", [["No fresh status", problem]]);
  document.body.classList.toggle("outdated", Boolean(problem));
}

async function refresh() {
  nextRefresh = null;
  try {
    // An address with a password in it cannot be fetched, and the browser has the password by now.
    const address = new URL("status.json", location.origin + location.pathname);
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
    const view = await response.json();
    const problem = view.error ?? view.problem;
    // During an outage the verdict is drawn once, and not first as it last was.
    if (view.status && !(problem && entries.length)) draw(view);
    drawOutdated(problem);
  } catch (failure) {
    drawOutdated(`Firn does not answer (${failure.message}). \`firn status\` works without it.`);
  }
  answeredAt = Date.now();
  nextRefresh = setTimeout(refresh, REFRESH_MILLIS);
}

// A browser slows or stops the timers of a hidden tab, so its verdict may be old when it is shown.
document.addEventListener("visibilitychange", () => {
  if (Date.now() - answeredAt > PATIENCE_MILLIS) drawOutdated("The page was asleep, and is asking again.");
  if (nextRefresh) {
    clearTimeout(nextRefresh);
    refresh();
  }
});
document.addEventListener("freeze", () => drawOutdated("The browser has put the page to sleep."));
headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
byId("search").addEventListener("input", drawList);
byId("tables").addEventListener("click", (event) => {
  const key = event.target.closest(".entry")?.querySelector("button").value;
  if (key) {
    if (!opened.delete(key)) opened.add(key);
    drawList();
  }
});
refresh();
