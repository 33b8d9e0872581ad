// What a crawl has learned, and what it is unsure of. Both take the server a moment, so they come on request.

import { mayActAs } from "../api.js";
import { card, chips, fold, later, part } from "../kit/blocks.js";
import { fill, h } from "../kit/dom.js";
import { findLine } from "./activity.js";

export function lessons(collection, onMark) {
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
  return card(
    "What it has learned",
    onRequest("How it understands the topic", () => collection.get("/topic"), understanding),
    mayActAs("editor") &&
      onRequest("Pages that it is unsure of", () => collection.get("/review", { limit: 8 }), doubts),
  );
}

function onRequest(title, load, draw) {
  const element = fold(title);
  element.addEventListener("toggle", () => element.open && fill(element.lastChild, later(load(), draw)));
  return element;
}

function understanding({ widened, contrast, unwanted, telling_words }) {
  const group = (title, phrases) =>
    phrases.length > 0 && part(title, chips(phrases.slice(0, 15).map((phrase) => h("span.chip", phrase))));
  const groups = [
    group("Counts as the topic", widened),
    group("Does not count", [...unwanted, ...contrast]),
    group("Words in links that led to finds", Object.keys(telling_words)),
  ];
  return groups.some(Boolean) ? groups : h("p.faint", "It has only your words so far.");
}
