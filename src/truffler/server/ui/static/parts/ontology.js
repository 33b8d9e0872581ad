import { filePicker, tick } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { pickedFiles } from "./dropped.js";
import { sent } from "./jobs.js";

/** Uploads an ontology. `latest` is the `latestJob` that shows how it went. */
export function ontologyUpload(collection, latest) {
  // Replacing loses edits, so it takes a tick.
  const replace = tick("Replace the present concepts", {}, "Otherwise the new ones join them.");
  const bring = (files) =>
    latest.start((place) => sent(collection, `/ontology?merge=${!replace.control.checked}`, pickedFiles(files), place));
  return [
    h("p.faint", "A thesaurus in SKOS, OWL or OBO, or an indented list in a text file."),
    h(".row", filePicker("Choose an ontology file", bring, { name: "ontology" })),
    h(".small", replace),
  ];
}
