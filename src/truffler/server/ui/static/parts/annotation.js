// What people have written on a document, and for editors the form that asks what is most worth knowing next.

import { mayActAs, session } from "../api.js";
import { chips, facts, fold, part } from "../kit/blocks.js";
import { button, field, form, iconButton, input } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { filtered, withAttribute } from "./filters.js";

const SOURCES = {
  metadata: "From the document’s own details",
  "JSON-LD": "From the document’s own details",
  table: "From a table in the document",
  line: "From a line in the document",
  "known value": "Other documents have it, and this one mentions it",
  "similar value": "Worded as in other documents",
  "usual value": "Usual in similar documents",
};

// What is typed and not yet saved, by document. It outlives the form, which each answer, thumb or tab draws anew.
const drafts = new Map();

/** `onDraw` gets each state of the form. */
export function annotation(collection, first, onDraw) {
  const whose = JSON.stringify([session.user.name, collection.name, first.document.url]);
  const typed = drafts.get(whose) ?? drafts.set(whose, new Map()).get(whose);
  const element = h(".stack", { oninput: ({ target }) => typed.set(target.dataset.key, target.value) });
  const route = `/documents/${first.document.id}/annotation`;
  const isEditor = mayActAs("editor");
  const boxes = (within) => [...(within?.querySelectorAll("input, textarea") ?? [])];
  let previous = Promise.resolve();

  /**
   * `edit` names only what this user adds or has seen, since another editor may have written since the form was drawn.
   * `source` is the form whose boxes are being saved.
   */
  async function change(edit, source) {
    const sent = boxes(source).map((box) => [box.dataset.key, box.value]);
    for (const [key] of sent) typed.delete(key);
    // One at a time, or an earlier answer could come last and hide a later change.
    const saving = previous.then(() => collection.patch(route, edit));
    previous = saving.catch(() => {});
    try {
      draw(await saving);
    } catch (error) {
      for (const [key, value] of sent) if (!typed.has(key)) typed.set(key, value);
      // Another editor's change may be the cause, so show the annotations as they now are.
      await collection.get(route).then(draw, restore);
      throw error;
    }
  }

  function restore() {
    for (const box of boxes(element)) box.value = typed.get(box.dataset.key) ?? box.value;
  }

  const remover = (label, edit) => isEditor && iconButton("close", label, () => change(edit));
  const save = (text, label) => h("button", { type: "submit", "aria-label": label, "data-key": label }, text);
  const box = (name, label, attributes) =>
    input(name, { required: true, "aria-label": label, "data-key": `${name} ${label}`, ...attributes });

  function question({ name, proposal }) {
    const answer = box("value", name, { value: proposal?.value });
    const wrong = proposal
      ? [`“${proposal.value}” is wrong for ${name}`, [name, proposal.value]]
      : [`${name} does not apply`, name];
    const line = field(name, answer, proposal && SOURCES[proposal.source]);
    const row = h(".row.tight");
    answer.replaceWith(row);
    row.append(h(".grow", answer), save("Save", `Save ${name}`), remover(wrong[0], { reject: [wrong[1]] }));
    return form(({ value }, source) => change({ add: { [name]: value } }, source), line);
  }

  function attributes({ document, form: questions, rejected }) {
    const value = (name, text) => h("a.plain", { href: withAttribute(collection, name, text) }, text);
    const given = Object.entries(document.attributes).map(([name, values]) => [
      name,
      h(
        ".row.tight.given",
        h(
          ".grow",
          values.map((text, index) => [index > 0 && "; ", value(name, text)]),
          // What a language model filled in comes with the words that it rests on.
          Object.hasOwn(document.quotations, name) && h("q.hint", { dir: "auto" }, document.quotations[name]),
        ),
        remover(`Remove ${name}`, {
          remove: { [name]: values },
          unreject: rejected.filter(([other]) => other === name),
        }),
      ),
    ]);
    if (!isEditor) return given.length > 0 && part("Attributes", facts(given));
    const own = form(
      ({ name, value }, source) => change({ add: { [name]: value } }, source),
      h(
        ".row.tight",
        h(".grow", box("name", "Attribute", { placeholder: "Attribute" })),
        h(".grow", box("value", "Its value", { placeholder: "Value" })),
        save("Add", "Add the attribute"),
      ),
    );
    const undo = ([name, text]) =>
      h(
        ".row.tight",
        h("span.grow", text ? `${name}: ${text}` : name),
        !Object.hasOwn(document.attributes, name) &&
          button("Ask again", () => change({ unreject: [[name, text]] }), { style: ".small" }),
      );
    return part(
      "Attributes",
      given.length > 0 && facts(given),
      h(".stack.questions", questions.map(question), own),
      rejected.length > 0 && h(".small", fold("Turned down", rejected.map(undo))),
    );
  }

  function tags({ tags: given }) {
    const chip = (tag) =>
      h(
        "span.chip",
        h("a.plain", { href: filtered(collection, "tag", tag) }, tag),
        remover(`Remove the tag ${tag}`, { untag: [tag] }),
      );
    const add = ({ tags: text }, source) => change({ tag: text.split(",").filter((tag) => tag.trim()) }, source);
    const adder =
      isEditor &&
      form(
        add,
        h(
          ".row.tight",
          h(".grow", box("tags", "New tags", { placeholder: "to read, chapter 2" })),
          save("Add", "Add the tags"),
        ),
      );
    return (isEditor || given.length > 0) && part("Tags", chips(given.map(chip)), adder);
  }

  function notes({ notes: given }) {
    const note = (text) =>
      h("li.notice.row.tight.note", h("span.grow", text), remover("Remove this note", { unnote: [text] }));
    const area = h("textarea", { name: "note", rows: 2, required: true, "aria-label": "New note", "data-key": "note" });
    const adder =
      isEditor &&
      form(
        ({ note: text }, source) => change({ note: [text] }, source),
        h(".row.tight.level", h(".grow", area), save("Add", "Add the note")),
      );
    return (isEditor || given.length > 0) && part("Notes", h("ul.stack.close", given.map(note)), adder);
  }

  function draw(sheet) {
    const parts = [attributes(sheet), tags(sheet.document), notes(sheet.document)];
    fill(element, parts.some(Boolean) ? parts : h("p.faint", "Nobody has annotated this document yet."));
    restore();
    onDraw?.(sheet);
  }

  draw(first);
  return element;
}
