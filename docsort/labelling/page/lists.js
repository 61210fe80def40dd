// Search results and earlier answers. Choosing one goes through the list from there.

import { goThrough } from "./card.js";
import { $, aside, counted, html, labelText } from "./dom.js";
import { request, state } from "./store.js";

const TYPING_MS = 200;
let latest = 0;
let timer = null;

function entryList(entries, from) {
  const keys = entries.map(({ key }) => key);
  const item = ({ excerpt, labels }, place) =>
    html(
      "button",
      { click: () => goThrough(keys, place, from) },
      html("span", { dir: "auto" }, excerpt),
      labels && html("bdi", {}, labelText(labels)),
    );
  return html("ul", { class: "entries" }, ...entries.map((e, i) => html("li", {}, item(e, i))));
}

function summary({ count, entries }, noun) {
  const shown = count > entries.length ? `; the first ${entries.length} are shown` : "";
  return aside(`${counted(count, noun)}${shown}. Choose one to go through them from there.`);
}

async function fillFrom(place, path, parameters, render) {
  const turn = ++latest;
  const found = await request(`${path}?${new URLSearchParams(parameters)}`);
  if (found && turn === latest) place.replaceChildren(...render(found));
}

function search() {
  const query = $("#query").value.trim();
  fillFrom($("#found"), "search", { query }, (found) => {
    if (!query) return [aside("A class with few examples? Search for some, and label them.")];
    return [
      found.count
        ? summary(found, "text")
        : aside("No text has all those words. Try fewer, or others."),
      entryList(found.entries, "search"),
      found.similar.length ? html("h2", {}, "Similar texts") : "",
      entryList(found.similar, "search"),
    ];
  });
}

function review() {
  const [order, name] = [$("#order").value, $("#only").value];
  $("#only").hidden = order === "skipped";
  $("#answers").replaceChildren(aside("Checking your answers…"));
  fillFrom($("#answers"), "review", { order, name }, (found) =>
    found.count
      ? [summary(found, "text"), entryList(found.entries, "review")]
      : [aside("There are none yet. ", html("a", { href: "#label" }, "Label some texts"), ".")],
  );
}

export function openSearch() {
  $("#query").focus();
  search();
}

export function openReview() {
  const before = $("#only").value;
  const names = state.classes.map(({ name }) => name).sort();
  const options = names.map((name) => new Option(name, name, false, name === before));
  $("#only").replaceChildren(new Option("Every class", ""), ...options);
  review();
}

$("#query").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_MS);
};
$("#order").onchange = $("#only").onchange = review;
