// One open document: its answers, and the threads as the server draws them.

import { all, byId, mark } from "./questions.js";
import { kept, recall, remember } from "./store.js";

const MOST_UNDONE = 200;

async function post(path, body, headers = {}) {
  const response = await fetch(path, { method: "POST", body, headers }).catch(() => {
    throw new Error("threadrec does not answer. Your choices are kept; start it again, and go on.");
  });
  const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (reply.error) throw new Error(reply.error);
  return reply;
}

/** Opens what the address names: a page's `url`, a `file` of the server, `kept` text, or the `sample`. */
export async function open(query, bytes) {
  const name = query.get("kept");
  if (name && !(bytes ??= await kept(name))) throw new Error(`${name}: this browser no longer has the text.`);
  return post(`open?${query}`, bytes);
}

export class Session {
  /** By thread key, in the order shown. */
  questions = new Map();

  constructor(opened, query) {
    Object.assign(this, opened);
    const { name, title, script_url, language } = this.document;
    this.task = query.get("task") ?? (language ? "repair" : "in-order");
    this.checking = this.task !== "repair";
    this.section = query.get("section") ?? this.section;
    this.days = query.get("days");
    this.file = query.get("file");
    this.label = `${title ?? name}${this.checking ? " (checking)" : ""}`;
    this.name = `${script_url ?? [...query.keys()][0]} ${this.label}`;
    this.answers = recall(this.name).answers;
    this.at = recall(this.name).at ?? "";
    this.save((record) => Object.assign(record, { label: this.label, query: `${query}` }));
  }

  save(change) {
    remember(this.name, change);
  }

  ask(path, more = {}) {
    const { answers, task, section, days, at, file } = this;
    const lines = (more.threads ?? Object.keys(this.lines)).map((key) => this.lines[key]);
    const document = { ...this.document, text: this.document.text || lines.join("\n") };
    const state = { document, answers, task, section: section || null, days, at, file, ...more };
    return post(path, JSON.stringify(state), { "Content-Type": "application/json" });
  }

  /** Draws every thread. Returns the reasons for which stored answers no longer apply. */
  async drawAll() {
    const { threads, dropped, notices } = await this.ask("draw");
    byId("notices").textContent = notices.join(" ");
    byId("threads").innerHTML = threads.map((thread) => thread.html).join("");
    this.questions = new Map(threads.map((thread) => [thread.key, thread.questions]));
    this.#apply(Object.fromEntries(Object.keys(dropped).map((key) => [key, null])));
    if (Object.keys(dropped).length) this.save((record) => (record.undo = []));
    return Object.values(dropped);
  }

  async draw(keys) {
    this.#show((await this.#drawn(keys, this.answers)).threads);
  }

  /**
   * Gives answers in these threads, where null takes one back. Returns the reasons for which any were
   * refused. If they would cost an earlier answer, all are. `undoStep` is "new", "same" or null.
   */
  async answer(changes, keys, undoStep = "new") {
    const { threads, dropped } = await this.#drawn(keys, changed(this.answers, changes));
    const made = Object.entries(changes).filter(([key, value]) => !(key in dropped) && value != this.answers[key]);
    if (Object.keys(dropped).some((key) => key in this.answers)) return Object.values(dropped);
    const before = Object.fromEntries(made.map(([key]) => [key, this.answers[key] ?? null]));
    this.#apply(Object.fromEntries(made));
    this.save((record) => {
      const last = (undoStep === "same" && record.undo.pop()) || { before: {}, keys: [] };
      const step = { before: { ...last.before, ...before }, keys: [...new Set([...last.keys, ...keys])] };
      if (undoStep && Object.keys(step.before).length) record.undo = [...record.undo, step].slice(-MOST_UNDONE);
      record.doubtful = Object.keys(record.answers).length > 0 && (record.doubtful || this.task === "doubtful");
    });
    this.#show(threads);
    return Object.values(dropped);
  }

  /** Takes back the last step. Returns its first key, and the reasons if that was refused. */
  async undo() {
    const { before, keys } = recall(this.name).undo.at(-1);
    const [key] = Object.keys(before);
    this.at = key;
    const refusals = await this.answer(before, keys, null);
    this.save((record) => record.undo.pop());
    return [key, refusals];
  }

  /** The questions in the order in which they are asked, each with its thread's key. */
  list() {
    const list = [...this.questions].flatMap(([thread, some]) => some.map((each) => ({ ...each, thread })));
    return this.task === "doubtful" ? list.sort((a, b) => a.confidence - b.confidence) : list;
  }

  /** Those of the threads that are shown, and the one that must lose the rivals of the turn checked before. */
  #drawn(keys, answers) {
    const asking = all(".check .question").map((question) => question.closest(".thread").id);
    const threads = [...new Set([...keys, ...asking])].filter((key) => this.questions.has(key));
    const drawn = threads.flatMap((key) => all(".turn", byId(key)).map((row) => row.dataset.stamp));
    return this.ask("draw", { threads, answers, drawn });
  }

  #apply(changes) {
    this.answers = changed(this.answers, changes);
    this.save((record) => (record.answers = changed(record.answers, changes)));
  }

  // Only the rows that differ come back, so that the focus and a screen reader's place stay.
  #show(threads) {
    const current = document.querySelector(".current")?.id;
    mark(null);
    for (const { key, html, questions } of threads) {
      const holder = document.createElement("template");
      holder.innerHTML = html;
      const [old, fresh] = [byId(key), holder.content.firstElementChild];
      old.querySelector(".tally").replaceWith(fresh.querySelector(".tally"));
      if (!old.querySelector(".turns")) old.append(fresh.querySelector(".turns"));
      else old.querySelector(".turns").className = fresh.querySelector(".turns").className;
      for (const row of all(".turn", fresh)) byId(row.id).replaceWith(row);
      this.questions.set(key, questions);
    }
    mark(byId(current));
  }
}

function changed(answers, changes) {
  return Object.fromEntries(Object.entries({ ...answers, ...changes }).filter(([, value]) => value !== null));
}
