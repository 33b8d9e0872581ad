// Asks a search engine for sites on a topic, and lets the user tick some.

import { meter, outside, problem } from "../kit/blocks.js";
import { button, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { address } from "../kit/wording.js";
import { follow } from "./jobs.js";

const TICKED_AT_FIRST = 3;

/** `topic` and `engine` are the fields that hold them. */
export function sitePicker(collection, topic, engine) {
  const list = h(".stack");
  let sites = [];

  async function suggest() {
    if (!topic.reportValidity()) return;
    sites = [];
    try {
      const job = await collection.post("/sites", {
        topic: topic.value,
        search_engine: engine.value.trim() || null,
        limit: 12,
      });
      sites = (await follow(collection, job, list)).result;
      fill(list, h("fieldset", h("legend.unseen", "Sites on the topic, best first"), h("ol.lines", sites.map(line))));
    } catch (error) {
      fill(list, problem(`${error.message}\nYou can still start from addresses of your own, below.`));
    }
  }

  function line({ url, score, evidence }, index) {
    const pages = evidence
      .slice(0, 3)
      .map((page, place) => [place > 0 && " · ", outside(page.url, page.title || address(page.url), "plain")]);
    const box = tick(h("strong", address(url)), { value: index, checked: index < TICKED_AT_FIRST });
    return h("li.site.row.tight", h(".grow", box, h("p.hint", pages)), meter(score / sites[0].score));
  }

  const asker = button([icon("search"), "Suggest sites"], suggest);
  // Enter after the topic means the next step, not a crawl with nothing chosen.
  topic.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    asker.focus();
  });
  return {
    element: h(
      ".stack",
      h(".row", asker, h("span.hint", "Sends the topic to a search engine, and ranks the sites that it knows.")),
      list,
    ),
    ticked: () =>
      [...list.querySelectorAll(":checked")]
        .map(({ value }) => sites[value])
        .flatMap(({ url, evidence }) => [url, ...evidence.slice(0, 3).map((page) => page.url)]),
  };
}
