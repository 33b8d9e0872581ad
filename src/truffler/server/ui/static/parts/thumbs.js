import { button, iconButton, toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { reload } from "../kit/router.js";
import { count, titleOf } from "../kit/wording.js";

const SAID = {
  true: "Kept. The crawl will look for more like it.",
  false: "Dropped. The crawl will avoid pages like it.",
  null: "Your verdict is taken back.",
};
let notice;

/** An editor's verdict on a document. Pressing the same thumb again takes it back. */
export function thumbs(collection, document, onChange) {
  let mark = document.mark;
  const thumb = (keep, name, verb, style) =>
    iconButton(name, `${verb} ${titleOf(document)}`, () => set(mark === keep ? null : keep), {
      style,
      title: keep ? "Keep this, and look for more like it" : "Drop this, and avoid pages like it",
      "aria-pressed": mark === keep,
      "data-key": `${verb} ${document.id}`,
    });
  const [up, down] = [thumb(true, "thumb", "Keep", ""), thumb(false, "thumb-down", "Drop", ".against")];

  async function set(keep, isUndo = false) {
    const before = mark;
    const marked = await collection.put(`/documents/${document.id}/mark`, { keep });
    mark = marked.mark;
    up.setAttribute("aria-pressed", mark === true);
    down.setAttribute("aria-pressed", mark === false);
    notice?.remove();
    const moved = othersMoved(marked);
    if (isUndo) toast(`Undone. ${moved}`);
    else if (moved) offerUndo(`${SAID[mark]} ${moved}`, () => set(before, true));
    else toast(SAID[mark]);
    await (isUndo && collection.signal?.aborted ? reload() : onChange?.());
  }
  return h(".thumbs", up, down);
}

function othersMoved({ others_kept, others_dropped }) {
  if (others_kept === null) return "The crawl is busy, and other pages may follow.";
  const told = (pages, verb) => pages > 0 && `${count(pages, "other page is", "other pages are")} now ${verb}.`;
  return [told(others_kept, "kept"), told(others_dropped, "dropped")].filter(Boolean).join(" ");
}

function offerUndo(text, undo) {
  const close = iconButton("close", "Close this notice", () => notice.remove());
  notice = h(".notice.row.tight", h("p.grow", text), button("Undo", undo, { style: ".small" }), close);
  document.getElementById("notices").append(notice);
}
