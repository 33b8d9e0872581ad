import { explain, filePicker, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { pickedFiles } from "./dropped.js";
import { noticesOf, send } from "./jobs.js";

/** Uploads an ontology. `onDone` gets the job, and may give something to show beside the result. */
export function ontologyUpload(collection, onDone) {
  const place = h(".stack", { role: "status" });
  // Replacing loses edits, so it takes a tick.
  const replace = tick("Replace the present concepts", {}, "Otherwise the new ones join them.");
  async function bring(files) {
    try {
      const job = await send(collection, `/ontology?merge=${!replace.control.checked}`, pickedFiles(files), place);
      fill(
        place,
        h("p.notice.good", "The documents are filed under its concepts."),
        noticesOf(job),
        h(".row", await onDone(job)),
      );
    } catch (error) {
      explain(place, error);
    }
  }
  return [
    h("p.faint", "A thesaurus in SKOS, OWL or OBO, or an indented list in a text file."),
    h(".row", filePicker("Choose an ontology file", bring, { name: "ontology" })),
    h(".small", replace),
    place,
  ];
}
