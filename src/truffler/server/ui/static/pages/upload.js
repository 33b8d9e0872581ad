// Bringing in files, folders, single pages, bookmarks and ontologies.

import { card, empty, gradually, heading, later, linkButton, onOpening } from "../kit/blocks.js";
import { explain, field, filePicker, form, input, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { withQuery } from "../kit/router.js";
import { capital, count, number, origin, titleOf } from "../kit/wording.js";
import { annotation } from "../parts/annotation.js";
import { bookmarks } from "../parts/bookmarks.js";
import { droppedFiles, isHidden, pickedFiles } from "../parts/dropped.js";
import { ended, isActive, latestJob, noticesOf, outcome, sent } from "../parts/jobs.js";
import { droppedPage, wayBack } from "../parts/dropping.js";
import { ontologyUpload } from "../parts/ontology.js";
import { forBrowsers } from "../parts/remedies.js";

const FORMS_AT_FIRST = 8;

export default async function upload({ collection, signal }) {
  const jobs = await collection.get("/jobs", { kind: ["upload", "add"] });
  const [last, ...earlier] = jobs.filter((job) => !isActive(job));
  const past = (job) => h("section.card.stack", report(collection, job, false));
  const batches = h(
    ".stack",
    last && past(last),
    earlier.length > 0 && onOpening(count(earlier.length, "earlier upload"), () => earlier.map(past)),
  );
  const options = {
    ocr: tick("Read scanned pages and pictures (slower)", {}),
    rows: tick("Make a document of each row in a table", {}),
    replace: tick("Replace documents of the same name", {}),
  };

  async function batch(begin) {
    const place = h("section.card.stack");
    batches.prepend(place);
    try {
      const job = await ended(collection, await begin(place), place);
      fill(place, report(collection, job, true));
      // Someone may be describing an earlier document by now.
      if (!document.activeElement.matches("input[type=text], textarea")) place.querySelector("h2")?.focus();
      return job;
    } catch (error) {
      explain(place, error);
    }
  }

  function add(entries) {
    const chosen = Object.entries(options).map(([name, box]) => [name, box.control.checked || null]);
    return batch(async (place) => {
      const visible = (await entries).filter((entry) => !isHidden(entry));
      if (!visible.length) throw new Error("There are no files in that. Choose files, or a folder that has some.");
      return sent(collection, withQuery("/uploads", Object.fromEntries(chosen)), visible, place);
    });
  }

  for (const job of jobs.filter(isActive).toReversed()) batch(() => job);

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

  async function addPage({ url }, element) {
    // An address that is refused is told in the form, beside its field.
    const queued = await collection.post("/documents", { urls: [url.trim()] });
    const job = await batch(() => queued);
    if (job?.result?.problems.length === 0 && element.elements.url.value === url) element.reset();
  }
  const address = field(
    "Its address",
    input("url", { required: true, inputmode: "url", placeholder: "https://example.org/report.pdf" }),
  );
  const ontology = latestJob(collection, ["ontology"], () => [
    h("p.notice.good", "The documents are filed under its concepts."),
    h(".row", linkButton(collection.page("/concepts"), "tree", "See the concepts")),
  ]);
  const others = h(
    ".columns.top",
    { "--least": "17rem" },
    card(
      "One web page",
      h("p.faint", "Adds that page alone, and follows none of its links."),
      form(addPage, h(".row.tight.level", h(".grow", address), h("button", "Add"))),
    ),
    card("Bookmarks", bookmarks(collection)),
    card("An ontology", ontologyUpload(collection, ontology), ontology.element),
  );
  const top = heading("Upload", "Your own documents are kept whatever the topic, and can be searched at once.");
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

// The notices go above the forms, where they are seen.
const report = (collection, job, isFresh) =>
  outcome(job.result ? { ...job, notices: [] } : job, () => summary(collection, job, isFresh));

/** What became of an upload. The forms of one that has just come in are offered at once. */
function summary(collection, { result, notices }, isFresh) {
  const { new: added, changed, problems, gone, dropped } = result;
  const isDropped = new Set(dropped);
  const unchanged = result.unchanged.filter((id) => !isDropped.has(id));
  const ids = [...new Set([...dropped, ...added, ...changed, ...unchanged])];
  const told = [
    (added.length || !ids.length) && `${count(added.length, "document")} added`,
    changed.length && `${number(changed.length)} updated`,
    unchanged.length && `${number(unchanged.length)} already here`,
    dropped.length && `${number(dropped.length)} dropped earlier`,
    gone.length && `${count(gone.length, "document")} gone`,
    problems.length && `${number(problems.length)} left out`,
  ];
  const reason = ({ item, reason, detail }) =>
    h("li", h("strong", item), `: ${reason}`, detail && h("span.hint", capital(forBrowsers(detail))));
  const listed = (cause, text) =>
    h("p.notice", text, " ", h("a", { href: droppedPage(collection, { cause }) }, "List them"));
  const documents = () =>
    gradually(h("ul.lines"), ids, (id) => h("li", arrival(collection, id, isFresh && id === ids[0])), FORMS_AT_FIRST);
  const prompt =
    ids.length > 1
      ? "Describe them while they are fresh in your mind. What you answer for one is suggested for the next."
      : "Describe it while it is fresh in your mind.";
  return [
    h("h2", { tabindex: -1 }, capital(told.filter(Boolean).join(", "))),
    noticesOf({ notices }),
    dropped.length > 0 &&
      listed("mark", "Documents that were given a thumb down stay out of searches until it is undone."),
    gone.length > 0 && listed("gone", "Rows and files that the table or archive no longer has are left out of searches and exports."),
    problems.length > 0 && gradually(h("ul.lines.small", { "aria-label": "Left out" }), problems, reason),
    ids.length > 0 &&
      (isFresh ? [h("p.faint", prompt), documents()] : onOpening(count(ids.length, "document"), documents)),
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
  function draw({ document }) {
    if (!document) return h("p.faint", "This one has been deleted since.");
    const dropped = document.mark === false && h(".row", h("span.chip.bad", "Dropped"));
    if (dropped)
      dropped.append(wayBack(collection, document, () => fill(dropped, h("span.chip.good", "Thumb undone"))));
    const title = h(
      "summary",
      icon("right"),
      h("span", h("strong", titleOf(document)), h("span.hint", origin(document))),
    );
    return [h("details.arrival", { open: open && !dropped, ontoggle }, title, body), dropped];
  }
  return later(
    collection.get(route).catch((error) => (error.status === 404 ? {} : Promise.reject(error))),
    draw,
  );
}
