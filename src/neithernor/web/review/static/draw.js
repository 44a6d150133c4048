// Drawing a reply of the server. Users' text enters the document as text nodes alone.

const REASONS = {
  likeliest: "the likeliest unread row",
  doubtful: "the most doubtful unread row",
  random: "drawn at random",
  textless: "it has no text, so the advice to stop cannot cover it",
  chosen: "your choice",
};
export const DONE = { include: "included", exclude: "excluded", skip: "skipped" };
const LONGEST_HEADING = 300;
// A reference's parts, as the readers of RIS and the usual exports name their columns.
const REFERENCE = [
  /^(first)?author(s|names)?$/,
  /^(publication|published)?year$/,
  /^(journal(name|title)?|(secondary|publication|source)title|alternatetitle3)$/,
  /^doi$/,
];
const RIGHT_TO_LEFT = /(?=\p{L})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

export const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.floor(1000 * share + 1e-6) / 10}%`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

// `dir="auto"` goes by the first letter, which may belong to a name such as COVID-19.
const direction = (text) => (2 * (text.match(RIGHT_TO_LEFT)?.length ?? 0) > (text.match(/\p{L}/gu)?.length ?? 0) ? "rtl" : "ltr");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  if (made.dir === "auto") made.dir = direction(made.textContent);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);

// Drawing only what has changed keeps a selection, the focus and a screen reader's place.
const drawn = new Map();
function ifChanged(part, data, draw) {
  const now = JSON.stringify(data);
  if (drawn.get(part) === now) return;
  drawn.set(part, now);
  const focused = document.activeElement.id;
  draw();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export function say(id, text) {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text;
  byId(id).hidden = !text;
}

function marked(line, quotes) {
  const found = quotes.map((quote) => [line.indexOf(quote), quote.length]).filter(([start]) => start >= 0);
  const parts = [];
  let end = 0;
  for (const [start, length] of found.sort((one, other) => one[0] - other[0])) {
    const from = Math.max(start, end);
    if (start + length <= from) continue;
    parts.push(line.slice(end, from), element("mark", {}, line.slice(from, (end = start + length))));
  }
  return [...parts, line.slice(end)];
}

function drawText(text, quotes) {
  const lines = text.split("\n").filter((line) => line.trim());
  // With several columns of text, the first is most often a title.
  const heading = lines.length > 1 && lines[0].length <= LONGEST_HEADING ? lines.shift() : "";
  byId("heading").replaceChildren(...marked(heading, quotes));
  Object.assign(byId("heading"), { hidden: !heading, dir: direction(heading) });
  byId("text").replaceChildren(...lines.map((line) => element("p", { dir: "auto" }, marked(line, quotes))));
}

function reference({ cells, text, duplicates }) {
  const filled = Object.entries(cells).filter(([, cell]) => cell.trim());
  const part = (pattern) => filled.find(([column]) => pattern.test(column.toLowerCase().replace(/[\s_-]/g, "")))?.[1];
  const parts = text ? REFERENCE.map(part).filter((cell) => cell && !text.includes(cell)) : [];
  const numbers = shortened(duplicates.map((number) => number + 1).join(", "), 60);
  const copies = duplicates.length && `Your label also goes to ${counted(duplicates.length, "duplicate")}: row ${numbers}`;
  return [...parts.map((cell) => shortened(cell, 120)), copies].filter(Boolean).join(" · ");
}

function withoutText({ cells }) {
  const filled = Object.entries(cells).filter(([, cell]) => cell.trim());
  return ["This row has no text.", ...filled.map(([column, cell]) => `${column}: ${shortened(cell, 2000)}`)].join("\n");
}

function chance(probability) {
  const bar = span("bar");
  bar.style.setProperty("--share", `${100 * probability}%`);
  return span("chance", bar, span("unseen", "probability "), probability.toFixed(2));
}

function atomItem(atom, place, path, failed) {
  const answers = [true, false].map((holds) => {
    const word = holds ? "Yes" : "No";
    const button = element("button", { type: "button", id: `${word}${path}`, value: holds }, word);
    button.dataset.atom = place;
    button.ariaLabel = `${word}: ${atom.wording}`;
    button.ariaPressed = atom.corrected === holds;
    return button;
  });
  const status = failed && atom.status === "not judged yet" ? "not judged" : atom.status;
  const judged = status === "judged" ? chance(atom.probability) : span("status muted", status);
  return element(
    "li",
    { className: atom.corrected === null ? "atom" : "atom corrected" },
    element("p", { dir: "auto", className: "wording" }, atom.wording),
    element(
      "div",
      { className: "across" },
      span("opinion", judged),
      span("answers", place < 9 && element("kbd", { ariaHidden: true }, String(place + 1)), answers),
    ),
    atom.quote && element("blockquote", { dir: "auto", className: "opinion" }, atom.quote),
  );
}

function branch(node, atoms, failed, path = "") {
  if (typeof node === "number") return atomItem(atoms[node], node, path, failed);
  const [operator, holds, operands] = node;
  return element(
    "li",
    {},
    element("p", {}, span("operator", operator), " ", holds !== null && span(`opinion value ${holds}`, holds ? "holds" : "fails")),
    element("ul", {}, operands.map((operand, at) => branch(operand, atoms, failed, `${path}-${at}`))),
  );
}

function drawRow({ row, progress }) {
  byId("rule").hidden = !row;
  for (const label in DONE) {
    byId(label).ariaDisabled = !row;
    byId(label).classList.toggle("given", row?.label === label);
  }
  if (!row) {
    const left = progress.skipped.length ? "Go through the skipped ones, to decide them." : "Download the labels, or close this page.";
    say("about", "");
    say("reference", "");
    return ifChanged("text", left, () => drawText(`Every row is read\n${left}`, []));
  }
  say("about", `Row ${grouped(row.number + 1)} · ${row.label ? `you ${DONE[row.label]} it` : REASONS[row.reason]}`);
  say("reference", reference(row));
  const quotes = row.atoms.flatMap((atom) => atom.quote?.split("\n") ?? []).filter(Boolean);
  ifChanged("text", [row.number, row.text, quotes], () => drawText(row.text || withoutText(row), quotes));
  const failed = Boolean(row.error || progress.error || !row.text);
  ifChanged("tree", [row.tree, row.atoms, failed], () => byId("tree").replaceChildren(branch(row.tree, row.atoms, failed)));
  const decided = row.decision ? [span("decision", row.decision), " ", chance(row.probability)] : [];
  ifChanged("chance", [row.decision, row.probability], () => byId("chance").replaceChildren(...decided));
  const worded = (name) => row.atoms.find((atom) => atom.name === name)?.wording ?? name;
  say("missing", row.missing.length ? `Missing: ${row.missing.map(worded).join("; ")}` : "");
  const trouble = row.error ?? progress.error;
  say("trouble", trouble && `${trouble}. You can go on labelling.`);
}

export function drawLabels({ rows, total }) {
  const item = ([number, label, text]) => {
    const title = element("bdi", { dir: "auto" }, text.split("\n")[0] || `Row ${grouped(number + 1)}`);
    const button = element("button", { type: "button", id: `label-${number}` }, span(`value ${label}`, DONE[label]), " ", title);
    button.dataset.row = number;
    return element("li", {}, button);
  };
  ifChanged("listed", rows, () => byId("listed").replaceChildren(...rows.map(item)));
  say("found", counted(total, "row"));
  byId("more").hidden = rows.length === total;
}

// A guarantee is tested on the included rows of the random sample, so it needs enough of those.
function guarantee([recall, needed], { random, random_included, unread }, shareDrawn) {
  const [flag, lacking] = [`fit-rule --min-recall ${recall}`, needed - random_included];
  if (lacking <= 0) return `You have enough labels for ${flag}.`;
  const labels = Math.ceil((lacking * (random + 2)) / (random_included + 1) / shareDrawn);
  const outlook = labels <= unread ? `about ${counted(labels, "more label")}, at this rate` : unread ? `that may take all ${grouped(unread)} unread rows, or more than the table has` : "the table has too few";
  return `${flag} needs ${needed} included rows in the random sample, and you have ${random_included}: ${outlook}.`;
}

function drawProgress({ progress, confidence, guarantees, share_drawn, undoable }) {
  const { rows, duplicates, included, excluded, skipped, unread, judged, random, advice } = progress;
  const read = `${grouped(rows - unread)} of ${grouped(rows)} read`;
  say("counts", `${grouped(included)} included · ${read}`);
  Object.assign(byId("bar"), { ariaValueMax: rows, ariaValueNow: rows - unread, ariaValueText: read });
  [included, excluded, skipped.length].forEach((count, at) => (byId("bar").children[at].style.width = `${(100 * count) / rows}%`));
  say("advice", advice && !advice.stop ? advice.message : "");
  say("stop", advice?.stop && unread ? advice.message : "");
  say("recall", advice && included ? `Your labels so far show a recall of at least ${percent(advice.supported_recall)}, with ${percent(confidence)} confidence.` : "");
  const needs = share_drawn ? guarantees.map((one) => guarantee(one, progress, share_drawn)) : [];
  ifChanged("guarantees", needs, () => byId("guarantees").replaceChildren(...needs.map((one) => element("p", {}, one))));
  // Once every row is read, they are all in the sample, though none may have been drawn.
  const sample = random && unread && `${grouped(random)} in the random sample`;
  const counts = [`${grouped(excluded)} excluded`, `${grouped(skipped.length)} skipped`, sample, duplicates && `${counted(duplicates, "duplicate")} not shown`];
  say("background", `${counts.filter(Boolean).join(", ")}. The judge has read ${grouped(judged)}.`);
  byId("assumed").hidden = !advice;
  const assumptions = advice?.assumptions ?? [];
  ifChanged("assumptions", assumptions, () => byId("assumptions").replaceChildren(...assumptions.map((one) => element("li", {}, one))));
  say("skipped", skipped.length ? `Go through ${counted(skipped.length, "skipped row")}` : "");
  byId("undo").ariaDisabled = !undoable;
}

export function draw(view) {
  document.title = `${view.title} · neithernor`;
  say("title", view.title);
  drawRow(view);
  drawProgress(view);
}
