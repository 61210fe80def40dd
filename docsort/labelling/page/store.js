// The server's state, and the requests that read and change it.

import { $ } from "./dom.js";

const POLL_MS = 1000;
const watchers = [];
let changes = 0;
let busy = false;
export let state = null;

// Calls `render` with the state whenever what `select` takes from it changes.
export function watch(select, render) {
  watchers.push({ select, render });
}

function publish(next) {
  state = next;
  for (const watcher of watchers) {
    const seen = JSON.stringify(watcher.select(state));
    if (seen !== watcher.seen) watcher.render(state);
    watcher.seen = seen;
  }
}

function showProblem(message) {
  $("#problem").textContent = message;
  $("#problem").hidden = !message;
}

// Gives null if it fails, once the page says why.
export async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`/api/${path}`, options).catch(() => null);
  $("#offline").hidden = Boolean(response);
  const value = await response?.json().catch(() => null);
  if (response?.ok) return value;
  if (response) showProblem(value?.detail ?? "That did not work. Try again, or restart docsort.");
  return null;
}

// One change at a time, so that a double click cannot answer for the text that follows.
export async function change(path, body = {}) {
  if (busy) return null;
  busy = true;
  showProblem("");
  const next = await request(path, body);
  busy = false;
  changes += 1;
  if (next) publish(next);
  return next;
}

export async function poll() {
  const before = changes;
  const next = await request("state");
  if (next && !busy && changes === before) publish(next);
  setTimeout(poll, POLL_MS);
}
