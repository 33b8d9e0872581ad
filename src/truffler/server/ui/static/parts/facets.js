// The filters beside the results, with their counts.

import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { kind, language, number } from "../kit/wording.js";
import { filter, readFilter } from "./filters.js";
import { pageKind } from "./dropping.js";

const NAMES = {
  concept: "Concept",
  tag: "Tag",
  site: "Site",
  type: "Format",
  kind: "Kind of page",
  lang: "Language",
  cluster: "Cluster",
  date: "Year",
};
const FIRST = 5;

/** `linkWith(filters)` is the address of this search with other filters. */
export function facetPanel({ facets, total }, chosen, linkWith, clusters) {
  const groups = Object.keys(NAMES).map((name) => {
    const values = Object.entries(facets[name] ?? {}).sort(
      name === "date" ? ([a], [b]) => b - a : ([, a], [, b]) => b - a,
    );
    const narrows = values.some(([value, hits]) => hits < total || chosen.includes(filter(name, value)));
    // A hit's copies may have different tags. Choosing one then shows the copy that has it.
    if (!narrows && !(name === "tag" && values.length > 0)) return null;
    const links = values.map(([value, hits]) => {
      const own = filter(name, value);
      const isOn = chosen.includes(own);
      const href = linkWith(isOn ? chosen.filter((other) => other !== own) : [...chosen, own]);
      const shown = spoken(name, value, clusters);
      const attributes = {
        href,
        title: shown,
        "aria-current": isOn ? "true" : null,
        "data-stay": true,
        "data-key": own,
      };
      return h("li", h("a", attributes, h("span.clip", shown), h("span.number.faint", number(hits))));
    });
    const cut = links.length > FIRST + 1 ? FIRST : links.length;
    const more =
      cut < links.length &&
      h("details", h("summary.small.faint", `${links.length - cut} more`), h("ul", links.slice(cut)));
    return h("section", h("h2.label", NAMES[name]), h("ul", links.slice(0, cut)), more);
  });
  if (!groups.some(Boolean)) return null;
  const open = matchMedia("(min-width: 56.01rem)").matches;
  return h(
    "details.facets",
    { open },
    h("summary.button.small", "Narrow down", icon("down")),
    h(".stack.wide", groups),
  );
}

/** The filters in force, each of which can be lifted. */
export function filterChips(chosen, linkWith, clusters) {
  return chosen.map((own) => {
    const { name, value, isAttribute } = readFilter(own) ?? {};
    const isFacet = !isAttribute && Object.hasOwn(NAMES, name);
    const text = isFacet ? `${NAMES[name]}: ${spoken(name, value, clusters)}` : name ? `${name}: ${value}` : own;
    const href = linkWith(chosen.filter((other) => other !== own));
    return h("a.chip.good", { href, "aria-label": `Remove the filter ${text}` }, h("span.clip", text), icon("close"));
  });
}

function spoken(name, value, clusters) {
  if (name === "cluster") return clusters.find((cluster) => String(cluster.number) === value)?.name ?? value;
  if (name === "kind") return pageKind(value);
  return name === "type" ? kind(value) : name === "lang" ? language(value) : value;
}
