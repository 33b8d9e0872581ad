// Asks a search engine for sites on a topic, and lets the user tick some.

import { meter, outside, problem } from "../kit/blocks.js";
import { button, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { address } from "../kit/wording.js";
import { follow, noticesOf } from "./jobs.js";

const TICKED_AT_FIRST = 3;

const hostOf = (url) => address(url).split("/")[0].toLowerCase();

/** `topic` and `seeds` are fields, `search()` gives the request, and `job` is an earlier one whose sites to show. */
export function sitePicker(collection, { topic, seeds, search, job, onChange }) {
  const list = h(".stack");
  let sites = [];
  const boxes = (isTicked) =>
    [...list.querySelectorAll("input")].filter(({ checked }) => checked === isTicked).map(({ value }) => sites[value]);
  const ownHosts = () => seeds.value.split(/\s+/).map(hostOf);

  async function show(started) {
    try {
      const done = await follow(collection, await started(), list);
      sites = done.result;
      const lead = sites.length
        ? "The crawl stays on the sites that you tick."
        : "The search engine knows no site on this. Try other words.";
      fill(list, noticesOf(done), h("fieldset.stack", h("legend.hint", lead), h("ol.lines", sites.map(line))));
    } catch (error) {
      fill(list, problem(`${error.message}\nYou can still start from addresses of your own, below.`));
    }
    onChange();
  }

  function suggest() {
    if (topic.value.trim()) return show(() => collection.post("/sites", { ...search(), limit: 12 }));
    fill(list, problem("Say first what you are looking for."));
    return topic.focus();
  }

  function line({ url, score, evidence }, index) {
    const pages = evidence
      .slice(0, 3)
      .map((page, place) => [place > 0 && " · ", outside(page.url, page.title || address(page.url), "plain")]);
    // A site that was a starting point stops being one when it is unticked.
    const oninput = ({ target }) => {
      if (!target.checked)
        seeds.value = seeds.value
          .split("\n")
          .filter((own) => hostOf(own.trim()) !== hostOf(url))
          .join("\n");
    };
    const checked = index < TICKED_AT_FIRST || ownHosts().includes(hostOf(url));
    const box = tick(h("strong", address(url)), { value: index, checked, oninput });
    return h("li.site.row.tight", h(".grow", box, h("p.hint", pages)), meter(score / sites[0].score));
  }

  const asker = button([icon("search"), "Suggest sites"], suggest);
  // Enter after the topic means the next step, not a crawl with nothing chosen.
  topic.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    asker.focus();
  });
  if (job) show(() => job);
  return {
    element: h(
      ".stack",
      h(".row", asker, h("span.hint", "Sends the topic to a search engine, and ranks the sites that it knows.")),
      list,
    ),
    ticked: () => boxes(true).flatMap(({ url, evidence }) => [url, ...evidence.slice(0, 3).map((page) => page.url)]),
    /** Patterns for the unticked sites that the scope would let in, as subdomains of ticked ones. */
    barred: () =>
      boxes(false)
        .map(({ url }) => hostOf(url))
        .filter((host) => !ownHosts().includes(host) && boxes(true).some(({ url }) => host.endsWith(`.${hostOf(url)}`)))
        .map((host) => `//${host}/`),
  };
}
