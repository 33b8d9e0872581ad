// A control for each of a crawl's settings, under the name that the REST routes give it.

import { field, input, select, tick } from "../kit/controls.js";
import { h } from "../kit/dom.js";

export const SCOPES = [
  ["web", "Anywhere on the web"],
  ["domain", "Only the starting sites"],
  ["path", "Only the starting folders"],
];
export const KINDS = {
  content: "Articles and other content",
  listing: "Listings, such as categories and archives",
  talk: "Talk about pages, such as comments",
  machinery: "Histories, logins and other machinery",
};

export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export const listBox = (name, items, attributes) =>
  h(
    "textarea",
    {
      name,
      rows: Math.min(8, Math.max(2, items.length + 1)),
      spellcheck: "false",
      autocapitalize: "none",
      ...attributes,
    },
    items.join("\n"),
  );

// Each of these gives `[draw(name, value), read(name, values)]`.
const amount = (label, { unit = 1, hint, ...attributes } = {}) => [
  (name, value) =>
    field(
      label,
      input(name, { type: "number", min: 1, value: value && value / unit, placeholder: "No limit", ...attributes }),
      hint,
    ),
  (name, values) => (values[name] === "" ? null : unit > 1 ? Math.round(values[name] * unit) : Number(values[name])),
];
const text = (label, hint, attributes) => [
  (name, value) => field(label, input(name, { value, autocapitalize: "none", ...attributes }), hint),
  (name, values) => values[name].trim() || null,
];
const list = (label, hint) => [
  (name, value) => field(label, listBox(name, value), hint),
  (name, values) => lines(values[name]),
];
const flag = (label, hint) => [
  (name, checked) => tick(label, { name, checked }, hint),
  (name, values) => name in values,
];

const kinds = [
  (_, chosen) =>
    h(
      "fieldset.field",
      h("legend", "Kinds of page"),
      Object.entries(KINDS).map(([kind, label]) =>
        tick(label, { name: `kind ${kind}`, checked: chosen.includes(kind) }),
      ),
    ),
  (_, values) => {
    const chosen = Object.keys(KINDS).filter((kind) => `kind ${kind}` in values);
    if (!chosen.length) throw new Error("Tick at least one kind of page to keep.");
    return chosen;
  },
];

const namedFields = [
  (name, rules) =>
    field(
      "Named fields",
      listBox(
        name,
        Object.entries(rules).flatMap(([field, rule]) => (rule ? `${field} = ${rule}` : [])),
        { placeholder: "price = .price" },
      ),
      "A name and a CSS selector on each line. Each becomes a column in exports. If the server has a language model, a question may stand for the selector.",
    ),
  (name, values) =>
    Object.fromEntries(
      lines(values[name]).map((line) => {
        const [, field, rule] = /^([^=]+?)\s*=\s*(.+)/.exec(line) ?? [];
        if (!rule) throw new Error(`The named field “${line}” needs a name and a selector, as in: price = .price`);
        return [field, rule];
      }),
    ),
];

const decimal = { min: 0.01, step: "any" };
const PATTERNS = "A part of an address on each line, such as /wiki/List_of. A * stands for anything.";
const SETTINGS = {
  search_engine: text(
    "Search engine",
    "wikipedia:de for another language, brave, or the address of a SearXNG or OpenSearch engine. The crawl also asks one that you name for more pages.",
    { placeholder: "wikipedia" },
  ),
  contact: text(
    "Your e-mail address",
    "It is sent to every site, so that its owner can reach you. Wikipedia may refuse a crawl without one.",
    {
      autocomplete: "email",
    },
  ),
  bookmarks: flag("Start from the imported bookmarks that fit the topic"),
  max_pages: amount("Pages to fetch, at most"),
  max_time: amount("Minutes, at most", { unit: 60, ...decimal }),
  scope: [(name, value) => field("Follow links to", select(name, SCOPES, value)), (name, values) => values[name]],
  max_depth: amount("Links from the start", { min: 0 }),
  max_pages_per_host: amount("Pages from one site"),
  max_storage: amount("Size in megabytes", { unit: 1e6, ...decimal }),
  delay: amount("Seconds between requests", {
    min: 0,
    step: "any",
    required: true,
    placeholder: "",
    hint: "To each site.",
  }),
  include: list("Fetch only addresses with", PATTERNS),
  exclude: list("Never fetch addresses with"),
  deep: flag("Use the sites’ own search forms", "Finds catalogue records to which no link leads."),
  services: flag("Look for web services too", "Their descriptions go into the service catalogue."),
  kinds,
  keep_only: list("Keep only addresses with", PATTERNS),
  never_keep: list("Never keep addresses with"),
  always_keep: list("Always keep addresses with"),
  select: text("Read only this part", "A CSS selector, such as article. With none, truffler finds the main text."),
  drop: text(
    "Leave out these parts",
    "CSS selectors, such as .advert, .related. These two settings hold for pages that are fetched from now on.",
  ),
  fields: namedFields,
  ocr: flag("Read scanned pages (slower)"),
};

export const KEEP_RULES = ["kinds", "keep_only", "never_keep", "always_keep"];

export const settingFields = (names, shown) => names.map((name) => SETTINGS[name][0](name, shown[name]));

/** Those settings in a form's `values` that differ from `stored`. To send the others would undo a colleague's change. */
export function changedSettings(names, values, stored) {
  const given = names.map((name) => [name, SETTINGS[name][1](name, values)]);
  const changed = Object.fromEntries(
    given.filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(stored[name])),
  );
  // Named fields add to the stored ones, and null removes one.
  const gone = Object.keys(stored.fields).filter((name) => changed.fields && !Object.hasOwn(changed.fields, name));
  if (gone.length) changed.fields = { ...Object.fromEntries(gone.map((name) => [name, null])), ...changed.fields };
  return changed;
}
