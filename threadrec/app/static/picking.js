// Picking any earlier turn as a parent: the turn that asks, and those that are eligible.

import { all, byId } from "./questions.js";

export function startPicking(row) {
  if (!row.previousElementSibling) return;
  row.classList.add("asking");
  for (let above = row; (above = above.previousElementSibling); ) above.classList.add("eligible");
  document.body.classList.add("picking");
  byId("picking").querySelector("bdi").textContent = row.querySelector(".author").textContent;
  byId("picking").querySelector("span").textContent = row.querySelector(".text").innerText;
  byId("picking").hidden = false;
  row.previousElementSibling.querySelector(".pick").focus();
}

export function movePick(by) {
  const buttons = all(".eligible .pick");
  buttons[Math.max(0, Math.min(buttons.length - 1, buttons.indexOf(document.activeElement) + by))].focus();
}

/** Returns the row that was asking. */
export function endPicking() {
  const row = document.querySelector(".asking");
  for (const each of all(".eligible, .asking, .picking")) each.classList.remove("eligible", "asking", "picking");
  byId("picking").hidden = true;
  row?.querySelector(".pick").focus();
  return row;
}
