// Keys, clicks and requests. The page moves on only once the server has saved a label.

import { DONE, byId, draw, drawLabels, say } from "./draw.js";

const KEYS = { i: "include", e: "exclude", s: "skip", u: "undo" };
const LISTED_AT_ONCE = 50;
const DOUBLE_CLICK_MS = 300;
const [BUSY_POLL_MS, IDLE_POLL_MS] = [500, 4000];
const UNREACHABLE = "the review does not answer. Run the same command again: your earlier labels are safe";

// A tab keeps its name through a reload. A copy of a tab would inherit it, so it gets a new one.
if (!sessionStorage.tab || performance.getEntriesByType("navigation")[0].type === "navigate") sessionStorage.tab = crypto.randomUUID();
const { tab } = sessionStorage;

let view = null;
let seen = null; // the row's label when this tab opened it
let revisiting = []; // the skipped rows that are still to go through, after the one on show
let unconfirmed = null; // a change whose reply was lost
let listed = LISTED_AT_ONCE;
let acting = false;
let [actions, searches, lastClick] = [0, 0, 0];
let timer;

async function post(route, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ run: view?.run, tab, ...body }) };
  const lost = () => Promise.reject(Object.assign(new Error(UNREACHABLE), { isLost: true }));
  const response = await fetch(`api/${route}`, request).catch(lost);
  if (response.ok) return response[route === "export" ? "blob" : "json"]().catch(lost);
  const { detail } = await response.json().catch(() => ({ detail: `the review answered ${response.status}` }));
  throw Object.assign(new Error(detail), { isStale: response.status === 409 });
}

function show(next, isPoll = false) {
  const moved = next.row?.number !== view?.row?.number || next.run !== view?.run;
  const counts = (one) => JSON.stringify([one?.run, one?.undoable, one?.progress.included, one?.progress.excluded, one?.progress.skipped]);
  const relabelled = counts(next) !== counts(view);
  if (next.run !== view?.run) revisiting = [];
  draw((view = next));
  if (moved || !isPoll) seen = next.row?.label ?? null;
  else if (next.row && next.row.label !== seen) say("notice", `Another tab has changed this row's label.`);
  if (relabelled) listLabels();
  if (moved) {
    scrollTo(0, 0);
    // Left on a button, the focus would turn the space bar into a second label.
    if (!isPoll || document.activeElement.id !== "search") byId("row").focus({ preventScroll: true });
  }
}

async function listLabels() {
  if (!view || !byId("labels").open) return;
  const turn = ++searches;
  const wanted = { search: byId("search").value, label: byId("filter").value || null, most: listed };
  const found = await post("labels", wanted).catch(() => null); // the next poll reports it
  if (found && turn === searches) drawLabels(found);
}

function report(message, label = "") {
  say("last", message);
  byId("last").className = `value ${label}`;
}

function fail(message, clearsItself = false) {
  say("failure", message);
  byId("failure").dataset.clearsItself = clearsItself;
}

// The server counts each tab's changes, which tells whether one whose reply was lost got there.
async function confirm(next) {
  const { undoable, saved } = unconfirmed;
  const restarted = next.run === view.run ? "" : "The review is running again. ";
  unconfirmed = null;
  if (next.undoable === undoable) {
    fail(`${restarted}Your last key was not saved.`);
    return show(next, true);
  }
  fail("");
  await saved(next, true);
}

function watch(delay = view?.progress.working ? BUSY_POLL_MS : IDLE_POLL_MS) {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const before = actions;
    try {
      const again = (error) => (error.isStale ? post("show") : Promise.reject(error));
      const next = await post("show", { show: view?.row?.number }).catch(again);
      if (before !== actions) return;
      if (unconfirmed) await confirm(next);
      else {
        if (byId("failure").dataset.clearsItself === "true") fail("");
        show(next, true);
      }
    } catch (error) {
      if (before !== actions) return;
      if (byId("failure").hidden) fail(`Paused: ${error.message}.`, true);
    }
    watch();
  }, delay);
}

// A key that comes while another is being saved is refused, or it would label a row not yet seen.
async function act(failed, work) {
  if (!view) return;
  if (acting || unconfirmed) return say("notice", "That did not count, as the one before was still being saved.");
  acting = true;
  actions += 1;
  clearTimeout(timer);
  say("notice", "");
  try {
    await work();
    fail("");
    watch();
  } catch (error) {
    fail(`${unconfirmed ? "Not confirmed" : failed}: ${error.message}.`);
    watch(0);
  } finally {
    acting = false;
  }
}

function change(route, body, saved) {
  act("Not saved", async () => {
    const next = await post(route, body).catch((error) => {
      if (error.isLost) unconfirmed = { undoable: view.undoable, saved };
      throw error;
    });
    await saved(next, false);
  });
}

function label(label) {
  if (!view?.row) return;
  const { number } = view.row;
  const following = revisiting.find((row) => view.progress.skipped.includes(row) && row !== number);
  change("label", { row: number, label, seen, show: following }, async (next, wasLost) => {
    revisiting = following === undefined ? [] : revisiting.slice(revisiting.indexOf(following) + 1);
    show(wasLost ? await post("show", { show: next.run === view.run ? following : null }) : next);
    if (!("changed_to" in next)) return report(`Row ${number + 1} ${DONE[label]}.`, label);
    report("");
    say("notice", `Another tab has ${DONE[next.changed_to] ?? "taken the label off"} row ${number + 1}, so your key did not count. To change it, open it under Your labels.`);
  });
}

function undo() {
  if (!view?.undoable) return;
  change("undo", {}, async (next, wasLost) => {
    show(wasLost ? await post("show") : next);
    report(wasLost ? "Undone." : `Undone, on row ${next.row.number + 1}.`);
  });
}

function correct(atom, holds) {
  change("correct", { row: view.row.number, atom: atom.name, holds }, (next) => {
    show(next, true);
    report(holds === null ? "Correction taken back." : `${holds ? "Yes" : "No"}: ${atom.wording}`);
  });
}

function cycle(atom) {
  // With the judge's opinion hidden, the order must not give it away.
  const first = !(byId("opinion").checked && atom.probability >= 0.5);
  correct(atom, atom.corrected === null ? first : atom.corrected === first ? !first : null);
}

function open(row = null, ...following) {
  act("Not opened", async () => {
    show(await post("show", { show: row }));
    revisiting = following;
    byId("row").focus({ preventScroll: true });
  });
}

function download() {
  act("Not downloaded", async () => {
    const href = URL.createObjectURL(await post("export"));
    Object.assign(document.createElement("a"), { href, download: "labelled.csv" }).click();
  });
}

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#search, #filter")) return;
  if (event.key === "Escape") return open();
  if (!byId("keys").checked) return;
  // On a keyboard with another alphabet, a key goes by its place.
  const key = /^[a-z\d]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  const [button, atom] = [KEYS[key.toLowerCase()], view?.row?.atoms[key - 1]];
  if (button) byId(button).click();
  else if (atom) cycle(atom);
  if (button || atom) event.preventDefault();
});

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // Browsers also call much slower clicks double, so the time between them decides.
  const isDouble = event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS;
  if (button.closest(".actions")) byId("row").focus({ preventScroll: true });
  if (isDouble) return say("notice", "A double click counts once.");
  lastClick = event.timeStamp;
  const { atom, row } = button.dataset;
  if (button.id in DONE) label(button.id);
  else if (button.id === "undo") undo();
  else if (button.id === "export") download();
  else if (button.id === "skipped") open(...view.progress.skipped);
  else if (button.id === "more") {
    listed += LISTED_AT_ONCE;
    listLabels();
  } else if (row) open(Number(row));
  else if (atom) correct(view.row.atoms[atom], button.ariaPressed === "true" ? null : button.value === "true");
});

for (const type of ["toggle", "input"]) {
  byId("labels").addEventListener(type, () => {
    listed = LISTED_AT_ONCE;
    listLabels();
  });
}

for (const box of [byId("keys"), byId("opinion")]) {
  const apply = () => document.body.classList.toggle(`no-${box.id}`, !box.checked);
  box.checked = localStorage.getItem(box.id) !== "false";
  box.addEventListener("change", () => {
    localStorage.setItem(box.id, box.checked);
    apply();
  });
  apply();
}

watch(0);
