// Setting up a crawl: the topic, where to start, and the limits.

import { fold, heading, linkButton } from "../kit/blocks.js";
import { ask, field, form, input, select, submit, tick } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go } from "../kit/router.js";
import { count } from "../kit/wording.js";
import { sitePicker } from "../parts/sites.js";

const SCOPES = [
  ["web", "Anywhere on the web"],
  ["domain", "Only the starting sites"],
  ["path", "Only the starting folders"],
];

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const plain = (words) => words.trim().toLowerCase().split(/\s+/).join(" ");
const step = (title, ...content) => h("section.card.stack.step", h("h2", title), content);

export default async function start({ collection, query }) {
  const [{ phase, status, activity }, bookmarks] = await Promise.all([
    collection.get("/crawl"),
    collection.get("/bookmarks"),
  ]);
  if (phase.startsWith("running")) return { redirect: collection.page("/crawl") };
  const { policy } = status;
  const isFirst = phase === "never crawled";
  const known = status.topic ? await collection.get("/topic").catch(() => null) : null;
  const earlier = [
    ...(known?.examples ?? []).map((title) => [title, `Like “${title}”`]),
    ...(known?.unwanted ?? []).map((phrase) => [phrase, `Not “${phrase}”`]),
  ];
  // What is sent unchanged would undo what someone else has set since this page was opened.
  const changed = (settings) =>
    Object.fromEntries(Object.entries(settings).filter(([name, value]) => value !== policy[name]));

  const topic = input("topic", {
    required: Boolean(status.topic),
    maxlength: 2000,
    value: status.topic,
    placeholder: "coral reefs and bleaching",
    "data-autofocus": isFirst,
  });
  const engine = input("search_engine", {
    value: policy.search_engine,
    placeholder: "wikipedia",
    autocapitalize: "none",
  });
  const sites = sitePicker(collection, topic, engine);
  const seeds = h("textarea", {
    name: "seeds",
    rows: 3,
    placeholder: "https://example.org/reefs",
    spellcheck: "false",
    autocapitalize: "none",
  });
  const seedsHint = activity.seeds.length
    ? "One on each line. Those given before still count, so this may stay empty."
    : "One on each line. With no site and no address, the crawl starts from the search engine’s results.";

  function confirm(values) {
    if (plain(values.topic) === plain(status.topic ?? "")) return begin(values);
    if (!activity.curve.length) return begin(values, Boolean(status.topic));
    const was = status.topic ? `The collection is about “${status.topic}”.` : "The collection has no topic so far.";
    const warning = `${was} Its crawled pages will be judged again, and those that do not fit the new topic will leave the search results. Nothing is deleted.`;
    return ask("Change the topic?", [h("p", warning)], "Change it and crawl", () => begin(values, true));
  }

  async function begin(values, changesTopic = false) {
    const given = [...sites.ticked(), ...values.seeds.split(/\s+/).filter(Boolean)];
    // An engine that only suggested the sites should not add starting points beside those that were chosen.
    const asksEngine = !given.length || policy.search_engine;
    await collection.post("/crawl", {
      ...changed(limits(values)),
      // Without a topic, nothing would steer a crawl of the whole web.
      ...(!values.topic.trim() && values.scope === "web" && { scope: "path" }),
      topic: values.topic.trim() || null,
      change_topic: changesTopic,
      seeds: given,
      examples: lines(values.examples),
      unwanted: lines(values.unwanted),
      allow: earlier.filter((_, at) => !(`earlier_${at}` in values)).map(([text]) => text),
      ...(asksEngine &&
        engine.value.trim() !== (policy.search_engine ?? "") && { search_engine: engine.value.trim() || null }),
    });
    await go(collection.page("/crawl"));
  }

  const content = form(
    confirm,
    step(
      "What are you looking for?",
      field("Topic", topic, "A few words or a sentence. With none, every page under your addresses is kept."),
      fold(
        "Sharpen the topic",
        field(
          "Pages that are just right",
          h("textarea", { name: "examples", rows: 2 }),
          "Their addresses, one on each line.",
        ),
        field(
          "What you do not mean",
          h("textarea", { name: "unwanted", rows: 2 }),
          "A phrase on each line, such as “aquarium shops”.",
        ),
        earlier.length > 0 && h("p", "These were given before. Untick one to take it back."),
        earlier.map(([, label], at) => tick(label, { name: `earlier_${at}`, checked: true })),
      ),
    ),
    step(
      "Where should it start?",
      sites.element,
      field("Addresses of your own", seeds, seedsHint),
      bookmarks.length > 0 &&
        tick(`Start from the bookmarks that fit the topic (${count(bookmarks.length, "bookmark")} imported)`, {
          name: "bookmarks",
          checked: policy.bookmarks || query.has("bookmarks"),
        }),
      fold(
        "Choose the search engine",
        field(
          "Search engine",
          engine,
          "wikipedia, wikipedia:de for another language, brave, or the address of a SearXNG or OpenSearch engine.",
        ),
      ),
    ),
    step("How far should it go?", limitFields(policy, isFirst)),
    h(
      ".row",
      submit("Start the crawl", "play"),
      !isFirst && linkButton(collection.page("/crawl"), null, "Cancel", "quiet"),
    ),
  );
  content.classList.add("steps");
  const title = isFirst ? "Start a crawl" : "Crawl further";
  const lead = isFirst
    ? "truffler follows the links that promise most, and learns as it goes."
    : "What has been collected and learned stays.";
  return { title, content: h(".narrow.stack.wide", heading(title, lead), content) };
}

function limitFields(policy, isFirst) {
  const amount = (name, value, attributes) =>
    input(name, { type: "number", min: 1, value, placeholder: "No limit", ...attributes });
  const decimal = { min: 0.01, step: "any" };
  return [
    h(
      ".columns.fields",
      field("Pages to fetch, at most", amount("max_pages", isFirst ? 300 : policy.max_pages)),
      field("Minutes, at most", amount("minutes", policy.max_time && policy.max_time / 60, decimal)),
      field("Follow links to", select("scope", SCOPES, policy.scope)),
    ),
    tick(
      "Use the sites’ own search forms",
      { name: "deep", checked: policy.deep },
      "Finds catalogue records to which no link leads.",
    ),
    fold(
      "More limits",
      h(
        ".columns.fields",
        field("Links from the start", amount("max_depth", policy.max_depth, { min: 0 })),
        field("Pages from one site", amount("max_pages_per_host", policy.max_pages_per_host)),
        field("Size in megabytes", amount("megabytes", policy.max_storage && policy.max_storage / 1e6, decimal)),
        field(
          "Seconds between requests",
          amount("delay", policy.delay ?? 1, { min: 0, step: "any", required: true, placeholder: "" }),
          "To each site.",
        ),
        field(
          "Your e-mail address",
          input("contact", { value: policy.contact, autocomplete: "email" }),
          "Sites can then reach you.",
        ),
      ),
      tick(
        "Look for web services too",
        { name: "services", checked: policy.services },
        "Their descriptions go into the service catalogue.",
      ),
    ),
  ];
}

function limits(values) {
  const amount = (name, unit = 1) => (values[name] === "" ? null : Math.round(values[name] * unit));
  return {
    max_pages: amount("max_pages"),
    max_time: amount("minutes", 60),
    max_depth: amount("max_depth"),
    max_pages_per_host: amount("max_pages_per_host"),
    max_storage: amount("megabytes", 1e6),
    delay: Number(values.delay),
    scope: values.scope,
    contact: values.contact.trim() || null,
    deep: "deep" in values,
    services: "services" in values,
    bookmarks: "bookmarks" in values,
  };
}
