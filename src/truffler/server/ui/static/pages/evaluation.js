// How well the crawl did, by the users' thumbs or by a file of labels.

import { mayActAs } from "../api.js";
import { card, facts, fold, later, table } from "../kit/blocks.js";
import { legend, lineChart } from "../kit/charts.js";
import { field, filePicker, input, select } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { withQuery } from "../kit/router.js";
import { number, percent } from "../kit/wording.js";
import { pickedFiles } from "../parts/dropped.js";
import { explorePage } from "../parts/explore.js";
import { latestJob, noticesOf, sent } from "../parts/jobs.js";
import { vacancy } from "../parts/vacancy.js";

const share = (name) => ({ name, share: true });
const PLOTS = [
  ["harvest", "Harvest", { name: "Pages" }, share("Share kept")],
  ["precision_recall", "Precision and recall", share("Recall"), share("Precision")],
  ["roc", "ROC curve", share("Fallout"), share("Recall")],
];
const METHODS = [
  ["", "What suits the labels"],
  ["crawl", "The crawl’s keeping and dropping"],
  ["filed", "The concepts as they are filed"],
  ["auto", "A classifier tried on the labels"],
];
const TRUTHS = {
  marks: "The thumbs, which are no random sample",
  corrections: "The corrected concepts, which are no random sample",
};
const NAMED_LABELS = 8;
const MEASURES = [
  ["harvest", "Harvest", "The share of the requests that gave a page which the crawl keeps, thumbs aside."],
  ["filed", "Filed", "The share that got a concept."],
  ["accuracy", "Accuracy", "The share of right decisions; with several subjects, of right best concepts."],
  ["precision", "Precision", "Of the pages that truffler chose, the share that is right."],
  ["recall", "Recall", "Of the right pages, the share that truffler chose."],
  ["f", "F", "Precision and recall in one figure."],
  ["fallout", "Fallout", "Of the wrong pages, the share that truffler chose."],
  ["auc", "AUC", "The chance that a right page scores above a wrong one."],
];

export default async function evaluation({ collection }) {
  const status = await collection.get("/status");
  if (!status.documents) return explorePage(collection, "Evaluation", null, null, vacancy(collection, status));
  const latest = latestJob(collection, ["evaluate"], ({ result }) => report(result));
  const label = input("label", { placeholder: "All of them" });
  const method = select("methods", METHODS, "");
  function compare(files) {
    const route = withQuery("/evaluation", { label: label.value.trim(), methods: method.value });
    return latest.start((place) => sent(collection, route, pickedFiles(files), place));
  }
  const picker = filePicker([icon("upload"), "Compare with your labels"], compare, { name: "labels" });
  const own = card(
    "Your own labels",
    h("p.faint", "A spreadsheet with the columns “url” and “label”. Labels are yes and no, or the names of subjects."),
    h(".row.level", field("Label to measure", label), field("Compare it with", method), picker),
  );
  let notices;
  const byUsers = later(
    collection.get("/evaluation", {}, (texts) => (notices = texts.filter((text) => !text.includes("has no marks")))),
    (found) => [noticesOf({ notices }), !found.truth && h("p.notice", advice(status)), report(found)],
    "Measuring…",
  );
  return explorePage(
    collection,
    "Evaluation",
    "How well truffler’s choices agree with people’s.",
    null,
    h(".stack", mayActAs("editor") && own, latest.element),
    h("section.stack", h("h2", "By the verdicts given here"), byUsers),
  );
}

function advice({ topic }) {
  const way = topic ? "gives some documents a thumb up and some a thumb down" : "corrects some documents’ concepts";
  return `Precision and recall appear once an editor ${way}, or compares with a file of labels.`;
}

function report({ rows, curves, truth, labels, classifiers }) {
  const plot = ([name, title, x, y]) =>
    curves.some((curve) => curve[name].length) &&
    card(
      title,
      lineChart(() => curves.map((curve) => curve[name]), x, y),
      curves.length > 1 && legend(curves.map((curve) => curve.name)),
    );
  const known = MEASURES.filter(([name]) => rows.some((row) => row[name] !== null));
  const methods = [...new Set(rows.map((row) => row.method))];
  const isJudged = rows.some((row) => row.judged);
  const columns = [
    ["Method", (row) => row.method, methods.length > 1],
    ["First pages", (row) => number(row.pages), true],
    ["#Judged", (row) => number(row.judged), isJudged],
    ...known.map(([name, title]) => [`#${title}`, (row) => percent(row[name]), true]),
  ].filter(([, , isShown]) => isShown);
  const spoken = (method) => METHODS.find(([name]) => name === method)?.[1] ?? `The classifier “${method}”`;
  const measured = facts([
    ["Measured", methods.map(spoken).join("; ")],
    ["Classifier", classifiers.join(", ")],
    ["Judged by", Object.hasOwn(TRUTHS, truth) ? TRUTHS[truth] : truth],
    ["Labels", labels.length > NAMED_LABELS ? `The mean over ${number(labels.length)}` : labels.join(", ")],
  ]);
  return [
    known.length > 0 &&
      card(
        "Measures",
        isJudged && measured,
        table(
          "Measures",
          columns.map(([title]) => title),
          rows.map((row) => columns.map(([, cell]) => cell(row))),
        ),
        fold("What they mean", facts(known.map(([, ...told]) => told))),
      ),
    h(".columns", { "--least": "18rem" }, PLOTS.map(plot)),
  ];
}
