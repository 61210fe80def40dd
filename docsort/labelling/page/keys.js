// The keyboard on the labelling screen. Whatever is not a command goes into the box for classes.

import * as card from "./card.js";
import { $ } from "./dom.js";
import * as picker from "./picker.js";
import { state } from "./store.js";

const scroll = (pages) => $("#text").scrollBy(0, 0.9 * pages * $("#text").clientHeight);
const MOVES = {
  ArrowDown: () => picker.move(1),
  ArrowUp: () => picker.move(-1),
  PageDown: () => scroll(1),
  PageUp: () => scroll(-1),
};

function command(key) {
  if ($("#card").hidden) return key === "ArrowLeft" ? card.undo : null;
  if (key === "Enter") return picker.confirm;
  if (key === "Escape") return () => picker.reset();
  if (picker.isTyping()) return null;
  if (/^[1-9]$/.test(key) && picker.hasNumberKeys()) return () => picker.pick(key - 1);
  return {
    ArrowLeft: card.undo,
    ArrowRight: card.skip,
    "-": () => card.answer([]),
    " ": () => state.multilabel && picker.pick(),
  }[key];
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const altGraph = event.getModifierState?.("AltGraph");
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !altGraph;
  if ($("#label-view").hidden || modified || event.isComposing || target.closest("form")) return;
  if (target.closest("a, button") && ["Enter", " "].includes(key)) return;
  const action = MOVES[key] ?? command(key);
  if (action) {
    event.preventDefault();
    if (!event.repeat || key in MOVES) action(); // A key that is held down answers only once.
  } else if (key.length === 1 || ["Backspace", "Dead", "Process"].includes(key)) {
    $("#find").focus();
  }
});

// After a click, Enter should accept a class, and not press that button again.
addEventListener("click", ({ detail, target }) => {
  if (detail && !target.closest("form")) target.closest("a, button")?.blur();
});
