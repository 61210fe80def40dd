// Run a model that `docsort export` wrote, in Node or a browser.
//
//     npm install onnxruntime-node entities    # Or onnxruntime-web.
//     npm install @huggingface/tokenizers      # Only if the JSON file has "subwords".
//
//     const predict = await load(ort, "model.onnx", about);
//     await predict("I was charged twice");
//
// Each export to this folder replaces this file, so rename it before you edit it.

import { decodeHTML } from "entities/decode";

const SOFT_HYPHEN = "\u00ad";

// `ort` is the runtime's module, `model` a path, URL or bytes, and `about` the JSON file, parsed.
// `predict` gives what `docsort predict` does, and the probability of each of `about.labels`.
export async function load(ort, model, about, options = {}) {
  if (about.version !== 1) throw new Error("This client cannot run it. Export it as onnx-text again.");
  const session = await ort.InferenceSession.create(model, options);
  const tokenizer = about.subwords && (await loadTokenizer(about.subwords));
  const blanked = mapValues(about.javascript, blanking);
  const vector = (numbers) => new ort.Tensor("int32", Int32Array.from(numbers));

  return async function predict(raw) {
    const texts = mapValues(blanked, (blank) => blank(raw.replace(/\p{Surrogate}/gu, " ")));
    const inputs = mapValues(texts, (text) => vector(Array.from(text, (c) => c.codePointAt(0))));
    if (tokenizer) inputs.pieces = vector(tokenizer(texts[about.subwords.text]));
    const outputs = await session.run(inputs);
    const number = (name) => (Number.isNaN(outputs[name].data[0]) ? null : outputs[name].data[0]);
    const labels = Array.from(outputs.classes.data, (i) => about.labels[i]);
    return {
      label: outputs.answered.data[0] ? (about.multilabel ? labels : labels[0]) : null,
      confidence: number("confidence"),
      status: outputs.status.data[0],
      novelty: number("novelty"),
      probabilities: Array.from(outputs.probabilities.data),
    };
  };
}

async function loadTokenizer(subwords) {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  const tokenizer = new Tokenizer(JSON.parse(subwords.tokenizer), {});
  const cased = (text) => (subwords.lower_case ? text.toLowerCase() : text);
  return (text) => tokenizer.encode(cased(text.replaceAll(SOFT_HYPHEN, ""))).ids;
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
const size = (text) => Array.from(text).length;
const spaces = (text) => " ".repeat(size(text));
const padded = (text, like, fill) => text + fill.repeat(size(like) - size(text));
const compile = (pattern, flag = "g") => new RegExp(pattern, `u${flag}`);

// A function that gives a text at the same length, with spaces for markup and entities decoded.
export function blanking(rules) {
  const steps = [
    ...rules.hidden.map((p) => [p, (m, ...rest) => (rest.at(-1).unclosed === "" ? m : spaces(m))]),
    ...rules.breaks.map((p) => [p, (m) => `${spaces(m).slice(1)}\n`]),
    ...rules.blank.map((p) => [p, spaces]),
    [rules.entity, (m) => padded(decodeHTML(m), m, SOFT_HYPHEN)],
  ].map(([pattern, replacement]) => [compile(pattern), replacement]);
  const last = rules.replies ? withoutReplies(rules.replies) : (text) => text;
  return (text) => last(steps.reduce((done, step) => done.replace(...step), text));
}

function withoutReplies(rules) {
  const { quoted, earlier, forwarded, device, signature, closing } = mapValues(rules, compile);
  const forward = compile(rules.forward, "y");
  return (text) => {
    let own = text.includes(">") ? text.replace(quoted, spaces) : text;
    let [kept, isForward] = [0, own.search(forward) === 0];
    for (const found of own.matchAll(earlier)) {
      const before = own.slice(kept, found.index).trim();
      if (before && !(isForward || before.slice(-60).search(forwarded) >= 0)) {
        own = own.slice(0, found.index);
        break;
      }
      [kept, isForward] = [found.index + found[0].length, false];
    }
    own = own.replace(device, spaces);
    for (const tail of [signature, closing]) {
      own = own.trimEnd();
      const [start] = own.match(/^\s*[^]?/u);
      tail.lastIndex = start.length;
      own = own.slice(0, tail.exec(own)?.index);
    }
    return own ? padded(own, text, " ") : text;
  };
}
