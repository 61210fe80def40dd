// The count for each class, and adding, renaming and merging them.

import { $, aside, html, number } from "./dom.js";
import { change, state, watch } from "./store.js";

const dialog = $("#editor");
const form = $("#editor form");
let edited = null;

function edit({ name, count }) {
  edited = form.to.value = $("#editor bdi").textContent = name;
  const others = state.classes.filter((other) => other.name !== name);
  $("#names").replaceChildren(...others.map((other) => new Option(other.name)));
  form.drop.hidden = count > 0;
  form.save.textContent = "Rename";
  dialog.showModal();
  form.to.select();
}

async function rename(to) {
  dialog.close();
  await change("classes/rename", { name: edited, to });
}

form.to.oninput = () => {
  const typed = form.to.value.trim().toLowerCase();
  const merges = state.classes.some(({ name }) => name !== edited && name.toLowerCase() === typed);
  form.save.textContent = merges ? "Merge" : "Rename";
};
form.onsubmit = (event) => {
  event.preventDefault();
  rename(form.to.value);
};
form.drop.onclick = () => rename(null);
form.cancel.onclick = () => dialog.close();

$("#new-class").onsubmit = async (event) => {
  event.preventDefault();
  if (await change("classes/add", { name: event.target.added.value })) event.target.reset();
};

watch(
  ({ classes }) => classes,
  ({ classes }) => {
    const most = Math.max(1, ...classes.map(({ count }) => count));
    const items = [...classes]
      .sort((a, b) => b.count - a.count)
      .map((own) => {
        const attributes = { title: "Rename or merge", click: () => edit(own) };
        const count = html("span", {}, number(own.count));
        const button = html("button", attributes, html("bdi", {}, own.name), count);
        button.style.setProperty("--share", `${(100 * own.count) / most}%`);
        return html("li", {}, button);
      });
    const note = items.length
      ? "Choose one to rename or merge it."
      : "None yet. Add them as you go.";
    $("#classes").replaceChildren(...items, html("li", {}, aside(note)));
  },
);
