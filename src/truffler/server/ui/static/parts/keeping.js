// What a crawl keeps and takes from its pages, and the changes to that which need no fetching.

import { mayActAs } from "../api.js";
import { bars, card, later, outside, part, table } from "../kit/blocks.js";
import { ask, button } from "../kit/controls.js";
import { h, redrawing } from "../kit/dom.js";
import { address, count, number, percent } from "../kit/wording.js";
import { latestJob } from "./jobs.js";
import { changedSettings, KEEP_RULES, KINDS, settingFields } from "./settings.js";
import { topicField } from "./topic.js";

const NOTHING_FETCHED = "The stored pages are gone through again. Nothing is fetched, and nothing is deleted.";

/** A button whose dialog changes what is stored. `read(values, stored)` gives the body of a PATCH to `route`. */
function editor(collection, last, title, route, draw, read) {
  return button(title, async () => {
    const { stored } = await collection.get("/crawl/form");
    ask(title, [draw(stored), h("p.hint", NOTHING_FETCHED)], "Apply", async (values) => {
      const job = await collection.patch(route, read(values, stored));
      last.start(() => job);
    });
  });
}

/** A card, and a function that draws it from the collection's status. */
export function keeping(collection, onChange) {
  const last = latestJob(collection, ["topic"], () => h("p.small", "The stored pages were judged again."), onChange);
  const rulesEditor = (title, names = KEEP_RULES, more = []) =>
    editor(
      collection,
      last,
      title,
      "/topic",
      (stored) => settingFields(names, { ...stored, never_keep: [...stored.never_keep, ...more] }),
      (values, stored) => changedSettings(names, values, stored),
    );
  const topicEditor = editor(
    collection,
    last,
    "Change the topic",
    "/topic",
    (stored) => topicField(collection, stored, null, { required: true }).element,
    (values) => ({ words: values.topic, literal: "literal" in values }),
  );

  function pattern([text, pages]) {
    const leave = mayActAs("editor") && rulesEditor("Leave out", ["never_keep"], [text]);
    if (leave) Object.assign(leave, { className: "quiet small", ariaLabel: `Leave out ${text}` });
    return h("li.row.tight", h("span.grow", text), h("span.faint", number(pages)), leave);
  }
  const find = ({ url, title, score }) =>
    h(
      "li.row.tight",
      h(".grow.clip", outside(url, title || address(url), "plain")),
      score !== null && h("span.faint", percent(score)),
    );
  const harvest = ({ sample, patterns }) =>
    sample.length > 0 && [
      part(
        sample[0].score === null ? "Some of the pages" : "From the best to the worst",
        h("ul.lines.small", sample.map(find)),
      ),
      part("Their main addresses", h("ul.lines.small", Object.entries(patterns).map(pattern))),
    ];

  const body = h(".stack");
  const draw = redrawing(body, ({ left_out }) => [
    later(collection.get("/crawl/harvest"), harvest),
    Object.keys(left_out).length > 0 &&
      part(
        "Left out for their kind or address",
        bars(
          Object.entries(left_out).map(([kind, pages]) => [KINDS[kind], pages]),
          { style: "warm" },
        ),
      ),
  ]);
  const actions = mayActAs("editor") && h(".row", rulesEditor("Change the rules"), topicEditor);
  return {
    element: card("What is kept", body, actions, last.element),
    draw: ({ kept, words, topic, left_out }) => draw({ kept, words, topic, left_out }),
  };
}

/** The same for the named fields. */
export function namedFields(collection, onChange) {
  const last = latestJob(
    collection,
    ["fields"],
    () => h("p.small", "The stored pages were searched for them."),
    onChange,
  );
  const row = ({ name, rule, found, pages, waiting }) => [
    [
      h("strong", name),
      h("span.hint", rule),
      waiting > 0 && h("span.hint", `Not yet looked for in ${count(waiting, "page")}.`),
      pages > 0 && !found && !/[?？]$/.test(rule) && h("span.hint", "Compare the selector with a page’s source."),
    ],
    `${number(found)} of ${number(pages)}`,
  ];
  const body = h(".stack");
  const draw = redrawing(body, (fields) =>
    fields.length
      ? table("Named fields", ["Field", "#Pages with it"], fields.map(row))
      : h("p.faint", "None. A named field takes a detail, such as a price, from every page."),
  );
  const change = editor(
    collection,
    last,
    "Change the fields",
    "/fields",
    (stored) => settingFields(["fields"], stored),
    (values, stored) => changedSettings(["fields"], values, stored),
  );
  const actions = h(".row", mayActAs("editor") && change);
  return { element: card("Named fields", body, actions, last.element), actions, draw };
}
