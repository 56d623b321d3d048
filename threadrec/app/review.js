"use strict";
// Keeps the command in step with the choices. Everything else on the page is drawn beforehand.

const byId = (id) => document.getElementById(id);
const choices = [...document.querySelectorAll(".choice")];
const choiceOf = new Map(choices.map((choice) => [choice.dataset.turn, choice]));
const clashes = [...document.querySelectorAll("[data-clashes]")].flatMap((thread) =>
  JSON.parse(thread.dataset.clashes),
);
const radio = (choice, value) => choice.querySelector(`input[value=${value}]`);
const isAccepted = (choice) => radio(choice, "accept").checked;
const storageKey = `threadrec ${byId("command").defaultValue} ${[...choiceOf.keys()]}`;
let current = null;

function showClashes() {
  const warnings = new Map();
  for (const [firstId, firstAccepted, secondId, secondAccepted] of clashes) {
    const pair = [choiceOf.get(firstId), choiceOf.get(secondId)];
    if (isAccepted(pair[0]) !== firstAccepted || isAccepted(pair[1]) !== secondAccepted) continue;
    for (const [choice, other] of [pair, [...pair].reverse()]) {
      const state = isAccepted(other) ? "accepted" : "rejected";
      warnings.set(choice, `Indentation cannot show this while ${other.dataset.place} is ${state}. Change one of the two.`);
    }
  }
  for (const choice of choices) {
    const note = choice.querySelector(".clash");
    if (note.textContent !== (warnings.get(choice) ?? "")) note.textContent = warnings.get(choice) ?? "";
    note.hidden = !warnings.has(choice);
  }
  return choices.filter((choice) => warnings.has(choice));
}

function update(news = "") {
  const accepted = choices.filter(isAccepted).map((choice) => choice.dataset.turn);
  const words = ["threadrec fix-indent --accept", accepted.join(",") || "''", byId("output").value];
  byId("command").value = [...words, byId("command").dataset.arguments].filter(Boolean).join(" ");
  const clashing = showClashes().map((choice) => choice.dataset.place);
  const count = `${accepted.length} of ${choices.length} new parent${choices.length === 1 ? "" : "s"} accepted.`;
  const warning = clashing.length ? `These choices clash, and not all will apply: ${clashing.join(", ")}.` : "";
  const place = current ? `At no. ${choices.indexOf(current) + 1}.` : "";
  const sentences = [news, choices.length ? count : "No new parents.", place, warning];
  byId("status").textContent = sentences.filter(Boolean).join(" ");
  byId("status").classList.toggle("warning", clashing.length > 0);
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(accepted));
  } catch {
    // Some browsers give local files no storage. The choices then last until a reload.
  }
}

function restore() {
  try {
    const stored = sessionStorage.getItem(storageKey);
    if (stored === null) return;
    const accepted = new Set(JSON.parse(stored));
    for (const [id, choice] of choiceOf) radio(choice, accepted.has(id) ? "accept" : "reject").checked = true;
  } catch {
    // As above.
  }
}

async function copy(field, what) {
  try {
    await navigator.clipboard.writeText(field.value);
    update(`Copied the ${what}.`);
  } catch {
    field.closest("details")?.setAttribute("open", "");
    field.focus();
    field.select();
    update(document.execCommand("copy") ? `Copied the ${what}.` : `The ${what} is selected: copy it yourself.`);
  }
}

function step(by) {
  const next = choices[current ? choices.indexOf(current) + by : 0] ?? current;
  if (!next) return;
  byId("as-written").checked = false;
  next.closest("details").open = true;
  next.querySelector(":checked").focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

function decide(value) {
  if (!current) return;
  radio(current, value).focus();
  radio(current, value).click();
}

// The turn in hand and its two candidate parents stand out.
function follow(choice) {
  if (!choice || choice === current) return;
  current = choice;
  for (const turn of document.querySelectorAll("[data-role]")) delete turn.dataset.role;
  choice.closest(".turn").dataset.role = "current";
  for (const link of choice.querySelectorAll("a")) {
    byId(link.getAttribute("href").slice(1)).dataset.role = link.closest("label").className;
  }
  update();
}

const KEYS = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["y", () => decide("accept")],
  ["n", () => decide("reject")],
  ["c", () => copy(byId("command"), "command")],
]);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  if (KEYS.has(event.key)) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
});
document.addEventListener("focusin", (event) => follow(event.target.closest(".choice")));
document.addEventListener("change", () => update());
document.addEventListener("click", ({ target }) => {
  follow(target.closest(".choice"));
  if (target.matches(".more")) target.closest(".turn").classList.add("whole");
  if (target.dataset.step) step(Number(target.dataset.step));
  if (target.dataset.all) {
    for (const choice of choices) radio(choice, target.dataset.all).checked = true;
    update();
  }
});
byId("copy-command").addEventListener("click", KEYS.get("c"));
byId("copy-wikitext").addEventListener("click", () => copy(byId("wikitext"), "wikitext of the default repair"));
window.addEventListener("pageshow", () => update());
restore();
update();
