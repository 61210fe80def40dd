// node run_client.mjs RUNTIME MODEL < texts.json, from the folder of an export.
import { readFileSync } from "node:fs";
import { load } from "./docsort_client.mjs";

const [runtime, model] = process.argv.slice(2);
const about = JSON.parse(readFileSync(`${model}.json`, "utf8"));
const predict = await load(await import(runtime), model, about, { intraOpNumThreads: 1 });
const answers = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) answers.push(await predict(text));
console.log(JSON.stringify(answers));
