// The concept tree with its counts. Editors add, rename, move and remove concepts.

import { mayActAs } from "../api.js";
import { card, empty, facts, fold, gradually, linkButton } from "../kit/blocks.js";
import { ask, button, field, input, menu, select, toast } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { go, reload, withQuery } from "../kit/router.js";
import { count, number } from "../kit/wording.js";
import { explorePage } from "../parts/explore.js";
import { filtered } from "../parts/filters.js";
import { isActive, latestJob } from "../parts/jobs.js";
import { ontologyUpload } from "../parts/ontology.js";
import { Hierarchy, tree, twig } from "../parts/tree.js";

const OPEN_AT_FIRST = 12;
const FILING = ["classify", "ontology"];
const FORMATS = { skos: "SKOS (Turtle)", owl: "OWL", outline: "Indented list" };

// By collection, the concepts whose branches are open.
const openBranches = new Map();

export default async function concepts({ collection, query }) {
  const load = () =>
    Promise.all([collection.get("/concepts").then((lines) => new Hierarchy(lines)), collection.get("/classify")]);
  const unfinished = (await collection.get("/jobs", { kind: FILING, limit: 1 })).find(isActive);
  let [hierarchy, { waiting }] = await load();
  const isBare = !hierarchy.concepts.size;
  const latest = latestJob(collection, FILING, filed, (job) =>
    isBare || job.kind === "ontology" ? reload() : recount(),
  );
  // It may have ended since the concepts were read.
  if (unfinished) latest.start(() => unfinished);
  if (isBare) return explorePage(collection, "Concepts", null, null, bare(collection, hierarchy, latest));
  const chosen = hierarchy.concepts.get(query.get("concept"))?.concept;
  const filled = [...hierarchy.concepts.values()].filter((branch) => branch.documents).map((branch) => branch.concept);
  if (!openBranches.has(collection.name)) openBranches.set(collection.name, new Set(filled.slice(0, OPEN_AT_FIRST)));
  const opened = openBranches.get(collection.name);
  for (const above of hierarchy.paths(chosen).flat()) opened.add(above.concept);

  const [shown, about, staleness] = [h("div"), h("div"), h(".stack")];
  const finder = input("find", {
    type: "search",
    placeholder: "Find a concept",
    "aria-label": "Find a concept",
    oninput: () => fill(shown, listing()),
  });
  const link = (branch) =>
    twig(branch, {
      href: pageOf(collection, branch.concept),
      "aria-current": branch.concept === chosen ? "true" : null,
      "data-stay": true,
      "data-key": branch.concept,
    });
  function listing() {
    const wanted = finder.value.trim().toLowerCase();
    if (!wanted) return tree(hierarchy, opened, link);
    const found = [...hierarchy.concepts.values()].filter(({ label, synonyms }) =>
      [label, ...synonyms].some((name) => name.toLowerCase().includes(wanted)),
    );
    return found.length
      ? gradually(h("ul"), found, (branch) => h("li.twig", h("span.leaf"), link(branch)), 50)
      : h("p.faint", "No concept has that name.");
  }
  function draw() {
    const branch = hierarchy.concepts.get(chosen);
    fill(shown, listing());
    fill(
      about,
      branch
        ? detail(collection, hierarchy, branch)
        : card("Choose a concept", h("p.faint", "Each count takes in the documents under the narrower concepts too.")),
    );
  }
  async function recount() {
    [hierarchy, { waiting }] = await load();
    draw();
    fill(staleness, outOfDate());
  }
  const file = () => latest.start(() => collection.post("/classify"));
  const outOfDate = () =>
    waiting > 0 &&
    h(
      ".notice.row.apart",
      h("p", `The counts are out of date: ${count(waiting, "document is", "documents are")} still to be filed.`),
      mayActAs("editor") && button("File them now", file, { style: ".small" }),
    );
  draw();
  if (!unfinished) fill(staleness, outOfDate());
  if (chosen) requestAnimationFrame(() => about.scrollIntoView({ block: "nearest" }));

  const uploader = mayActAs("editor") && h(".card", fold("Upload an ontology", ontologyUpload(collection, latest)));
  const side = h(".stack.sticky", { class: chosen ? "chosen" : null }, about, uploader, latest.element);
  const downloads = Object.entries(FORMATS).map(([format, name]) =>
    button(name, () => collection.download("/ontology", { format })),
  );
  const actions = [
    mayActAs("editor") && button([icon("add"), "New top concept"], () => add(collection, hierarchy)),
    menu([icon("download"), "Export"], downloads),
  ];
  return explorePage(
    collection,
    "Concepts",
    `A tree of ${count(hierarchy.concepts.size, "concept")}, with the documents filed under each.`,
    actions,
    staleness,
    h(".with-side", h(".card.stack", finder, shown), side),
  );
}

const pageOf = (collection, concept) => withQuery(collection.page("/concepts"), { concept });
const filed = ({ result }) =>
  h(
    "p.small.faint",
    result ? `Filed ${number(result.filed)} of ${count(result.documents, "document")}.` : "The ontology is in.",
  );

function bare(collection, hierarchy, latest) {
  if (!mayActAs("editor"))
    return empty("tree", "No concepts yet", "An editor can add a thesaurus, under which the documents are then filed.");
  const adopt = () => latest.start(() => collection.post("/ontology/default"));
  const advice =
    "Documents are filed under concepts by themselves. Take the general tree that comes with truffler, begin one of your own, or upload one.";
  const actions = [
    button("Use the general tree", adopt, { style: ".primary" }),
    button("Begin with one concept", () => add(collection, hierarchy)),
  ];
  return [
    empty("tree", "No concepts yet", advice, actions),
    card("Upload an ontology", ontologyUpload(collection, latest)),
    latest.element,
  ];
}

function detail(collection, hierarchy, branch) {
  const { concept, label, documents, synonyms, definition } = branch;
  const hasNamesake = [...hierarchy.concepts.values()].some(
    (other) => other !== branch && other.label.toLowerCase() === label.toLowerCase(),
  );
  const small = (name, text, action) => button([icon(name), text], action, { style: ".small", "data-key": text });
  const step = (above, index) => [index > 0 && " › ", h("a", { href: pageOf(collection, above.concept) }, above.label)];
  const trail = (path) => h("div", path.map(step));
  const remove = () =>
    ask(
      `Remove “${label}”?`,
      h("p", "Its narrower concepts move up, and no document is deleted."),
      "Remove",
      async () => {
        await collection.delete(withQuery("/concepts", { concept }));
        await edited(collection, branch.broader[0], "The concept is removed.");
      },
    );
  return card(
    label,
    definition && h("p", definition),
    facts([
      ["Under", branch.broader.length ? hierarchy.paths(concept).map(trail) : "The top"],
      ["Also called", synonyms.join(", ")],
    ]),
    documents
      ? linkButton(
          filtered(collection, "concept", hasNamesake ? concept : label),
          "search",
          `Show its ${count(documents, "document")}`,
          "primary",
        )
      : h("p.faint", "No document is filed here."),
    mayActAs("editor") &&
      h(
        ".row",
        small("edit", "Edit", () => edit(collection, hierarchy, branch)),
        small("add", "Narrower", () => add(collection, hierarchy, branch)),
        small("close", "Remove", remove),
      ),
  );
}

function add(collection, hierarchy, parent) {
  ask(
    parent ? `A concept under “${parent.label}”` : "A new top concept",
    field("Name", input("label", { required: true })),
    "Add",
    async ({ label }) => {
      const reply = await collection.post("/concepts", { label, broader: parent ? [parent.concept] : [] });
      await edited(
        collection,
        reply.tree.find(({ concept }) => !hierarchy.concepts.has(concept))?.concept,
        "The concept is added.",
      );
    },
  );
}

function edit(collection, hierarchy, { concept, label, synonyms, definition, broader }) {
  const own = hierarchy.within(concept);
  const places = [...hierarchy.concepts.values()].filter((other) => !own.has(other.concept));
  const options = places.map((other) => [other.concept, "\u2003".repeat(other.depth) + other.label]);
  // A list for each parent, and one for a further parent.
  const parents = [...broader, ""].map((parent, index) =>
    select("parent", [["", index ? "Nothing" : "The top"], ...options], parent),
  );
  const fields = [
    field("Name", input("label", { required: true, value: label })),
    field(
      "Also called",
      h("textarea", { name: "synonyms", rows: 3 }, synonyms.join("\n")),
      "A name on each line. They help to find its documents.",
    ),
    field("Definition", h("textarea", { name: "definition", rows: 2 }, definition)),
    parents.map((list, index) => field(index ? "Also under" : "Under", list)),
  ];
  ask(`Edit “${label}”`, fields, "Save", async (values) => {
    const before = { label, synonyms, definition: definition ?? "", broader };
    const after = {
      label: values.label,
      synonyms: values.synonyms
        .split("\n")
        .map((name) => name.trim())
        .filter(Boolean),
      definition: values.definition,
      broader: [...new Set(parents.map((list) => list.value).filter(Boolean))],
    };
    // To send the rest too would undo what a colleague has changed since this page was opened.
    const changes = Object.entries(after).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
    );
    await collection.patch(withQuery("/concepts", { concept }), {
      ...Object.fromEntries(changes),
      former_synonyms: synonyms,
    });
    await edited(collection, concept, "The concept is saved.");
  });
}

async function edited(collection, concept, news) {
  await go(pageOf(collection, concept), { stay: true });
  toast(news);
}
