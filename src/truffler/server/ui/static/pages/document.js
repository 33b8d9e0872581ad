// One document: its clean text, its words, its history, and what is known and written about it.

import { mayActAs } from "../api.js";
import { card, chips, facts, heading, later, outside, part, tabs } from "../kit/blocks.js";
import { ask, button, field, iconButton, toast } from "../kit/controls.js";
import { fill, h, isWebAddress } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { markdown } from "../kit/markdown.js";
import { go, reload, withQuery } from "../kit/router.js";
import { address, count, day, kind, language, origin, percent, titleOf } from "../kit/wording.js";
import { annotation } from "../parts/annotation.js";
import { filtered, phraseChip } from "../parts/filters.js";
import { pageKind, wayBack } from "../parts/dropping.js";
import { added, path, versions } from "../parts/provenance.js";
import { thumbs } from "../parts/thumbs.js";
import { words } from "../parts/words.js";

// Laying out a whole book at once would freeze the page.
const FIRST_CHARACTERS = 200_000;

export default async function documentPage({ collection, params, query }) {
  const route = `/documents/${encodeURIComponent(params.id)}`;
  const view = await collection.get(route, { version: query.get("version") });
  const { document } = view;
  const sheet = collection.get(`${route}/annotation`);
  const panels = {
    text: ["Text", () => text(view, collection.page(route))],
    // On a narrow screen the side column is a tab of its own. On a wide one it is always there.
    about: ["About", () => text(view, collection.page(route))],
    words: ["Words", () => later(sheet, (loaded) => words(loaded, view))],
    history: ["History", () => history(collection, route, view)],
  };
  const current = Object.hasOwn(panels, query.get("view")) ? query.get("view") : "text";
  const tab = ([name, [label]]) => [
    withQuery(collection.page(route), { view: name === "text" ? null : name }),
    label,
    name === current,
  ];
  const save = () => collection.download(`${route}/original`, { version: view.version });
  const original = button([icon("download"), "Original"], save);
  const details = h("div", about(document, []));
  const describe = (now) => fill(details, about(now.document, now.rejected));
  const source = isWebAddress(document.url)
    ? outside(document.url, [origin(document), " ", icon("outside")])
    : origin(document);
  const main = h(
    ".stack.wide",
    tabs("Views of the document", Object.entries(panels).map(tab)),
    notices(collection, document),
    h(".panel.stack", panels[current][1]()),
  );
  const section = [...main.querySelectorAll("article :is(h2, h3, h4, h5, h6)")].find(
    (heading) => heading.textContent === query.get("section"),
  );
  if (section) Object.assign(section, { tabIndex: -1 }).dataset.autofocus = "section";
  const side = h(
    "aside.stack",
    { "aria-label": "About this document" },
    card(
      "About",
      details,
      concepts(collection, route, document),
      document.keywords.length > 0 &&
        part("Keyphrases", chips(document.keywords.map((phrase) => phraseChip(collection, phrase)))),
    ),
    card(
      "Annotations",
      later(sheet, (loaded) => annotation(collection, loaded, describe)),
    ),
    card(
      "Similar documents",
      later(collection.get(`${route}/like`, { limit: 5 }), (found) => similar(collection, document, found)),
    ),
    mayActAs("editor") &&
      h(
        ".row",
        button("Delete this document", () => remove(collection, route), { style: ".small.quiet" }),
      ),
  );
  const top = heading(titleOf(document), source, mayActAs("editor") && thumbs(collection, document, reload), original);
  return {
    title: titleOf(document),
    content: h(".stack.wide", top, h(".with-side.document", { class: current }, main, side)),
  };
}

const notices = (collection, document) => [
  !document.kept &&
    h(
      ".notice.row.apart",
      h(
        "p",
        document.mark === false ? "It has a thumb down" : "It is not kept",
        ", so searches and exports leave it out.",
      ),
      wayBack(collection, document, reload),
    ),
  document.gone_at &&
    h(
      "p.notice",
      `It has been gone from its source since ${day(document.gone_at)}, so searches and exports leave it out.`,
    ),
  document.reservations.length > 0 &&
    h("p.notice", `Its publisher reserves rights: ${document.reservations.join(", ")}.`),
];

function text({ document, version, versions: all, passages }, current) {
  const isOld = version !== all.at(-1).number;
  const lang = /^[a-z]{2,3}$/.test(document.language) ? document.language : null;
  const whole = isOld ? passages.map((passage) => passage.text).join("") : document.markdown || document.text;
  if (!whole.trim())
    return h("p.faint", "No text could be read from this document. The original can still be downloaded.");
  const draw = (some) =>
    isOld || !document.markdown
      ? some.split(/\n+/).map((line) => h("p", { dir: "auto" }, line))
      : markdown(some, document.title);
  const article = h("article.prose", { lang }, draw(whole.slice(0, FIRST_CHARACTERS)));
  const more = button("Show the rest of the text", () => {
    article.replaceChildren(h(".prose", draw(whole)));
    more.remove();
  });
  return [
    isOld &&
      h("p.notice", `This is version ${version} of ${all.length}. `, h("a", { href: current }, "Show the current one")),
    article,
    whole.length > FIRST_CHARACTERS && more,
  ];
}

const history = (collection, route, view) => [
  card(
    "How it was found",
    view.document.depth === null ? added(view.document) : later(collection.get(`${route}/why`), path),
  ),
  card("Versions", versions(collection, view)),
];

/** What users have given outranks what the document states, and what they have turned down is not shown. */
function about(document, rejected) {
  const { url, type, word_count, language: code, score, verdict, found_at, metadata, attributes } = document;
  const [, device, place] = /^device:\/\/([^/]+)\/(.*)/s.exec(address(url)) ?? [];
  function fact(name) {
    const named = (pairs) => pairs.filter(([other]) => other.toLowerCase() === name).flatMap(([, value]) => value);
    const [given, refused] = [named(Object.entries(attributes)), named(rejected)];
    const stands = (value) => typeof value === "string" && !refused.some((text) => !text || text === value);
    return (given.length ? given : [metadata[name] ?? []].flat().filter(stands)).join("; ");
  }
  return facts([
    ["Author", fact("author")],
    ["Published", fact("date")],
    ["DOI", fact("doi")],
    ["Licence", fact("licence")],
    ["Device", device],
    ["Path", place],
    ["Format", `${kind(type)}, ${count(word_count, "word")}`],
    ["Kind of page", type === "html" && pageKind(document.kind)],
    ["Language", code && language(code)],
    ["Topic match", score !== null && percent(score)],
    ["Judged by", verdict && [verdict.judge, verdict.reason && h("span.hint", { dir: "auto" }, verdict.reason)]],
    ["Collected", day(found_at)],
  ]);
}

function concepts(collection, route, document) {
  const chip = ({ label, confidence, words: evidence }) =>
    h(
      "a.chip.good",
      { href: filtered(collection, "concept", label), title: evidence.join(", ") },
      label,
      h("span.small", percent(confidence)),
    );
  function correct() {
    const labels = h("textarea", { name: "labels", rows: 4 }, document.concepts.map(({ label }) => label).join("\n"));
    const hint = "One on each line. truffler learns from your choice. Leave it empty to let truffler choose again.";
    ask("File this document", field("Concepts", labels, hint), "Save", async (values) => {
      await collection.put(`${route}/concepts`, {
        labels: values.labels
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      });
      await reload();
    });
  }
  const editor = mayActAs("editor") && iconButton("edit", "Change the concepts", correct, { "data-key": "concepts" });
  const filed = document.concepts.length
    ? chips(document.concepts.map(chip))
    : h("span.small.faint", "Not filed under any.");
  return (editor || document.concepts.length > 0) && part("Concepts", h(".row.tight", h(".grow", filed), editor));
}

function similar(collection, { id }, { hits, total }) {
  if (!hits.length) return h("p.faint", "None in this collection.");
  const line = (hit) => h("li", h("a.plain", { href: collection.page(`/documents/${hit.id}`) }, titleOf(hit)));
  return [
    h("ul.lines", hits.map(line)),
    total > hits.length && h("a.small", { href: withQuery(collection.page(), { like: id }) }, "More like this"),
  ];
}

function remove(collection, route) {
  ask(
    "Delete this document?",
    h("p", "Its text, its versions and its annotations go for good."),
    "Delete",
    async () => {
      await collection.delete(route);
      await go(collection.page(), { replace: true });
      toast("The document is deleted.");
    },
  );
}
