import { api, Collection, session } from "../api.js";
import { empty, heading, problem } from "../kit/blocks.js";
import { ask, button, field, input } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { go } from "../kit/router.js";
import { count, size } from "../kit/wording.js";
import { stateChip } from "../parts/states.js";

export default async function collections() {
  const listed = await api.get("/collections");
  const creator = session.can_create && button([icon("add"), "New collection"], create, { style: ".primary" });
  const advice = creator
    ? "A collection holds the documents on one subject. Make one, then fill it from the web or with your own files."
    : "An editor or an admin can make the first one.";
  const content = listed.length
    ? [heading("Collections", null, creator), h("ul.shelf", listed.map(listing))]
    : [heading("Collections"), empty("books", "No collections yet", advice, creator)];
  return { title: "Collections", content: h(".stack.wide", content) };
}

function listing({ name, status, error }) {
  const title = h("h2", h("a.plain", { href: new Collection(name).page() }, name));
  if (!status) return h("li.card.stack.close", title, problem(error));
  const unfocused = status.requests ? "Pages of whole sites" : "Uploaded documents";
  const about = status.topic ? `Topic: ${status.topic}` : status.kept ? unfocused : "Nothing in it yet";
  const counts = h("span.small.faint", `${count(status.kept, "document")} · ${size(status.size)}`);
  return h(
    "li.card.stack.close",
    title,
    h("p.faint", about),
    h(".row.apart", counts, ["running", "interrupted"].includes(status.state) && stateChip(status.state)),
  );
}

function create() {
  const name = field(
    "Name",
    input("name", { required: true, maxlength: 64, placeholder: "Sea birds" }),
    "Letters, digits, spaces and hyphens.",
  );
  ask("New collection", name, "Create", async (values) => {
    const made = await api.post("/collections", values);
    await go(new Collection(made.name).page());
  });
}
