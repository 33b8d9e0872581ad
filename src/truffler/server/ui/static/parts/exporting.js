import { button, menu } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";

const FORMATS = {
  xlsx: ["Excel", "A row for each document"],
  csv: ["CSV", "For any spreadsheet"],
  ris: ["RIS", "For Zotero, EndNote and the like"],
  bookmarks: ["Bookmarks", "For a web browser"],
  markdown: ["Markdown", "The clean texts, in a zip file"],
  originals: ["Originals", "The files as they came, in a zip file"],
  jsonl: ["JSON Lines", "Every field, for programs"],
  parquet: ["Parquet", "Every field, for data frames"],
  passages: ["Passages", "A line for each, for retrieval"],
  warc: ["WARC", "For web archives"],
  turtle: ["Turtle", "Linked data"],
};

/** Downloads the documents that match `query`, or all the kept ones. */
export function exportMenu(collection, query, style) {
  const save = (format, name) => {
    // The menu closes, so its button cannot show that it is busy.
    const sign = h("p.toast", `Exporting as ${name}…`);
    fill(document.getElementById("toasts"), sign);
    return collection.download("/export", { format, query }).finally(() => sign.remove());
  };
  const item = ([format, [name, use]]) => button([name, h("span.hint", use)], () => save(format, name));
  return menu([icon("download"), "Export"], Object.entries(FORMATS).map(item), style);
}
