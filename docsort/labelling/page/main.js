// Show the section that the address names, and start following the server.

import { leaveList } from "./card.js";
import "./classes.js";
import { $, counted, number } from "./dom.js";
import "./keys.js";
import { openReview, openSearch } from "./lists.js";
import { poll, state, watch } from "./store.js";
import "./training.js";

const OPENERS = {
  "#search": openSearch,
  "#review": openReview,
  "#train": () => $("#start-training").focus(),
};

function route() {
  if (!state) return;
  const current = location.hash in OPENERS ? location.hash : "#label";
  $("#loading").hidden = true;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === current;
    $(`${link.hash}-view`).hidden = link.hash !== current;
  }
  if (current !== "#label") leaveList();
  document.activeElement.blur();
  OPENERS[current]?.();
}

function progress({ labelled, skipped, texts, file }) {
  const passed = skipped ? `, ${number(skipped)} skipped` : "";
  const saved = labelled + skipped ? ` · kept in ${file}` : "";
  return `${number(labelled)} of ${counted(texts, "text")} labelled${passed}${saved}`;
}

watch(progress, (now) => ($("#progress").textContent = progress(now)));
watch(() => true, route);
addEventListener("hashchange", route);
$("nav a").onclick = leaveList;
poll();
