// The button that trains the real model, and what comes of it.

import { figure } from "./curve.js";
import { $, aside, counted, html } from "./dom.js";
import { change, watch } from "./store.js";

const STEPS = {
  training: "Training. This takes a minute or a few, and you can go on labelling.",
  saving: "Saving the model…",
  labelling: "Labelling every row…",
};

function outcome({ step, labels, model, score, progress, failure }) {
  const untested = aside(
    "Too few texts were drawn at random to test it on. Label more, then train again.",
  );
  return [
    step === "idle" &&
      html(
        "p",
        {},
        "This trains a model on your answers, saves it, and labels all the other texts. You can label more and train again at any time.",
      ),
    ...(model ? (score ? figure(score) : [untested]) : []),
    model &&
      html(
        "p",
        {},
        `Made from ${counted(labels, "label")}, and saved as `,
        html("code", {}, model),
        ".",
      ),
    step in STEPS && html("p", {}, STEPS[step], html("progress", { value: progress })),
    failure &&
      html("p", { class: "warning" }, `${failure} Your answers are saved, so you can try again.`),
  ].filter(Boolean);
}

watch(
  ({ training }) => training,
  ({ training }) => {
    const button = $("#start-training");
    $("#outcome").replaceChildren(...outcome(training));
    $("#download").hidden = !training.rows;
    button.hidden = training.step in STEPS;
    button.textContent = training.step === "idle" ? "Train the model" : "Train again";
    button.classList.toggle("primary", !training.rows);
  },
);

watch(
  ({ training }) => training.score,
  ({ training }) =>
    $("#report").replaceChildren(
      training.score ? html("iframe", { src: "/report", title: "The model's report" }) : "",
    ),
);

$("#start-training").onclick = () => change("train");
