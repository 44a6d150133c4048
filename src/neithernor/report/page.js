// The list of items. Only one page of it is ever in the document, and users' text enters the
// document as text nodes alone. The address holds all that the list shows, so Back and links work.
"use strict";

const PAGE_SIZE = 50;
// The order of the filters. Any other flag that an item has comes after these.
const FLAGS = ["yes", "no", "wrong", "unsure", "overruled", "disputed", "failed"];
const ORDERS = {
  rising: (item) => item.probability,
  falling: (item) => -item.probability,
  boundary: (item) => Math.abs(item.probability - boundaries.get(item.group)),
};

const byId = (id) => document.getElementById(id);
const items = JSON.parse(byId("data").textContent);
items.forEach((item, place) => (item.number = String(place + 1)));
// A row has one decision, so filters on decisions are alternatives. All other filters must hold.
const decisions = new Set(["failed", "unlabelled", ...items.map((item) => item.answer)]);
const boundaries = findBoundaries();
let matching = items;
let page = 0;

// Where each rule's decisions part: at 0.5, or as near to it as its `no` and `yes` rows allow.
function findBoundaries() {
  const found = new Map();
  for (const { group, answer, probability } of items) {
    let boundary = found.get(group) ?? 0.5;
    if (answer === "no") boundary = Math.max(boundary, probability ?? 0);
    if (answer === "yes") boundary = Math.min(boundary, probability ?? 1);
    found.set(group, boundary);
  }
  return found;
}

// Search ignores case, accents, and the shapes of quotation marks and dashes.
function fold(text) {
  return text
    .replace(/[‘’ʼ´`]/g, "'")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f"“”„«»]/g, "")
    .replace(/\p{Dash}/gu, "-")
    .toUpperCase();
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

const span = (className, ...children) => element("span", className, ...children);
const tag = (kind, text = kind) => span(`tag ${kind}`, text);
const own = (className, text, name = "span") => Object.assign(element(name, className, text), { dir: "auto" });
const grouped = (number) => number.toLocaleString("en");
const truth = (holds) => holds !== null && span(`value ${holds}`, String(holds));

function chance(probability) {
  if (probability == null) return span("chance");
  const bar = span("bar");
  bar.style.setProperty("--share", `${100 * probability}%`);
  return span("chance", bar, probability.toFixed(2));
}

function atomLine([text, probability, holds, label, score, decisive, overruled, absence]) {
  const asked = probability !== null;
  const calibrated = score !== null && score.toFixed(2) !== probability.toFixed(2);
  return element(
    "div",
    `line atom ${overruled ? "overruled" : ""}`,
    own("name", text),
    truth(holds),
    overruled && tag("overruled", "overruled by the logic"),
    decisive && tag("decides"),
    label !== null && tag(asked && label !== probability >= 0.5 ? "wrong" : "label", `labelled ${label}`),
    asked ? span("chance", calibrated && `raw ${score.toFixed(2)}`, chance(probability)) : tag("", absence ?? "not asked"),
  );
}

function branch(node, atoms) {
  if (typeof node === "number") return element("li", "", atomLine(atoms[node]));
  const [operator, holds, operands] = node;
  return element(
    "li",
    "",
    element("div", "line", span("operator", operator), truth(holds)),
    element("ul", "", operands.map((operand) => branch(operand, atoms))),
  );
}

function card(heading, nodes, atoms, chosen = false) {
  return element(
    "div",
    chosen ? "option chosen" : "option",
    element("div", "line", heading),
    element("ul", "tree", nodes.map((node) => branch(node, atoms))),
  );
}

function cards({ options, constraints = [], atoms = [] }) {
  if (!options) return atoms.length ? [card(element("h3", "", "Evidence"), [...atoms.keys()], atoms)] : [];
  const drawn = options.map(([letter, text, probability, chosen, right, tree]) => {
    const heading = [
      element("h3", "", letter && `${letter}. `, own("", text)),
      chosen && tag("answer"),
      right && tag("right", "right answer"),
      chance(probability),
    ];
    return card(heading, [tree], atoms, chosen);
  });
  if (constraints.length) drawn.push(card(element("h3", "", "Known to hold"), constraints, atoms));
  return drawn;
}

function changeSentence({ answer, changes }, atoms) {
  const parts = changes.flatMap(([place, before, after], at) => [
    at ? " and “" : "“",
    own("", atoms[place][0]),
    `” went from ${before} to `,
    span("after", after),
  ]);
  return [`The answer would be ${answer} if `, ...parts, "."];
}

function smallestChange(item) {
  const [found, title, none] =
    "fix" in item
      ? [item.fix, "Smallest change to the right answer. ", "No evidence could give it: check the options and the key."]
      : [item.flip, "Smallest change. ", "No change of evidence would change the answer."];
  return element("p", "flip", element("strong", "", title), found ? changeSentence(found, item.atoms) : none);
}

function otherMethods(others) {
  const answers = others.map(([name, answer, right]) =>
    element("li", "", own("", name), " ", tag(right ? "right" : "wrong", `${answer}, ${right ? "right" : "wrong"}`)),
  );
  return element("ul", "others", answers);
}

function detail(item) {
  const drawn = cards(item);
  const link = Object.assign(element("a", "link", "Link to this item"), { href: `#item=${item.number}` });
  return element(
    "div",
    "detail",
    item.passage && own("passage", item.passage, "p"),
    drawn.length > 0 && element("div", "options", drawn),
    (item.quotes ?? []).map((quote) => own("", quote, "blockquote")),
    ("flip" in item || "fix" in item) && smallestChange(item),
    item.others && otherMethods(item.others),
    item.support != null && element("p", "muted support", `Support ${item.support.toFixed(2)}: the chance, by the evidence alone, that as many options hold as were expected.`),
    (item.notes ?? []).map((note) => element("p", "muted", note)),
    link,
  );
}

function row(item, open) {
  const marks = item.flags.filter((flag) => flag !== item.answer).map((flag) => tag(flag));
  const facts = span(
    "facts",
    own("muted", item.group),
    span("", item.answer, item.flags.includes("wrong") && span("muted", `, not ${item.key}`)),
    chance(item.probability),
    span("tags", marks),
  );
  const summary = element("summary", "row", span("id", item.id), own("text", item.text), facts);
  const details = element("details", "item", summary, open && detail(item));
  details.open = open;
  summary.dataset.number = item.number;
  summary.addEventListener("click", () => {
    if (!details.querySelector(".detail")) details.append(detail(item));
    const state = address();
    details.open ? state.delete("item", item.number) : state.append("item", item.number);
    page ? state.set("page", page + 1) : state.delete("page");
    remember(state);
  });
  return details;
}

function searchable(item) {
  // A screening's options and atoms are its rule's, and so the same in every row.
  const isOwn = document.body.dataset.kind === "questions";
  const logic = isOwn ? [...(item.options ?? []).map((one) => one[1]), ...(item.atoms ?? []).map((one) => one[0])] : [];
  return (item.folded ??= fold([item.id, item.text, item.passage, ...logic].join("\n")));
}

const address = () => new URLSearchParams(location.hash.slice(1));
const remember = (state, how = "pushState") => history[how](null, "", `#${state}`);
const exists = (number) => number >= 0 && number * PAGE_SIZE < matching.length;

function setControls(state) {
  const search = state.get("search") ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  for (const select of [byId("group"), byId("order")]) {
    select.value = state.get(select.id) ?? "";
    if (select.selectedIndex < 0) select.value = "";
  }
  for (const button of byId("flags").children) button.setAttribute("aria-pressed", state.has("only", button.value));
}

function search(query) {
  const named = items.filter((item) => item.id && item.id.toUpperCase() === query.trim().toUpperCase());
  if (named.length) return named;
  const words = fold(query).split(/\s+/).filter(Boolean);
  return items.filter((item) => words.every((word) => searchable(item).includes(word)));
}

function filter() {
  const [group, order] = [byId("group").value, ORDERS[byId("order").value]];
  const flags = [...document.querySelectorAll("[aria-pressed=true]")].map((button) => button.value);
  const anyOf = flags.filter((flag) => decisions.has(flag));
  const allOf = flags.filter((flag) => !decisions.has(flag));
  const found = search(byId("search").value).filter(
    (item) =>
      (!group || item.group === group) &&
      (!anyOf.length || anyOf.some((flag) => item.flags.includes(flag))) &&
      allOf.every((flag) => item.flags.includes(flag)),
  );
  const rank = (item) => (item.probability == null ? 2 : order(item));
  return order ? found.sort((one, other) => rank(one) - rank(other)) : found;
}

function draw() {
  const state = address();
  setControls(state);
  matching = filter();
  const linked = matching.findIndex((item) => item.number === state.get("item"));
  page = state.has("page") ? Number.parseInt(state.get("page")) - 1 : Math.floor(linked / PAGE_SIZE);
  if (!exists(page)) page = 0;
  const start = page * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map((item) => row(item, state.has("item", item.number))));
  byId("status").textContent = shown.length
    ? `${grouped(start + 1)}–${grouped(start + shown.length)} of ${grouped(matching.length)}`
    : "No item matches.";
  byId("previous").setAttribute("aria-disabled", !exists(page - 1));
  byId("next").setAttribute("aria-disabled", !exists(page + 1));
}

function go(change, how) {
  const state = address();
  state.delete("item");
  state.delete("page");
  change(state);
  remember(state, how);
  draw();
}

function turn(step) {
  if (!exists(page + step)) return;
  go((state) => state.set("page", page + step + 1));
  byId("list").querySelector("summary").focus();
}

// Drawing replaces the rows, so the focus is put back: on a row that the address opens, on the row
// that had it, or on the first.
function arrive() {
  const rows = (selector) => [...byId("list").querySelectorAll(selector)];
  const wasOpen = rows("[open] > summary").map((summary) => summary.dataset.number);
  const focused = document.activeElement.closest(".item")?.querySelector("summary").dataset.number;
  draw();
  const opened = rows("[open] > summary").find((summary) => !wasOpen.includes(summary.dataset.number));
  const same = rows("summary").find((summary) => summary.dataset.number === focused);
  (opened ?? same ?? rows(focused ? "summary" : "[open] > summary")[0])?.focus();
}

for (const flag of new Set([...FLAGS, ...items.flatMap((item) => item.flags)])) {
  const count = items.filter((item) => item.flags.includes(flag)).length;
  if (!count) continue;
  const button = Object.assign(element("button", "", `${flag} ${grouped(count)}`), { type: "button", value: flag });
  button.addEventListener("click", () => go((state) => state[state.has("only", flag) ? "delete" : "append"]("only", flag)));
  byId("flags").append(button);
}

const groups = new Set(items.map((item) => item.group).filter(Boolean));
for (const group of groups) byId("group").add(new Option(group, group));
byId("group").hidden = groups.size < 2;

byId("filters").addEventListener("input", ({ target: { id, value } }) => {
  // One search is one step back, however many keys it took.
  const goesOn = id === "search" && value && address().has("search") && !address().has("item");
  go((state) => (value ? state.set(id, value) : state.delete(id)), goesOn ? "replaceState" : "pushState");
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("search").focus();
});
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
addEventListener("popstate", arrive);
arrive();
