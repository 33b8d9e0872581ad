// Why a document is left out of searches and exports, and the way back.

import { mayActAs } from "../api.js";
import { button } from "../kit/controls.js";
import { withQuery } from "../kit/router.js";
import { titleOf } from "../kit/wording.js";

const PAGE_KINDS = { content: "Content", listing: "Listing", talk: "Talk", machinery: "Site machinery" };

export const pageKind = (name) => (Object.hasOwn(PAGE_KINDS, name) ? PAGE_KINDS[name] : name);
export const droppedPage = (collection, query = {}) => withQuery(collection.page("/dropped"), query);

/** A button that takes a thumb down back, or else keeps the document by a thumb up. */
export function wayBack(collection, document, onDone) {
  const [text, keep] = document.mark === false ? ["Undo the thumb down", null] : ["Keep it", true];
  const press = () => collection.put(`/documents/${document.id}/mark`, { keep }).then(onDone);
  const attributes = { style: ".small", "aria-label": `${text}: ${titleOf(document)}` };
  return mayActAs("editor") && button(text, press, attributes);
}
