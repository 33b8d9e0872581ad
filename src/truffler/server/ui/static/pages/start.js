// Setting up a crawl: the topic, where to start, and the settings, which are folded away.

import { fold, heading, linkButton } from "../kit/blocks.js";
import { ask, field, form, input, submit, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { keepDraft } from "../kit/drafts.js";
import { go } from "../kit/router.js";
import { count, number } from "../kit/wording.js";
import { changedSettings, KEEP_RULES, lines, listBox, SCOPES, settingFields } from "../parts/settings.js";
import { sitePicker } from "../parts/sites.js";
import { topicField } from "../parts/topic.js";

const FIRST_PAGES = 300;
const ENGINE = ["search_engine", "contact"];
const MAIN_LIMITS = ["max_pages", "max_time", "scope"];
const MORE_LIMITS = ["max_depth", "max_pages_per_host", "max_storage", "delay"];
const WAYS = ["include", "exclude", "deep", "services"];
const READING = ["select", "drop", "fields", "ocr"];

const plain = (words) => (words ?? "").trim().toLowerCase().split(/\s+/).join(" ");
const without = (items, others) => [...new Set(items).difference(new Set(others))];
const addresses = (text) => text.split(/\s+/).filter(Boolean);
const step = (title, ...content) => h("section.card.stack.step", h("h2", title), content);
const opened = (open, element) => Object.assign(element, { open: Boolean(open) });

export default async function start({ collection, query, signal }) {
  const [crawl, given, bookmarks] = await Promise.all(
    ["/crawl", "/crawl/form", "/bookmarks"].map((path) => collection.get(path)),
  );
  if (crawl.phase.startsWith("running")) return { redirect: collection.page("/crawl") };
  const { stored, asked, has_crawled } = given;
  const isFirst = crawl.status.state === "never crawled";
  const spent = crawl.activity.is_open && !crawl.activity.is_refresh ? crawl.activity.requests : 0;
  const shown = {
    ...stored,
    ...(isFirst && { max_pages: stored.max_pages ?? FIRST_PAGES }),
    ...asked,
    ...(query.has("bookmarks") && { bookmarks: true }),
    topic: asked.topic ?? stored.topic,
    fields: { ...stored.fields, ...asked.fields },
  };
  const hasBookmarks = bookmarks.length > 0 || shown.bookmarks;
  const names = [
    ...ENGINE,
    ...MAIN_LIMITS,
    ...MORE_LIMITS,
    ...WAYS,
    ...KEEP_RULES,
    ...READING,
    ...(hasBookmarks ? ["bookmarks"] : []),
  ];
  const earlier = [
    ...stored.examples.map((title) => [title, `Like “${title}”`]),
    ...stored.vetoed.map((word) => [word, `The word “${word}” does not count`]),
  ];

  const hint = `A few words or a sentence.${stored.topic ? "" : " With none, every page under your addresses is kept."}`;
  const topic = topicField(collection, shown, hint, { required: Boolean(stored.topic), "data-autofocus": isFirst });
  const seeds = listBox("seeds", [...new Set([...without(given.seeds, asked.remove_seeds), ...(asked.seeds ?? [])])], {
    placeholder: "https://example.org/reefs",
  });
  const search = () => ({
    topic: topic.words.value,
    ...Object.fromEntries(ENGINE.map((name) => [name, controls[name].value.trim() || null])),
    ...(stored.search_engine && !controls.search_engine.value.trim() && { search_engine: "wikipedia" }),
  });
  const sites = sitePicker(collection, {
    topic: topic.words,
    seeds,
    search,
    job: given.suggestions,
    onChange: () => update(),
  });

  function confirm(values) {
    const body = request(values);
    if (!body.change_topic || !has_crawled) return begin(body);
    const was = stored.topic ? `The collection is about “${stored.topic}”.` : "The collection has no topic so far.";
    const warning = `${was} Its crawled pages will be judged again, and those that do not fit the new topic will leave the search results. Nothing is deleted.`;
    return ask("Change the topic?", [h("p", warning)], "Change it and crawl", () => begin(body));
  }

  async function begin(body) {
    await collection.post("/crawl", body);
    await go(collection.page("/crawl"));
  }

  function request(values) {
    const starts = [...sites.ticked(), ...addresses(values.seeds)];
    const unwanted = lines(values.unwanted);
    if (values.scope === "domain")
      values.exclude = [...new Set([...lines(values.exclude), ...sites.barred()])].join("\n");
    const settings = changedSettings(names, values, stored);
    // With no other start, an empty field means what it shows.
    if (settings.search_engine === null && !starts.length && !("bookmarks" in values))
      settings.search_engine = "wikipedia";
    return {
      ...settings,
      // Until a page is stored, the server has defaults of its own for these.
      ...(!has_crawled && changedSettings(["scope", "max_pages"], values, { fields: {} })),
      ...(values.judge_calls && { judge_calls: Number(values.judge_calls) }),
      ...(values.topic.trim() && { topic: values.topic, literal: "literal" in values }),
      change_topic: plain(values.topic) !== plain(stored.topic),
      seeds: without(starts, without(given.seeds, asked.seeds)),
      remove_seeds: without(given.seeds, starts),
      examples: addresses(values.examples),
      unwanted: without(unwanted, stored.unwanted),
      allow: [
        ...without(stored.unwanted, unwanted),
        ...earlier.filter((_, at) => !(`earlier ${at}` in values)).map(([text]) => text),
      ],
    };
  }

  const limits = limitsFold(shown, crawl, spent);
  const content = form(
    confirm,
    step("What are you looking for?", topic.element, sharpening(stored, asked, earlier)),
    step(
      "Where should it start?",
      sites.element,
      field(
        "Addresses of your own",
        seeds,
        given.seeds.length
          ? "One on each line. Delete one to take it back; the pages that it gave stay."
          : "One on each line. With no site and no address, the crawl starts from the search engine’s results.",
      ),
      hasBookmarks && settingFields(["bookmarks"], shown),
      settingsFold("Search engine and contact", ENGINE, shown),
    ),
    h(
      "section.card.stack",
      limits,
      settingsFold("What to keep", KEEP_RULES, shown),
      settingsFold("What to read from each page", READING, shown),
    ),
    h(
      ".row",
      submit("Start the crawl", "play"),
      crawl.phase !== "never crawled" && linkButton(collection.page("/crawl"), null, "Cancel", "quiet"),
    ),
  );
  content.classList.add("steps");
  const controls = content.elements;
  if (spent) controls.max_pages.min = spent + 1;
  if (given.has_default_contact) controls.contact.placeholder = "The server’s own is used";

  // Ticked sites mean those sites, and with no topic nothing would steer a crawl of the whole web.
  let isScopeChosen = false;
  function update() {
    const narrower = sites.ticked().length
      ? "domain"
      : !topic.words.value.trim() && seeds.value.trim() && !has_crawled && "path";
    if (!isScopeChosen) controls.scope.value = (shown.scope === "web" && narrower) || shown.scope;
    const [pages, minutes, scope] = MAIN_LIMITS.map((name) => controls[name].value);
    const amounts = [pages && count(Number(pages), "page"), minutes && count(Number(minutes), "minute")].filter(
      Boolean,
    );
    const where = SCOPES.find(([name]) => name === scope)[1].toLowerCase();
    fill(limits.firstChild, `Limits: ${amounts.join(", ") || "any number of pages"}, ${where}`);
  }
  content.addEventListener("input", ({ target }) => {
    isScopeChosen ||= target === controls.scope;
    update();
  });
  keepDraft(content, signal);
  update();

  const [title, lead] = titles(crawl, isFirst, spent);
  return { title, content: h(".narrow.stack.wide", heading(title, lead), content) };
}

function titles({ phase, job, activity }, isFirst, spent) {
  if (isFirst) return ["Start a crawl", "truffler follows the links that promise most, and learns as it goes."];
  if (spent)
    return [
      "Change the limits",
      `The crawl goes on where it left off. It has fetched ${count(spent, "page")}, which its limits include.`,
    ];
  const isCheckPaused = phase === "paused" && (activity.is_refresh || job?.kind === "refresh");
  return [
    "Crawl further",
    `What has been collected and learned stays.${isCheckPaused ? " This ends the paused check for changes." : ""}`,
  ];
}

function sharpening(stored, asked, earlier) {
  const unwanted = [...new Set([...without(stored.unwanted, asked.allow), ...(asked.unwanted ?? [])])];
  const examples = asked.examples ?? [];
  return opened(
    earlier.length + unwanted.length + examples.length,
    fold(
      "Sharpen the topic",
      field("What you do not mean", listBox("unwanted", unwanted), "A phrase on each line, such as “aquarium shops”."),
      field("Pages that are just right", listBox("examples", examples), "Their addresses, one on each line."),
      earlier.length > 0 && h("p.hint", "These were given before. Untick one to take it back."),
      earlier.map(([text, label], at) => tick(label, { name: `earlier ${at}`, checked: !asked.allow?.includes(text) })),
    ),
  );
}

/** Whether a setting differs from its default, so that its fold starts open. */
function isSet(name, value) {
  if (name === "kinds" || name === "delay") return String(value) !== { kinds: "content", delay: "1" }[name];
  return value !== null && value !== false && (typeof value !== "object" || Object.keys(value).length > 0);
}

const anySet = (names, shown) => names.some((name) => isSet(name, shown[name]));
const settingsFold = (title, names, shown) => opened(anySet(names, shown), fold(title, settingFields(names, shown)));

function limitsFold(shown, { judge_model, judge_calls }, spent) {
  const calls = input("judge_calls", {
    type: "number",
    min: 0,
    max: judge_calls,
    value: shown.judge_calls,
    placeholder: number(judge_calls),
  });
  return opened(
    spent || anySet([...MORE_LIMITS, ...WAYS], shown),
    fold(
      "Limits",
      h(".columns.fields", settingFields([...MAIN_LIMITS, ...MORE_LIMITS], shown)),
      judge_model &&
        field(
          `Pages to show ${judge_model}, at most`,
          calls,
          "This server’s language model reads the pages that truffler is least sure of. 0 sends it none.",
        ),
      settingFields(WAYS, shown),
    ),
  );
}
