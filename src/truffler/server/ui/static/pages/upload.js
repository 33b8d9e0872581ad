// Bringing in files, folders, single pages, bookmarks and ontologies.

import { card, empty, gradually, heading, later, linkButton, problem, table } from "../kit/blocks.js";
import { explain, field, filePicker, form, input, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { capital, count, number, origin, titleOf } from "../kit/wording.js";
import { withQuery } from "../kit/router.js";
import { annotation } from "../parts/annotation.js";
import { droppedFiles, isHidden, pickedFiles } from "../parts/dropped.js";
import { follow, isActive, noticesOf, send } from "../parts/jobs.js";
import { ontologyUpload } from "../parts/ontology.js";
import { forBrowsers } from "../parts/remedies.js";

const FORMS_AT_FIRST = 8;

export default async function upload({ collection, signal }) {
  const unfinished = (await collection.get("/jobs")).filter(
    (job) => ["upload", "add"].includes(job.kind) && isActive(job),
  );
  const batches = h(".stack");
  const options = {
    ocr: tick("Read scanned pages and pictures (slower)", {}),
    rows: tick("Make a document of each row in a table", {}),
    replace: tick("Replace documents of the same name", {}),
  };

  async function batch(work) {
    const place = h("section.card.stack");
    batches.prepend(place);
    try {
      fill(place, outcome(collection, await work(place)));
      // Someone may be describing an earlier document by now.
      if (!document.activeElement.matches("input[type=text], textarea")) place.querySelector("h2").focus();
    } catch (error) {
      explain(place, error);
    }
  }

  function add(entries) {
    const chosen = Object.entries(options).map(([name, box]) => [name, box.control.checked || null]);
    return batch(async (place) => {
      const visible = (await entries).filter((entry) => !isHidden(entry));
      if (!visible.length) throw new Error("There are no files in that. Choose files, or a folder that has some.");
      return send(collection, withQuery("/uploads", Object.fromEntries(chosen)), visible, place);
    });
  }

  for (const job of unfinished.toReversed()) batch((place) => follow(collection, job, place));

  const pick = (files) => add(pickedFiles(files));
  const zone = empty(
    "upload",
    "Drop files or folders here",
    "PDF, Word, PowerPoint, spreadsheets, web pages, e-books, text, zip and WARC files. If a name is taken, both files are kept, unless you tick “Replace”.",
    filePicker("Choose files", pick, { multiple: true, style: ".primary", name: "files" }),
    filePicker([icon("folder"), "Choose a folder"], pick, { webkitdirectory: true, name: "folder" }),
  );
  zone.classList.add("dropzone");
  acceptDrops(zone, add, signal);

  const addPage = ({ url }, element) =>
    batch(async (place) => {
      const job = await follow(collection, await collection.post("/documents", { urls: [url.trim()] }), place);
      if (!job.result.problems.length && element.elements.url.value === url) element.reset();
      return job;
    });
  const address = field(
    "Its address",
    input("url", { required: true, inputmode: "url", placeholder: "https://example.org/report.pdf" }),
  );
  const others = h(
    ".columns",
    { "--least": "17rem" },
    card(
      "One web page",
      h("p.faint", "Adds that page alone, and follows none of its links."),
      form(addPage, h(".row.tight.level", h(".grow", address), h("button", "Add"))),
    ),
    card("Bookmarks", bookmarks(collection)),
    card(
      "An ontology",
      ontologyUpload(collection, () => linkButton(collection.page("/concepts"), "tree", "See the concepts")),
    ),
  );
  const top = heading("Upload", "Your own documents are always kept, and can be searched at once.");
  return {
    title: "Upload",
    content: h(".stack.wide", top, h(".stack", zone, h(".row.choices.small", Object.values(options))), batches, others),
  };
}

// The whole window takes a drop, since a near miss would make the browser leave the page for the file.
function acceptDrops(zone, add, signal) {
  const on = (type, isOver, action) => {
    const handle = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", isOver);
      action?.(event);
    };
    addEventListener(type, handle, { signal });
  };
  on("dragover", true);
  on("dragleave", false);
  on("drop", false, (event) => add(droppedFiles(event.dataTransfer)));
}

function outcome(collection, job) {
  const { new: added, changed, unchanged, problems } = job.result;
  const ids = [...added, ...changed, ...unchanged];
  const told = [
    (added.length || !ids.length) && `${count(added.length, "document")} added`,
    changed.length && `${number(changed.length)} updated`,
    unchanged.length && `${number(unchanged.length)} already here`,
    problems.length && `${number(problems.length)} left out`,
  ];
  const reasons = problems
    .slice(0, 200)
    .map(({ item, reason, detail }) => [item, [capital(reason), detail && h("span.hint", capital(forBrowsers(detail)))]]);
  return [
    h("h2", { tabindex: -1 }, capital(told.filter(Boolean).join(", "))),
    noticesOf({ notices: job.notices.filter((text) => !problems.some(({ item }) => text.includes(item))) }),
    reasons.length > 0 && table("Files that were left out", ["Left out", "Why"], reasons),
    ids.length > 0 &&
      h(
        "p.faint",
        ids.length > 1
          ? "Describe them while they are fresh in your mind. What you answer for one is suggested for the next."
          : "Describe it while it is fresh in your mind.",
      ),
    gradually(h("ul.lines"), ids, (id) => h("li", arrival(collection, id, id === ids[0])), FORMS_AT_FIRST),
  ];
}

function arrival(collection, id, open) {
  const route = `/documents/${id}`;
  const body = h(".stack");
  // The form is asked for on opening, so that it has learned from the documents before it.
  const ontoggle = ({ target }) =>
    target.open &&
    !body.hasChildNodes() &&
    fill(
      body,
      later(collection.get(`${route}/annotation`), (sheet) => annotation(collection, sheet)),
      h("a.small", { href: collection.page(route) }, "Open the document"),
    );
  return later(collection.get(route), ({ document }) =>
    h(
      "details.arrival",
      { open, ontoggle },
      h("summary", icon("right"), h("span", h("strong", titleOf(document)), h("span.hint", origin(document)))),
      body,
    ),
  );
}

function bookmarks(collection) {
  const place = h(".stack", { role: "status" });
  async function bring(files) {
    try {
      const { result } = await send(collection, "/bookmarks", pickedFiles(files), place);
      const told = `${count(result.new, "new bookmark")}, ${number(result.known)} known, ${number(result.skipped)} without a web address.`;
      const next = linkButton(collection.page("/start?bookmarks=1"), "trail", "Crawl from them");
      fill(
        place,
        result.problems.map(problem),
        result.new + result.known > 0 && [h("p.notice.good", told), h(".row", next)],
      );
    } catch (error) {
      explain(place, error);
    }
  }
  return [
    h("p.faint", "Export them from your browser or bookmark service. A crawl can start from those that fit its topic."),
    h(".row", filePicker("Choose a bookmarks file", bring, { multiple: true, name: "bookmarks" })),
    place,
  ];
}
