// The concept tree. A branch is drawn when it is first opened, since an ontology may have tens of thousands.

import { gradually } from "../kit/blocks.js";
import { iconButton } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { number } from "../kit/wording.js";

const STEP = 200;

/** The lines of a tree, looked up by concept. */
export class Hierarchy {
  constructor(branches) {
    this.concepts = new Map(branches.map((branch) => [branch.concept, branch]));
    this.children = new Map();
    for (const branch of this.concepts.values()) {
      for (const parent of branch.broader.length ? branch.broader : [null]) {
        (this.children.get(parent) ?? this.children.set(parent, []).get(parent)).push(branch);
      }
    }
  }
  narrower = (concept) =>
    (this.children.get(concept) ?? []).toSorted(
      (a, b) => Boolean(b.documents) - Boolean(a.documents) || a.label.localeCompare(b.label),
    );

  /** The concepts above one, from the top down, by its first parents. */
  path(concept) {
    const parent = this.concepts.get(this.concepts.get(concept)?.broader[0]);
    return parent ? [...this.path(parent.concept), parent] : [];
  }

  /** For each of a concept's parents, the path from the top down to that parent. */
  paths = (concept) =>
    (this.concepts.get(concept)?.broader ?? []).map((parent) => [...this.path(parent), this.concepts.get(parent)]);

  /** A concept and all that are under it. */
  within(concept) {
    const found = new Set([concept]);
    for (const each of found) for (const child of this.children.get(each) ?? []) found.add(child.concept);
    return found;
  }
}

/** `opened` is the set of the concepts whose branches are open. It is kept up to date. */
export function tree(hierarchy, opened, link) {
  const list = (parent) => h("div", gradually(h("ul"), hierarchy.narrower(parent), item, STEP));
  function item(branch) {
    const { concept, label } = branch;
    let below;
    const set = (isOpen) => {
      if (isOpen) below ??= element.appendChild(list(concept));
      if (below) below.hidden = !isOpen;
      opened[isOpen ? "add" : "delete"](concept);
      toggle.setAttribute("aria-expanded", isOpen);
    };
    const toggle =
      hierarchy.children.has(concept) &&
      iconButton("right", `Narrower than ${label}`, () => set(!below || below.hidden));
    const element = h("li", h(".twig", toggle || h("span.leaf"), link(branch)));
    if (toggle) set(opened.has(concept));
    return element;
  }
  return h(".tree", list(null));
}

export const twig = ({ label, documents }, attributes) =>
  h(
    "a",
    { class: documents ? null : "vacant", ...attributes },
    h("span", label),
    documents > 0 && h("span.number.faint", number(documents)),
  );
