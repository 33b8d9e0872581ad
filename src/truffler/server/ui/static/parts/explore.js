import { heading, tabs } from "../kit/blocks.js";
import { h } from "../kit/dom.js";

const VIEWS = {
  Overview: "/explore",
  Concepts: "/concepts",
  Clusters: "/clusters",
  Services: "/services",
  Evaluation: "/evaluation",
};

/** A page under Explore, with the tabs to its neighbours. */
export function explorePage(collection, title, lead, actions, ...content) {
  const links = Object.entries(VIEWS).map(([name, path]) => [collection.page(path), name, name === title]);
  return { title, content: h(".stack.wide", tabs("Explore", links), heading(title, lead, actions), content) };
}
