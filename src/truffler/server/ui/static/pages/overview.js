// The collection in numbers.

import { bars, card, figures } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { kind, language, number, size } from "../kit/wording.js";
import { explorePage } from "../parts/explore.js";
import { exportMenu } from "../parts/exporting.js";
import { filtered } from "../parts/filters.js";
import { vacancy } from "../parts/vacancy.js";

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
  const report = h(
    "a.button",
    { href: collection.file("/report"), download: "" },
    icon("download"),
    "Report on its making",
  );
  const groups = h(".packed", GROUPS.map(group));
  return explorePage(
    collection,
    "Overview",
    status.topic && `Topic: ${status.topic}`,
    [report, exportMenu(collection)],
    h(".stack", h(".card", counts), groups),
  );
}
