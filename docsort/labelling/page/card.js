// One text at a time: the server's next, or else one of a list that is being gone through.

import { $, aside, html, labelText, number } from "./dom.js";
import * as picker from "./picker.js";
import { change, request, state, watch } from "./store.js";

const LONG_TEXT = 400; // Characters.
const RETRY_MS = 1000;
let card = null; // Null while the next is on its way, when no key may answer.
let list = null; // {keys, place, from}
let latest = 0;

export function goThrough(keys, place, from) {
  list = { keys, place, from };
  location.hash = "label";
  load();
}

export function leaveList() {
  if (!list) return;
  list = null;
  load();
}

async function load() {
  const turn = ++latest;
  const key = list ? list.keys[list.place] : state.next;
  card = null;
  const found = key && (await request(`texts/${key}`));
  if (turn !== latest) return;
  card = found;
  if (key && !card) {
    list = null;
    return setTimeout(() => turn === latest && load(), RETRY_MS);
  }
  $("#card").hidden = !key;
  $("#finished").hidden = Boolean(key);
  $("#list-place").hidden = !list?.from;
  if (list?.from) {
    Object.assign($("#list-place a"), { hash: list.from, textContent: `Back to ${list.from}` });
    $("#list-place span").textContent = `${list.place + 1} of ${list.keys.length}`;
  }
  if (card) show(card);
}

async function show(shown) {
  $("#text").classList.toggle("long", shown.text.length > LONG_TEXT);
  $("#text").classList.toggle("roomy", state.usual_length > LONG_TEXT);
  showText(shown, []);
  $("#text").scrollTop = 0;
  $("#card").dataset.key = shown.key;
  const names = picker.offer(shown, answer);
  if (!names.length) return;
  const found = await request(`texts/${shown.key}/phrases`, { names });
  if (found && card === shown) showText(shown, found.pieces, names);
}

function showText({ text, cut }, pieces, names) {
  const rest = text.slice(pieces.reduce((length, [piece]) => length + piece.length, 0));
  const marked = pieces.map(([piece, name]) =>
    name === null ? piece : html("mark", { title: name, "data-rank": names.indexOf(name) }, piece),
  );
  const end = cut ? [aside(`${number(cut)} more characters are not shown.`)] : [];
  $("#text").replaceChildren(html("p", {}, ...marked, rest), ...end);
}

async function send(action, body, outcome) {
  const sent = card;
  if (!sent || !(await change(`texts/${sent.key}/${action}`, body))) return;
  $("#said").replaceChildren(...outcome, " – ", html("bdi", {}, sent.excerpt));
  if (!list) return;
  if (++list.place < list.keys.length) return load();
  location.hash = list.from ?? "label";
  leaveList();
}

export const answer = (labels) =>
  send("answer", { labels }, ["Saved as ", html("b", {}, html("bdi", {}, labelText(labels)))]);

export const skip = () => send("skip", {}, ["Skipped"]);

export async function undo() {
  const result = await change("undo");
  if (!result) return;
  const key = result.undone;
  $("#said").textContent = `Took back the last ${key ? "answer" : "change to the classes"}.`;
  if (list?.keys.includes(key)) list.place = list.keys.indexOf(key);
  else if (key) list = key === state.next ? null : { keys: [key], place: 0 };
  load();
}

watch(
  ({ next }) => next,
  () => list || load(),
);
// A text that came before the first guesses gets them, unless its answer has been begun.
watch(
  ({ guessing, labelled, classes }) => [guessing, labelled, classes.length],
  ({ guessing }) => guessing && card?.ranked.length === 0 && picker.isUntouched() && load(),
);
$("#none").onclick = () => answer([]);
$("#skip").onclick = skip;
$("#undo").onclick = $("#undo-last").onclick = undo;
