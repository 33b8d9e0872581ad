import { menu } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";

const FORMATS = {
  xlsx: ["Excel", "A row for each document"],
  csv: ["CSV", "For any spreadsheet"],
  ris: ["RIS", "For Zotero, EndNote and the like"],
  bookmarks: ["Bookmarks", "For a web browser"],
  markdown: ["Markdown", "The clean texts, in a zip file"],
  originals: ["Originals", "The files as they came, in a zip file"],
  jsonl: ["JSON Lines", "Every field, for programs"],
  passages: ["Passages", "A line for each, for retrieval"],
  warc: ["WARC", "For web archives"],
  turtle: ["Turtle", "Linked data"],
};

/** Downloads the documents that match `query`, or all the kept ones. */
export function exportMenu(collection, query, style) {
  const link = ([format, [name, use]]) =>
    h("a", { href: collection.file("/export", { format, query }), download: "" }, name, h("span.hint", use));
  return menu([icon("download"), "Export"], Object.entries(FORMATS).map(link), style);
}
