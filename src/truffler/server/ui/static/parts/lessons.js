// What a crawl has learned, and what it is unsure of. Both take the server a moment, so they come on request.

import { mayActAs } from "../api.js";
import { card, chips, fold, later, part } from "../kit/blocks.js";
import { button } from "../kit/controls.js";
import { fill, h, redrawing } from "../kit/dom.js";
import { count } from "../kit/wording.js";
import { findLine } from "./activity.js";
import { latestJob } from "./jobs.js";

/** A card, and a function that draws it from the collection's status. */
export function lessons(collection, { judge_model, judge_calls }, onMark) {
  const doubts = (documents) =>
    documents.length
      ? [
          h("p.hint", "A thumb on these teaches most."),
          h(
            "ul.lines",
            documents.map((document) => findLine(collection, document, onMark)),
          ),
        ]
      : h("p.faint", "It has no doubts at present.");
  const judges = h(".stack");
  const draw = redrawing(judges, ({ plugins, verdicts }) => {
    const names = Object.entries(plugins).map(([kind, name]) => `the ${kind} ${name}`);
    const judged = verdicts ? `, with ${count(verdicts, "verdict")}. A document’s History gives the reason` : "";
    return names.length > 0 && h("p.small", `Shaped by ${names.join(" and ")}${judged}.`);
  });
  const element = card(
    "What it has learned",
    onRequest("How it understands the topic", () => collection.get("/topic"), understanding),
    mayActAs("editor") &&
      onRequest("Pages that it is unsure of", () => collection.get("/review", { limit: 8 }), doubts),
    judges,
    mayActAs("editor") && judge_model && modelReview(collection, judge_model, judge_calls, onMark),
  );
  return { element, draw: ({ plugins, verdicts }) => draw({ plugins, verdicts }) };
}

function modelReview(collection, model, calls, onEnd) {
  const last = latestJob(collection, ["review"], () => h("p.small", `${model} was asked.`), onEnd);
  const asker = button(`Ask ${model}`, () => last.start(() => collection.post("/review")));
  return [h(".row", asker, h("span.hint", `Sends it up to ${count(calls, "doubtful page")} to judge.`)), last.element];
}

function onRequest(title, load, draw) {
  const element = fold(title);
  element.addEventListener("toggle", () => element.open && fill(element.lastChild, later(load(), draw)));
  return element;
}

function understanding({ widened, contrast, unwanted, excluded, kind, examples, telling_words }) {
  const group = (title, phrases) =>
    phrases.length > 0 && part(title, chips(phrases.slice(0, 15).map((phrase) => h("span.chip", phrase))));
  const groups = [
    group("Counts as the topic", widened),
    group("Asks for pages of this sort", kind ? [kind === "individual" ? "one thing on each page" : kind] : []),
    group("Like these examples", examples),
    group("Does not count", [...new Set([...excluded, ...unwanted, ...contrast])]),
    group("Words in links that led to finds", Object.keys(telling_words)),
  ];
  return groups.some(Boolean) ? groups : h("p.faint", "It has only your words so far.");
}
