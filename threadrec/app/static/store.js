// What the browser remembers: for each document its answers, place and undo list; and pasted or uploaded text.

const PREFIX = "threadrec ";

export function recall(name) {
  return { answers: {}, undo: [], ...JSON.parse(localStorage.getItem(PREFIX + name)) };
}

/** Changes a record as it is stored now, since another tab may have the same page open. */
export function remember(name, change) {
  const record = recall(name);
  change(record);
  localStorage.setItem(PREFIX + name, JSON.stringify({ ...record, time: Date.now() }));
}

/** The names and records, the latest first. */
export function remembered() {
  const names = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const records = names.map((key) => key.slice(PREFIX.length)).map((name) => [name, recall(name)]);
  return records.sort(([, a], [, b]) => b.time - a.time);
}

export async function forget(name) {
  const keptBy = (record) => new URLSearchParams(record.query).get("kept");
  const text = keptBy(recall(name));
  localStorage.removeItem(PREFIX + name);
  if (text && !remembered().some(([, record]) => keptBy(record) === text)) await texts((store) => store.delete(text));
}

// A page can be larger than all of localStorage.
async function texts(use) {
  const done = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const opening = indexedDB.open("threadrec");
  opening.onupgradeneeded = () => opening.result.createObjectStore("texts");
  return done(use((await done(opening)).transaction("texts", "readwrite").objectStore("texts")));
}

export const keep = (name, bytes) => texts((store) => store.put(bytes, name));
export const kept = (name) => texts((store) => store.get(name));
