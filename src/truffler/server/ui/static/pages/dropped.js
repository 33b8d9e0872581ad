// The documents that searches and exports leave out, each with the reason and the way back.

import { empty, heading, tabs } from "../kit/blocks.js";
import { toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go, reload } from "../kit/router.js";
import { number, origin, percent, titleOf } from "../kit/wording.js";
import { droppedPage, pageKind, wayBack } from "../parts/dropping.js";
import { pageNumber, pager } from "../parts/pager.js";
import { orRefusal, searchBox } from "../parts/searchbox.js";

const PAGE = 20;
const CAUSES = { mark: "Thumb down", score: "Off the topic", rule: "By kind or address", gone: "Gone" };

export default async function dropped({ collection, query }) {
  const [words, page] = [query.get("q") ?? "", pageNumber(query)];
  const cause = Object.hasOwn(CAUSES, query.get("cause")) ? query.get("cause") : null;
  const link = (changes) => droppedPage(collection, { q: words, cause, ...changes });
  const asked = { query: words, cause, limit: PAGE, offset: (page - 1) * PAGE };
  const { documents = [], causes = {}, refusal } = await orRefusal(collection.get("/dropped", asked));
  const all = Object.values(causes).reduce((sum, some) => sum + some, 0);
  const pages = Math.ceil((cause ? (causes[cause] ?? 0) : all) / PAGE);
  if (!refusal && page > Math.max(1, pages)) return { redirect: link({ page: pages > 1 ? pages : null }) };

  const search = (q) => go(link({ q }), { stay: true });
  const tab = ([name, text, documents]) => [link({ cause: name }), `${text} (${number(documents)})`, name === cause];
  const present = Object.entries(CAUSES).filter(([name]) => causes[name] || name === cause);
  const list = documents.length
    ? h(
        "ul.lines",
        documents.map((document) => line(collection, document)),
      )
    : empty("search", "None", words ? "No dropped document has these words in its title or address." : "");
  const content = h(
    ".stack.wide",
    heading("Dropped documents", "They are stored, but searches and exports leave them out."),
    searchBox({ words, label: "Words in the title or address", search, refusal }),
    !refusal && [
      all > 0 && tabs("Causes", [[null, "All", all], ...present.map((pair) => [...pair, causes[pair[0]]])].map(tab)),
      list,
      pager(page, pages, link),
    ],
  );
  return { title: "Dropped documents", content };
}

function line(collection, document) {
  const { id, cause, kind, score } = document;
  const details = [CAUSES[cause], kind !== "content" && pageKind(kind), score !== null && `${percent(score)} match`];
  async function moved({ kept }) {
    toast(kept ? "It is kept, and can be searched." : "The thumb is undone, but truffler itself leaves this one out.");
    await reload();
  }
  return h(
    "li.row.apart",
    h(
      ".grow",
      h("a", { href: collection.page(`/documents/${id}`), dir: "auto" }, titleOf(document)),
      h("span.hint", [...details, origin(document)].filter(Boolean).join(" · ")),
    ),
    cause !== "gone" && wayBack(collection, document, moved),
  );
}
