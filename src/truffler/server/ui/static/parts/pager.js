import { linkButton } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { number } from "../kit/wording.js";

export const pageNumber = (query) => Math.max(1, parseInt(query.get("page")) || 1);

/** `link({page})` is the address of another page of the same list. */
export function pager(page, pages, link) {
  const step = (to, text) =>
    to >= 1 && to <= pages ? linkButton(link({ page: to > 1 ? to : null }), null, text) : h("span");
  const place = h("span.small.faint", `Page ${number(page)} of ${number(pages)}`);
  return (
    pages > 1 &&
    h("nav.pager", { "aria-label": "Pages of results" }, step(page - 1, "Previous"), place, step(page + 1, "Next"))
  );
}
