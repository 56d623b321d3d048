// Keeps the command of the review file in step with the choices. It follows questions.js in one module.

const { proposals, clashes, start, end, wikitext } = JSON.parse(byId("data").textContent);
const storageKey = `threadrec ${byId("command").defaultValue} ${Object.keys(proposals)}`;
const defaults = Object.keys(proposals).filter((key) => proposals[key].accepted);
let accepted = new Set(defaults);

function show(news = "") {
  const changed = Object.keys(proposals).filter((key) => accepted.has(key) !== proposals[key].accepted);
  for (const key of Object.keys(proposals)) {
    for (const button of all(".answer", byId(key))) {
      const shown = (button.dataset.key === "y") === accepted.has(key);
      button.setAttribute("aria-pressed", shown);
      button.classList.toggle("shown", shown);
    }
  }
  // With no server to draw them again, the default's wikitext and drawing must not pass for the chosen ones.
  const outdated = new Set(changed.map((key) => byId(key).closest(".thread")));
  for (const thread of all(".thread")) {
    thread.classList.toggle("outdated", outdated.has(thread));
    thread.querySelector(".state").textContent = outdated.has(thread) ? "Drawn as written; the command applies your choices" : "";
  }
  byId("copy-wikitext").hidden = changed.length > 0;
  const pins = Object.keys(proposals).filter((key) => accepted.has(key)).map((key) => proposals[key].pin);
  byId("command").value = [start, pins.join(",") || "''", byId("output").value, end].filter(Boolean).join(" ");
  const clash = clashes.find(([a, x, b, y]) => accepted.has(a) === x && accepted.has(b) === y);
  const count = Object.keys(proposals).length;
  byId("status").classList.toggle("warning", Boolean(clash));
  byId("status").textContent = clash
    ? `The choices at ${proposals[clash[0]].place} and ${proposals[clash[2]].place} clash: ` +
      "indentation cannot show both. Change one of the two."
    : `${news} ${pins.length} of ${count} new parent${count === 1 ? "" : "s"} accepted.`;
  byId("copy-command").disabled = Boolean(clash);
}

function choose(keys, accept) {
  for (const key of keys) accepted[accept ? "add" : "delete"](key);
  show();
  localStorage.setItem(storageKey, JSON.stringify([...accepted]));
}

const copied = (text, what) => copy(text).then(() => show(`Copied the ${what}.`), (error) => show(error.message));

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches(".answer")) {
    mark(button.closest(".question"));
    choose([button.closest(".question").id], button.dataset.key === "y");
  }
  if (button?.dataset.all) choose(Object.keys(proposals), button.dataset.all === "y");
  if (button?.dataset.step) step(Number(button.dataset.step));
  if (button?.id === "copy-command") copied(byId("command").value, "command");
  if (button?.id === "copy-wikitext") copied(wikitext, "wikitext");
});
byId("output").addEventListener("change", () => show());
try {
  accepted = new Set(JSON.parse(localStorage.getItem(storageKey)) ?? defaults);
} finally {
  show(); // Some browsers give local files no storage. The choices then last until a reload.
}
