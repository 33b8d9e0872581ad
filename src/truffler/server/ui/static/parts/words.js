// A document's term frequencies, and its passages on the topic.

import { bars, card, highlighted } from "../kit/blocks.js";
import { h } from "../kit/dom.js";

export function words({ terms, meta_terms }, { document, passages }) {
  const spell = speller(`${document.title} ${document.description} ${document.text.slice(0, 200_000)}`);
  const frequencies = (title, counts) => {
    const rows = Object.entries(counts).sort(([, a], [, b]) => b - a);
    return card(
      title,
      rows.length
        ? bars(rows.map(([stem, times]) => [h("span", { title: `Stem: ${stem}` }, spell(stem)), times]))
        : h("p.faint", "None."),
    );
  };
  const core = passages.filter((passage) => passage.grade === "core").slice(0, 5);
  return [
    h("p.faint", "How often each word occurs. Its forms, such as nest and nesting, count together."),
    h(
      ".columns.top",
      { "--least": "15rem" },
      frequencies("In the text", terms),
      frequencies("In the title and description", meta_terms),
    ),
    core.length > 0 &&
      card(
        "Passages on the topic",
        h(
          "ul.lines",
          core.map((passage) => h("li", highlighted(passage.text, passage.marks))),
        ),
      ),
  ];
}

/** Stems such as "speci" and "earli" are no words, so each is shown as the text's commonest word that fits it. */
function speller(text) {
  const counts = new Map();
  for (const word of text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    counts.set(word, (counts.get(word) ?? 0) + 1);
  const commonest = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  return (stem) =>
    counts.has(stem)
      ? stem
      : (commonest.find((word) => word.startsWith(stem) || word === stem.replace(/i$/, "y")) ?? stem);
}
