// Accuracy against the number of labels, with its interval.

import { $, aside, counted, html, number, percent, svg } from "./dom.js";
import { state, watch } from "./store.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [280, 130, 36, 274, 8, 110];
const ROWS_TO_ADVISE = 100;
const FLAT = 0.01;

export function figure({ accuracy, low, high, rows }) {
  const exact = state.multilabel ? " A text counts if all its classes are right." : "";
  return [
    html(
      "p",
      { class: "figure" },
      html("strong", {}, percent(accuracy)),
      `likely ${percent(low)} to ${percent(high)}`,
    ),
    aside(
      `Tested on ${counted(rows, "text")} drawn at random, which it did not learn from.${exact}`,
    ),
  ];
}

function plot(curve) {
  const most = curve.at(-1).labels;
  const floor = Math.floor(5 * Math.min(...curve.map(({ low }) => low))) / 5;
  const x = (labels) => LEFT + ((RIGHT - LEFT) * labels) / most;
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * (share - floor)) / (1 - floor);
  const line = (name) => curve.map((point) => `${x(point.labels)},${y(point[name])}`);
  const described = curve.map((p) => `${percent(p.accuracy)} after ${p.labels} labels`).join(", ");
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": described },
    ...[floor, (floor + 1) / 2, 1].flatMap((share) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      svg("text", { x: LEFT - 4, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
    ]),
    svg("polygon", { points: [...line("high"), ...line("low").reverse()].join(" ") }),
    svg("polyline", { points: line("accuracy").join(" ") }),
    ...curve.map((point) => svg("circle", { cx: x(point.labels), cy: y(point.accuracy), r: 3 })),
    svg("text", { x: LEFT, y: HEIGHT - 4 }, "0"),
    svg("text", { x: RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, counted(most, "label")),
  );
}

function advice(curve) {
  const last = curve.at(-1);
  const half = curve.findLast(({ labels }) => labels <= last.labels / 2 + 1);
  if (!half || last.rows < ROWS_TO_ADVISE)
    return "The range narrows as you label. Once the line stays flat, train.";
  return last.accuracy - half.accuracy > FLAT
    ? "Still rising, so more labels should help."
    : "The second half of your labels added little. This may be a good time to train.";
}

watch(
  ({ curve }) => curve,
  ({ curve }) => {
    const waiting = aside(
      "It appears after about 50 labels. One text in five is drawn at random to measure it.",
    );
    const parts = curve.length
      ? [...figure(curve.at(-1)), plot(curve), aside(advice(curve))]
      : [waiting];
    $("#accuracy").replaceChildren(...parts);
  },
);

function activity({ failure, starting, unread }) {
  if (failure) return `Suggestions have stopped, but you can go on labelling. ${failure}`;
  if (starting) return "Getting suggestions ready. You can start now.";
  return unread ? `Reading ${number(unread)} more texts in the background.` : "";
}

watch(activity, (now) => {
  $("#learner").textContent = activity(now);
  $("#learner").className = now.failure ? "warning" : "aside";
});
