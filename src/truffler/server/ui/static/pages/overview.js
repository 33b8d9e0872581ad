// The collection in numbers.

import { mayActAs } from "../api.js";
import { bars, card, figures, fold, outside } from "../kit/blocks.js";
import { button } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { reload } from "../kit/router.js";
import { address, count, kind, language, number, size } from "../kit/wording.js";
import { explorePage } from "../parts/explore.js";
import { exportMenu } from "../parts/exporting.js";
import { filtered } from "../parts/filters.js";
import { latestJob } from "../parts/jobs.js";
import { vacancy } from "../parts/vacancy.js";

const LISTED = 100;
const GROUPS = [
  ["concept", "Concepts"],
  ["site", "Sites"],
  ["type", "Formats", kind],
  ["lang", "Languages", language],
  ["tag", "Tags"],
  ["date", "Years"],
];

export default async function overview({ collection }) {
  const [status, { facets }] = await Promise.all([
    collection.get("/status"),
    collection.get("/search", { limit: 0, facets: true }),
  ]);
  if (!status.kept) return explorePage(collection, "Overview", null, null, vacancy(collection, status));
  const counts = figures([
    ["Documents kept", number(status.kept)],
    ["Words in them", number(status.words)],
    ["Words in each", number(Math.round(status.words / status.kept))],
    ["Documents read", number(status.documents)],
    ["Size on disk", size(status.size)],
  ]);
  const group = ([name, title, spoken = String]) => {
    const rows = Object.entries(facets[name] ?? {})
      .sort(([, a], [, b]) => b - a)
      .slice(0, 8);
    const row = ([value, documents]) => [
      h("a.plain", { href: filtered(collection, name, value) }, spoken(value)),
      documents,
    ];
    return rows.length > 0 && card(title, bars(rows.map(row), { most: status.kept }));
  };
  const report = button([icon("download"), "Report on its making"], () => collection.download("/report"));
  const groups = h(".packed", GROUPS.map(group));
  return explorePage(
    collection,
    "Overview",
    status.topic && `Topic: ${status.topic}`,
    [report, exportMenu(collection)],
    h(".stack", h(".card", counts), groups, mayActAs("editor") && rereading(collection)),
  );
}

function rereading(collection) {
  const last = latestJob(collection, ["reread"], ({ result }) => reread(result), reload);
  return card(
    "Read the documents again",
    h("p.faint", "After an upgrade, this gives them today’s reading. Nothing is fetched, and thumbs and notes stay."),
    h(
      ".row",
      button("Read them again", () => last.start(() => collection.post("/reread"))),
    ),
    last.element,
  );
}

function reread({ improved, unchanged, moved, no_longer_kept, newly_kept, problems }) {
  const link = (url) => outside(url, address(url), "plain");
  const lists = {
    "no longer kept": no_longer_kept.map(link),
    "newly kept": newly_kept.map(link),
    "moved to their proper address": Object.values(moved).map(link),
    "could not be read": problems.map(({ item, reason }) => `${item}: ${reason}`),
  };
  const group = ([words, items]) =>
    items.length > 0 &&
    fold(
      `${number(items.length)} ${words}`,
      h(
        "ul.lines.small",
        items.slice(0, LISTED).map((item) => h("li.clip", item)),
      ),
    );
  const told = `${count(improved, "document reads", "documents read")} differently, and ${number(unchanged)} as before.`;
  return [h("p", told), Object.entries(lists).map(group)];
}
