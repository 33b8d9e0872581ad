// How well the crawl did, by the users' thumbs or by a file of labels.

import { mayActAs } from "../api.js";
import { card, facts, fold, table } from "../kit/blocks.js";
import { legend, lineChart } from "../kit/charts.js";
import { explain, field, filePicker, input, select } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { withQuery } from "../kit/router.js";
import { number, percent } from "../kit/wording.js";
import { pickedFiles } from "../parts/dropped.js";
import { explorePage } from "../parts/explore.js";
import { noticesOf, send } from "../parts/jobs.js";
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
  const [results, progress] = [
    h(".stack", report(await collection.get("/evaluation"), "the thumbs given here, which are no random sample")),
    h(".stack"),
  ];
  const label = input("label", { placeholder: "All of them" });
  const method = select("methods", METHODS, "");
  async function compare(files) {
    try {
      const route = withQuery("/evaluation", { label: label.value.trim(), methods: method.value });
      const job = await send(collection, route, pickedFiles(files), progress);
      fill(results, noticesOf(job), report(job.result, files[0].name));
    } catch (error) {
      explain(progress, error);
    }
  }
  const picker = filePicker([icon("upload"), "Compare with your labels"], compare, { name: "labels" });
  const own = card(
    "Your own labels",
    h("p.faint", "A spreadsheet with the columns “url” and “label”. Labels are yes and no, or the names of subjects."),
    h(".row.level", field("Label to measure", label), field("Compare it with", method), picker),
    progress,
  );
  const lead = "How well truffler’s choices agree with people’s.";
  return explorePage(collection, "Evaluation", lead, null, mayActAs("editor") && own, results);
}

function report({ rows, curves }, truth) {
  const plot = ([name, title, x, y]) =>
    curves.some((curve) => curve[name].length) &&
    card(
      title,
      lineChart(() => curves.map((curve) => curve[name]), x, y),
      curves.length > 1 && legend(curves.map((curve) => curve.name)),
    );
  const known = MEASURES.filter(([name]) => rows.some((row) => row[name] !== null));
  const isJudged = rows.some((row) => row.judged);
  const columns = ["First pages", ...(isJudged ? ["#Judged"] : []), ...known.map(([, title]) => `#${title}`)];
  const cells = (row) => [
    number(row.pages),
    ...(isJudged ? [number(row.judged)] : []),
    ...known.map(([name]) => percent(row[name])),
  ];
  const advice = mayActAs("editor")
    ? "Give some documents a thumb up and some a thumb down, or compare with your labels."
    : "They appear once an editor has given documents a thumb up or down.";
  const measured = METHODS.find(([name]) => name === rows[0]?.method)?.[1];
  return [
    !isJudged && h("p.notice", `Precision and recall need people’s verdicts. ${advice}`),
    h(".columns", { "--least": "18rem" }, PLOTS.map(plot)),
    card(
      "Measures",
      isJudged && h("p.faint", `${measured}, judged by ${truth}.`),
      table("Measures", columns, rows.map(cells)),
      fold("What they mean", facts(known.map(([, ...told]) => told))),
    ),
  ];
}
