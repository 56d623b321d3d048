// The app's screen. It sends each choice to the server, and shows what comes back; it draws nothing itself.

import { endPicking, movePick, startPicking } from "./picking.js";
import { all, byId, copy, inHand, inView, mark, queue, reveal, step } from "./questions.js";
import { Session, open } from "./session.js";
import { forget, keep, recall, remembered } from "./store.js";

let query = new URLSearchParams(location.search);
let session;

const threadOf = (element) => element.closest(".thread").id;
const keyOf = (element) => element.closest(".turn").id.replace("turn-", "");
const isFix = (key) => key.includes("_");
const rowOf = (key) => byId(`turn-${key.split("_")[0]}`);
const shownFor = (key) => byId(key) ?? rowOf(key);
const isOpen = (question) => !(question.key in session.answers);
const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function notify(...lines) {
  byId("notice").hidden = !lines.length;
  byId("notice").firstElementChild.textContent = lines.join("\n");
}

/** Does one thing at a time. A failure is shown, and changes nothing. */
function act(task) {
  queue(async () => {
    document.body.ariaBusy = true;
    notify();
    try {
      await task();
    } catch (error) {
      byId("result").close();
      notify(error.message);
    }
    if (session) showProgress();
    document.body.ariaBusy = false;
  });
}

function showProgress() {
  for (const [key, questions] of session.questions) {
    const left = session.checking ? 0 : questions.filter(isOpen).length;
    const [state, text] = [byId(key).querySelector("summary .state"), left ? `${left} unreviewed` : ""];
    if (state.textContent !== text) state.textContent = text;
  }
  const list = session.list();
  const left = list.filter(isOpen);
  const errors = left.reduce((sum, question) => sum + 1 - question.confidence, 0);
  let progress = left.length ? `${left.length} of ${list.length} unreviewed` : "All reviewed";
  if (session.checking) {
    const accuracy = (100 - (100 * errors) / list.length).toFixed(1);
    progress = `${list.length - left.length} of ${list.length} checked · about ${accuracy}% right`;
  }
  byId("progress").textContent = list.length ? progress : session.questions.size ? "Nothing to review" : "No threads here";
  byId("undo").disabled = !recall(session.name).undo.length;
}

// Opening

async function load(opened) {
  session = new Session(opened, query);
  const { section, task, days } = byId("view").elements;
  section.replaceChildren(new Option("All", ""), ...opened.headings.map(([value, name]) => new Option(name, value)));
  if (session.section && !opened.headings.some(([value]) => value === session.section)) {
    section.add(new Option(session.section.slice(1), session.section));
  }
  [section.value, task.value, days.value] = [session.section ?? "", session.task, session.days ?? ""];
  task.options[0].disabled = !opened.document.language;
  byId("name").textContent = opened.document.title ?? opened.document.name;
  document.title = `${session.label} · threadrec`;
  document.body.classList.remove("starting");
  document.body.classList.toggle("checking", session.checking);
  [byId("start").hidden, byId("view").hidden, byId("controls").hidden] = [true, false, false];
  byId("threads").replaceChildren();
  endPicking();

  const dropped = await session.drawAll();
  const lost = dropped.length ? [`${plural(dropped.length, "choice")} dropped:`, ...new Set(dropped)].join(" ") : [];
  notify(...opened.notices.concat(lost));
  const [thread, key] = recall(session.name).place ?? [];
  if (session.checking) return ask(session.list().find((each) => each.key === session.at) ?? nextOpen());
  if (byId(thread) && !shownFor(key)) await session.draw([thread]);
  if (key && shownFor(key)) reveal(shownFor(key));
}

function start(source, bytes) {
  act(async () => {
    const { limit, tooLong } = byId("start").dataset;
    if (bytes?.size > limit) throw new Error(tooLong);
    const opened = await open(new URLSearchParams(source), bytes);
    if (bytes) await keep(source.kept, await bytes.arrayBuffer());
    query = new URLSearchParams(source);
    history.pushState(null, "", `?${query}`);
    await load(opened);
  });
}

function showStart() {
  byId("start").hidden = false;
  document.body.classList.add("starting");
  byId("url").value = query.get("url") ?? "";
  for (const [name, record] of remembered()) {
    const item = byId("recent").lastElementChild.appendChild(document.createElement("li"));
    const text = `${record.label}: ${plural(Object.keys(record.answers).length, "choice")}`;
    item.append(
      Object.assign(document.createElement("a"), { href: `?${record.query}`, textContent: text }),
      Object.assign(document.createElement("button"), {
        textContent: "Forget",
        ariaLabel: `Forget ${record.label}`,
        onclick: () => act(() => forget(name).then(() => item.remove())),
      }),
    );
    byId("recent").hidden = false;
  }
}

/** Any site can link here, so a page is fetched unasked only for its own wiki, or if it was open before. */
function isInvited(url) {
  const origin = (address) => (URL.canParse(address) ? new URL(address).origin : NaN);
  const before = remembered().some(([, record]) => new URLSearchParams(record.query).get("url") === url);
  return before || origin(document.referrer) === origin(url);
}

// Moving and answering

function nextOpen(skipping) {
  const list = session.list();
  const after = list.findIndex((each) => each.key === (skipping ?? document.querySelector(".current")?.id)) + 1;
  return [...list.slice(after), ...list.slice(0, after)].find((each) => isOpen(each) && each.key !== skipping);
}

/** Goes to a question. A turn that is being checked first needs its rivals drawn. */
async function ask(question) {
  if (!question) return;
  session.at = question.key;
  if (!byId(question.key)) await session.draw([question.thread]);
  reveal(byId(question.key));
  savePlace();
}

async function move(by) {
  if (session.checking) {
    const list = session.list();
    const at = list.findIndex((each) => each.key === session.at);
    return ask(list[at + by] ?? list[at]);
  }
  step(by);
  savePlace();
}

async function choose(key, answer, thread) {
  const top = rowOf(key).getBoundingClientRect().top;
  const next = session.checking && nextOpen(key);
  if (session.checking) session.at = next?.key ?? key;
  const refusals = await session.answer({ [key]: answer }, [thread, next?.thread ?? thread]);
  if (refusals.length) return notify(...refusals);
  showProgress();
  const outcome = isFix(key) ? `Markup fix ${answer}ed` : `Now ${rowOf(key).querySelector(".parent").textContent}`;
  byId("status").textContent = `${outcome}. ${byId("progress").textContent}.`;
  if (next) return ask(next);
  scrollBy(0, rowOf(key).getBoundingClientRect().top - top);
  if (!inView(shownFor(key))) reveal(shownFor(key));
  mark(byId(key));
  (byId(key) ?? rowOf(key).querySelector(".pick")).focus({ preventScroll: true });
  savePlace();
}

function pickAnswer(parent) {
  const row = endPicking();
  return choose(keyOf(row), parent, threadOf(row));
}

async function answerAll(which) {
  const [tried, refusals] = [new Set(), []];
  const isLeft = (each) => isOpen(each) && !tried.has(each.key) && (which !== "fixes" || isFix(each.key));
  // A turn that stays where it was may need a fix that its move had made needless.
  for (let left; (left = session.list().filter(isLeft)).length; ) {
    const changes = Object.fromEntries(left.map((each) => [each.key, which === "reject" ? each.reject : each.accept]));
    refusals.push(...(await session.answer(changes, left.map((each) => each.thread), tried.size ? "same" : "new")));
    for (const each of left) tried.add(each.key);
  }
  notify(...refusals);
  showProgress();
  byId("status").textContent = byId("progress").textContent;
}

async function undo() {
  const [key, refusals] = await session.undo();
  if (shownFor(key)) reveal(shownFor(key));
  notify(...refusals);
  byId("status").textContent = "Undone.";
}

function savePlace() {
  const element = inHand() ?? all(".turn").find(inView);
  const place = element && scrollY ? [threadOf(element), element.id.replace("turn-", "")] : null;
  session.save((record) => Object.assign(record, { place, at: session.at }));
}

// Finishing

async function finish() {
  if (!session.checking && (query.has("url") || query.has("file"))) {
    // If the wiki is down, the wikitext can still be copied, and the wiki itself will notice a conflict.
    const now = await open(query).catch((error) => notify(error.message));
    if (now && now.document.text !== session.document.text) {
      await load(now);
      return notify("Someone has edited the page. Look at it again, then finish.", byId("notice").firstElementChild.textContent);
    }
    if (now) session.document = now.document;
  }
  const sampling = recall(session.name).doubtful ? "doubtful" : "in-order";
  const { html, text } = await session.ask("finish", session.checking ? { task: sampling } : {});
  const dialog = byId("result");
  dialog.innerHTML = html;
  dialog.querySelector("textarea").value = text;
  const say = (words) => (dialog.querySelector("[role=status]").textContent = words);
  byId("copy").onclick = () => copy(text).then(() => say("Copied."), (error) => say(error.message));
  byId("download").onclick = () => {
    const stem = (session.document.title ?? session.document.name).replace(/^.*[/\\](?=.*\.)|\.\w+$/g, "");
    const download = stem + (session.checking ? ".labels.jsonl" : ".wiki");
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download }).click();
  };
  byId("write")?.addEventListener("click", () =>
    act(async () => {
      await session.ask("write");
      // The file now shows the moves, so only what was left as it is remains to be remembered.
      session = new Session(await open(query), query);
      await session.drawAll();
      byId("write").disabled = true;
      say("Written.");
    }),
  );
  dialog.showModal();
}

const CLICKS = {
  ".answer": (button) => choose(button.closest(".question").id, button.value, threadOf(button)),
  ".ask": (button) => ask({ key: keyOf(button), thread: threadOf(button) }),
  ".eligible .pick": (button) => pickAnswer(keyOf(button)),
  ".pick": (button) => startPicking(button.closest(".turn")),
  "#no-one": () => pickAnswer("none"),
  "#cancel": endPicking,
  ".picking [data-step]": (button) => movePick(Number(button.dataset.step)),
  "[data-step]": (button) => move(Number(button.dataset.step)),
  "[data-all]": (button) => answerAll(button.dataset.all),
  "#progress": () => ask(nextOpen()),
  "#undo": undo,
  "#finish": finish,
  "#notice button": () => {},
};

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const selector = Object.keys(CLICKS).find((each) => button?.matches(each));
  if (!selector) return;
  act(() => {
    if (!button.isConnected) return; // The second of a double click.
    if (!button.matches(".pick, [data-step], #picking button")) endPicking();
    return CLICKS[selector](button);
  });
});
byId("threads").addEventListener(
  "toggle",
  ({ target }) => target.open && !target.querySelector(".turn") && act(() => session.draw([target.id])),
  true,
);
let scrolling;
addEventListener("scroll", () => {
  clearTimeout(scrolling);
  if (session) scrolling = setTimeout(() => (mark(inHand()), savePlace()), 150);
});
byId("view").addEventListener("change", ({ target }) => {
  if (!target.name) return;
  query.set(target.name, target.value);
  history.replaceState(null, "", `?${query}`);
  session.save((record) => Object.assign(record, { place: null, at: "" }));
  act(() => load({ ...session }));
});
addEventListener("submit", (event) => {
  if (!event.target.closest("#start")) return;
  event.preventDefault();
  if (event.target.id === "by-url") return start({ url: byId("url").value });
  const text = byId("pasted").value;
  const name = (text.match(/^=+([^=\n]+)=/m)?.[1] ?? text).trim().slice(0, 60);
  start({ kept: `Pasted text (${name})` }, new Blob([text]));
});
byId("upload").addEventListener("change", ({ target: { files: [file] } }) => file && start({ kept: file.name }, file));
addEventListener("popstate", () => location.reload());
history.scrollRestoration = "manual";

act(async () => {
  try {
    const named = query.has("url") ? isInvited(query.get("url")) : query.size;
    if (named) await load(await open(query));
  } finally {
    if (!session) showStart();
  }
});
