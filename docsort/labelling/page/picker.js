// The classes under a text: the likeliest first, or those that match what is typed.

import { $, folded, html, labelText } from "./dom.js";
import { change, state, watch } from "./store.js";

const HIGHLIGHTED = 3;
const find = $("#find");
let card = null;
let submit = null;
let options = []; // {name, description, isNew}
let active = -1;
let ticked = new Set();
let touched = false;

export const isUntouched = () => !touched;
export const isTyping = () => find.value !== "";
// Where a name starts with a digit, digits are for typing it.
export const hasNumberKeys = () => !state.classes.some(({ name }) => /^\d/.test(name));

// Gives the names whose phrases are worth showing.
export function offer(shown, onAnswer) {
  [card, submit] = [shown, onAnswer];
  ticked = new Set(card.labels ?? card.guess);
  reset();
  touched = false;
  return card.ranked.length ? leading() : [];
}

const leading = () =>
  ranked()
    .slice(0, HIGHLIGHTED)
    .map(({ name }) => name);

function ranked() {
  const order = [...new Set([...(card.labels ?? []), ...card.ranked])];
  const places = new Map(order.map((name, place) => [name, place]));
  const place = ({ name }) => places.get(name) ?? order.length;
  return [...state.classes].sort((a, b) => place(a) - place(b));
}

function matching(typed) {
  const words = typed.split(" ");
  const closeness = ({ name, description }) => {
    const own = folded(name);
    const all = `${own} ${folded(description)}`;
    const tests = [own === typed, own.startsWith(typed), words.every((word) => all.includes(word))];
    return tests.indexOf(true);
  };
  const found = ranked().filter((option) => closeness(option) >= 0);
  found.sort((a, b) => closeness(a) - closeness(b));
  const name = find.value.trim();
  const exists = found.some((option) => option.name.toLowerCase() === name.toLowerCase());
  return exists ? found : [...found, { name, isNew: true }];
}

export function reset(keepTyped = false) {
  if (!keepTyped) find.value = "";
  const typed = folded(find.value);
  options = typed ? matching(typed) : ranked();
  active = typed || (!state.multilabel && (card.ranked.length || card.labels)) ? 0 : -1;
  $("#options").scrollTop = 0;
  render();
}

function hint() {
  if (!state.classes.length)
    return "What is this about? Type a name for its class, then press Enter.";
  if (card.labels) return `Your answer: ${labelText(card.labels)}. Keep it, or change it.`;
  if (state.multilabel) return "Tick every class that fits, then save.";
  return card.ranked.length ? "Which class fits? The likeliest come first." : "Which class fits?";
}

function render() {
  const marked = card.ranked.length ? leading() : [];
  const numbered = hasNumberKeys() && !isTyping();
  const items = options.map(({ name, description, isNew }, place) =>
    html(
      "li",
      {
        id: `option-${place}`,
        role: "option",
        class: place === active ? "active" : null,
        "aria-selected": state.multilabel ? ticked.has(name) : place === active,
        click: (event) => (event.detail < 2 || state.multilabel) && pick(place),
      },
      html(
        "kbd",
        { "data-rank": marked.indexOf(name) },
        isNew ? "+" : numbered && place < 9 && `${place + 1}`,
      ),
      html("bdi", {}, name),
      html("span", { class: "aside" }, isNew ? "Add as a new class" : description),
      place === active &&
        html("kbd", { class: "enter" }, state.multilabel && !isTyping() ? "Space" : "Enter"),
    ),
  );
  $("#options").replaceChildren(...items);
  $("#options").ariaMultiSelectable = state.multilabel;
  find.setAttribute("aria-activedescendant", items[active]?.id ?? "");
  $("#hint").textContent = hint();
  $("#confirm").hidden = !state.multilabel;
  $("#confirm").firstChild.data = `Save: ${labelText(chosen())} `;
}

const chosen = () => state.classes.map(({ name }) => name).filter((name) => ticked.has(name));

export function move(step) {
  touched = true;
  find.focus();
  active = Math.min(Math.max(active + step, 0), options.length - 1);
  render();
  $("#options .active")?.scrollIntoView({ block: "nearest" });
}

export async function pick(place = active) {
  const [option, wasTyping] = [options[place], isTyping()];
  const name = option?.isNew
    ? (await change("classes/add", { name: option.name }))?.added
    : option?.name;
  if (!name) return;
  if (!state.multilabel) return submit([name]);
  touched = true;
  if (wasTyping || !ticked.delete(name)) ticked.add(name);
  if (wasTyping) reset();
  else render();
}

export const confirm = () => (state.multilabel && !isTyping() ? submit(chosen()) : pick());

find.oninput = () => {
  touched = true;
  reset(true);
};
$("#confirm").onclick = () => submit(chosen());
watch(
  ({ classes }) => classes.map(({ name }) => name),
  () => card && reset(true),
);
